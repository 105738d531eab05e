#include "deltabold/analysis/first_level/run_source.hpp"

#include <algorithm>

#include "deltabold/analysis/design/nuisance.hpp"
#include "deltabold/core/error.hpp"

namespace deltabold::analysis {

PreparedRun load_run(const FirstLevelSpec& spec, const RunSource& source, const space::Mask& mask) {
  RunData data = source.read_voxels(mask);
  glm::Nuisance nuisance = make_nuisance(*source.nuisance, data.series.get_row_count());
  PreparedRun prepared = glm::prepare_run(std::move(data), std::move(nuisance), source.tr,
                                          {spec.scaling, spec.implicit_mask, !spec.has_spm_noise()});
  if (prepared.is_likely_demeaned && (spec.scaling != glm::Scaling::none || spec.implicit_mask)) {
    throw InputError(
        "invalid_value", source.location,
        "the data look demeaned: in over a third of the mask, the mean is below the standard deviation",
        spec.implicit_mask ? "set first_level.scaling to none and first_level.implicit_mask to false"
                           : "set first_level.scaling to none; effects are then in the units of the data");
  }
  if (std::ranges::count(prepared.usable, 1) == 0) {
    throw InputError("empty_mask", source.location,
                     "no voxel of the mask has a usable signal: each is constant, missing or below the "
                     "intensity threshold in some scan",
                     "check the image and its mask, or list the run under dataset.exclude");
  }
  return prepared;
}

RunData read_run_voxels(const FirstLevelSpec& spec, io::VolumeReader& reader,
                        const design::RunNuisance& nuisance, const space::Mask& mask,
                        const std::function<void()>& on_scan) {
  return glm::read_run(reader, nuisance.confounds.rows(), mask,
                       {spec.smoothing, nuisance.dummy_volumes, spec.needs_globals(), on_scan});
}

RunData allocate_run_voxels(const FirstLevelSpec& spec, std::size_t scan_count, std::size_t voxel_count) {
  return {glm::Series(scan_count, voxel_count), std::vector<double>(spec.needs_globals() ? scan_count : 0)};
}

}  // namespace deltabold::analysis
