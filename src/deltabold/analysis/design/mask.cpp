#include "deltabold/analysis/design/mask.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/error.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/glm/run_data.hpp"
#include "deltabold/roi/region.hpp"

namespace deltabold::analysis {
namespace {

space::Mask threshold_intensity(const MaskSpec& spec, const io::Image& scan) {
  if (!spec.implicit_mask)
    return glm::make_intensity_mask(scan.grid, scan.values, glm::liberal_mask_threshold);
  // Only SPM's rule applies to the smoothed images: a computed mask should not grow with the kernel.
  return glm::make_intensity_mask(
      scan.grid, space::Smoother(space::make_full_mask(scan.grid), spec.smoothing).smooth_volume(scan.values),
      glm::spm_mask_threshold);
}

}  // namespace

std::size_t find_first_kept_scan(const design::RunNuisance& nuisance) {
  std::size_t scan = 0;
  while (std::ranges::binary_search(nuisance.censored, scan)) ++scan;
  return nuisance.dummy_volumes + scan;
}

space::Mask compute_analysis_mask(const MaskSpec& spec, const MaskInputs& inputs) {
  std::vector<ImageSource> sources = inputs.mask_images;
  if (spec.implicit_mask || sources.empty())
    sources.insert(sources.end(), inputs.first_scans.begin(), inputs.first_scans.end());
  std::vector<space::Mask> parts(sources.size());
  run_parallel_loop(parts.size(), [&](std::size_t i) {
    const io::Image image = sources[i].read_image();
    parts[i] = i < inputs.mask_images.size()
                   ? roi::resample_mask(space::make_positive_mask(image.grid, image.values), inputs.grid)
                   : threshold_intensity(spec, image);
  });
  space::Mask mask{inputs.grid, parts.at(0).voxels};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    mask = space::intersect_masks(mask, parts[i]);
    if (!mask.empty()) continue;
    throw InputError(
        "empty_mask", sources[i].location,
        fmt::format("the mask of {} is empty after intersection with this image", inputs.participant_name),
        "check that it is not empty and is in the space of the others, or set first_level.mask");
  }
  if (!inputs.load_roi_union) return mask;
  if (const std::optional<space::Mask> rois = inputs.load_roi_union())
    mask = space::intersect_masks(mask, *rois);
  if (!mask.empty()) return mask;
  throw InputError("empty_mask", spec.rois_location,
                   fmt::format("these ROIs lie outside the mask of {}", inputs.participant_name),
                   "check their coordinates and space, or list the participant under dataset.exclude");
}

}  // namespace deltabold::analysis
