#include "pipeline/neural/neural.hpp"

#include "pipeline/neural/comparison_maps.hpp"
#include "pipeline/neural/comparisons.hpp"
#include "pipeline/neural/sweeps.hpp"
#include "pipeline/neural/time_courses.hpp"

namespace deltabold::pipeline {

void check_neural_analyses(const Study& study, const ModelValues& values) {
  if (!has_neural_analyses(study.config)) return;
  SubjectRoiMasks regions(study, values, std::nullopt);
  ErrorCollector errors;
  errors.try_action([&] { check_comparisons(regions); });
  errors.try_action([&] { check_sweeps(regions); });
  errors.try_action([&] { check_time_courses(regions); });
  errors.throw_errors();
}

void run_neural_stage(const Study& study, const ModelValues& values, Outputs& outputs) {
  const Config& config = study.config;
  if (!has_neural_analyses(config)) return;
  SubjectRoiMasks regions(study, values, outputs.get_root());
  write_comparison_maps(regions, outputs);

  RegionList rois;
  const auto add_section_rois = [&](const auto& entries) {
    for (const auto& entry : entries) add_regions(rois, regions.find_regions(entry.value.rois, entry.value));
  };
  add_section_rois(config.comparisons);
  add_section_rois(config.sweeps);
  add_section_rois(config.time_courses);
  if (rois.empty()) return;
  const RoiSeries series(regions, rois, outputs);
  write_comparisons(regions, series, outputs);
  write_sweeps(regions, series, outputs);
  write_time_courses(regions, series, outputs);
}

bool has_neural_analyses(const Config& config) {
  return !config.comparisons.empty() || !config.sweeps.empty() || !config.time_courses.empty();
}

}  // namespace deltabold::pipeline
