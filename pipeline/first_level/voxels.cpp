#include "pipeline/first_level/voxels.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "pipeline/fingerprint/version.hpp"
#include "pipeline/first_level/cache.hpp"
#include "pipeline/first_level/spec.hpp"
#include "pipeline/regressors/mask.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

CacheEntry make_cache_entry(const fs::path& directory, const Run& run, const space::Mask& mask,
                            const analysis::FirstLevelSpec& spec, std::size_t dummy_volumes) {
  Fingerprint settings;
  settings.add_text(fs::absolute(run.bold[0]).lexically_normal().string());
  settings.add_text(fmt::format("{} {} {} {}", spec.smoothing.fwhm_mm,
                                static_cast<int>(spec.smoothing.kernel), dummy_volumes,
                                spec.needs_globals()));
  settings.add_text(std::string_view(reinterpret_cast<const char*>(mask.voxels.data()),
                                     std::span(mask.voxels).size_bytes()));
  CacheEntry entry{
      directory / fmt::format("{}_{}.voxels", run.get_stem(), settings.get_digest().substr(0, 16)), settings};
  entry.inputs.add_text(get_build_fingerprint());
  for (const fs::path& file : list_image_files(run.bold)) {
    // A copy can preserve mtime, but every write changes ctime.
    struct stat status {};
    stat(file.c_str(), &status);
    entry.inputs.add_image(file).add_text(
        fmt::format("{}.{}", status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  }
  return entry;
}

}  // namespace

Fingerprint SubjectVoxels::fingerprint_inputs() const {
  const FirstLevelConfig& config = study_.config.first_level;
  Fingerprint inputs = fingerprint_mask(study_, subject_, runs_)
                           .add_text(config.scaling)
                           .add_text(config.noise)
                           .add_text(config.combine);
  for (std::size_t index = 0; index < runs_.size(); ++index)
    inputs.add_text(get_run(index).get_stem()).add_number(get_run(index).tr);
  return inputs;
}

space::Mask SubjectVoxels::load_mask() const { return compute_mask(study_, subject_, runs_); }

analysis::RunData SubjectVoxels::read_run_data(std::size_t index, const space::Mask& mask,
                                               const std::function<void(double)>& report_progress) const {
  const analysis::FirstLevelSpec spec = make_first_level_spec(study_.config.first_level);
  io::VolumeReader reader(get_run(index).bold);
  const auto read_images = [&] {
    return analysis::read_run_voxels(spec, reader, runs_[index], mask, [&] { report_progress(1); });
  };
  if (study_.config.cache.empty()) return read_images();

  const CacheEntry entry =
      make_cache_entry(study_.config.cache, get_run(index), mask, spec, runs_[index].dummy_volumes);
  if (std::optional<analysis::RunData> cached = entry.read_run_data(
          [&] { return analysis::allocate_run_voxels(spec, get_scan_count(index), mask.size()); })) {
    log_detail(get_run(index).get_stem() + ": voxels come from the cache");
    report_progress(static_cast<double>(get_scan_count(index)));
    return std::move(*cached);
  }
  analysis::RunData data = read_images();
  entry.write_run_data(data);
  return data;
}

analysis::RunSource SubjectVoxels::make_run_source(std::size_t index,
                                                   std::function<void(double)> report_progress) const {
  return {{get_run(index).bold[0]},
          get_run(index).tr,
          &runs_[index],
          [this, index, report_progress = std::move(report_progress)](const space::Mask& mask) {
            return read_run_data(index, mask, report_progress);
          }};
}

analysis::PreparedRun SubjectVoxels::load_run(std::size_t index, const space::Mask& mask,
                                              const std::function<void(double)>& report_progress) const {
  return analysis::load_run(make_first_level_spec(study_.config.first_level),
                            make_run_source(index, report_progress), mask);
}

}  // namespace deltabold::pipeline
