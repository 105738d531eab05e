#include "pipeline/regressors/mask.hpp"

#include <algorithm>

#include "deltabold/analysis/design/mask.hpp"
#include "pipeline/load/space.hpp"
#include "pipeline/regressors/roi_masks.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> list_mask_files(const Study& study, const Subject& subject,
                                      const std::vector<RunNuisance>& runs) {
  std::vector<fs::path> files;
  for (const RunNuisance& run : runs) {
    const fs::path file = get_mask_file(study.config, subject.runs[run.run]);
    if (!file.empty() && std::ranges::count(files, file) == 0) files.push_back(file);
  }
  return files;
}

io::Image read_scan(const Run& run, std::size_t scan) {
  io::Image image{io::read_header(run.bold[0]).grid};
  io::VolumeReader reader(run.bold);
  io::StoredVolume stored;
  while (reader.read_next_volume(stored) && stored.scan < scan) continue;
  image.values.resize(image.grid.size());
  stored.decode_values(0, image.values);
  return image;
}

io::Grid get_checked_grid(const Study& study, const io::Header& header) {
  warn_if_forms_disagree(header, *study.options.diagnostics);
  return header.grid;
}

}  // namespace

fs::path get_mask_file(const Config& config, const Run& run) {
  if (!config.first_level.mask.empty()) return config.first_level.mask;
  return config.first_level.implicit_mask && config.dataset.mask.empty() ? fs::path() : run.mask;
}

std::vector<fs::path> list_image_files(const std::vector<fs::path>& images) {
  std::vector<fs::path> files;
  for (const fs::path& image : images) {
    const io::Header header = io::read_header(image);
    files.push_back(header.header_file);
    if (header.data_file != header.header_file) files.push_back(header.data_file);
  }
  return files;
}

bool has_images(const Study& study, const Subject& subject, const std::vector<RunNuisance>& runs) {
  return study.config.dataset.has_images() && !runs.empty() &&
         std::ranges::none_of(runs,
                              [&](const RunNuisance& run) { return subject.runs[run.run].bold.empty(); });
}

bool has_mask(const Study& study, const Subject& subject, const std::vector<RunNuisance>& runs) {
  return has_images(study, subject, runs) || !list_mask_files(study, subject, runs).empty();
}

Fingerprint fingerprint_mask(const Study& study, const Subject& subject,
                             const std::vector<RunNuisance>& runs) {
  const FirstLevelConfig& config = study.config.first_level;
  Fingerprint inputs;
  inputs.add_number(config.smoothing).add_text(config.kernel).add_number(config.implicit_mask ? 1 : 0);
  for (const fs::path& file : list_image_files(list_mask_files(study, subject, runs))) inputs.add_file(file);
  if (!has_images(study, subject, runs)) return inputs;
  for (const NamedMask& roi : list_roi_masks(study, subject.runs[runs[0].run]))
    inputs.add_text(roi.name).add_numbers(
        std::vector<double>(roi.mask.voxels.begin(), roi.mask.voxels.end()));
  for (const RunNuisance& run : runs) {
    for (const fs::path& file : list_image_files(subject.runs[run.run].bold)) inputs.add_image(file);
  }
  return inputs;
}

space::Mask compute_mask(const Study& study, const Subject& subject, const std::vector<RunNuisance>& runs) {
  const FirstLevelConfig& config = study.config.first_level;
  const std::vector<fs::path> files = list_mask_files(study, subject, runs);
  const bool reads_images = has_images(study, subject, runs);
  const Run& first_run = subject.runs[runs.at(0).run];
  analysis::MaskInputs inputs{subject.get_name(),
                              io::read_header(reads_images ? first_run.bold[0] : files.at(0)).grid};
  for (const fs::path& file : files)
    inputs.mask_images.push_back({{file}, [&file] { return io::read_volume(file); }});
  if (reads_images) {
    for (const RunNuisance& nuisance : runs) {
      const Run& run = subject.runs[nuisance.run];
      inputs.first_scans.push_back({{run.bold[0]}, [&run, &nuisance] {
                                      return read_scan(run, analysis::find_first_kept_scan(nuisance));
                                    }});
    }
    inputs.load_roi_union = [&] { return make_roi_union_mask(study, first_run); };
  }
  return analysis::compute_analysis_mask(
      {config.implicit_mask, config.get_smoothing(), config.get_location("rois")}, inputs);
}

void check_images(const Study& study, const Subject& subject) {
  ErrorCollector errors;
  const Run* first = nullptr;
  io::Grid grid;
  for (const Run& run : subject.runs) {
    if (run.is_excluded) continue;
    errors.try_action([&] {
      const io::Grid run_grid = get_checked_grid(study, io::read_series_header(run.bold));
      if (first == nullptr) {
        std::tie(first, grid) = std::pair(&run, run_grid);
        make_roi_union_mask(study, run);
      }
      io::require_same_grid(run_grid, run.bold[0], grid, first->bold[0]);

      const fs::path file = get_mask_file(study.config, run);
      if (file.empty()) return;
      const io::Header header = io::read_header(file);
      io::require_one_volume(header);
      const bool can_resample =
          !study.config.first_level.mask.empty() && header.grid.is_oriented() && grid.is_oriented();
      if (!can_resample) io::require_same_grid(get_checked_grid(study, header), file, run_grid, run.bold[0]);
    });
  }
  errors.throw_errors();
}

}  // namespace deltabold::pipeline
