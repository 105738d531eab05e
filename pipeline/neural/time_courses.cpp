#include "pipeline/neural/time_courses.hpp"

#include <fmt/core.h>

#include "deltabold/analysis/neural/time_course.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/neural/locked_event.hpp"
#include "pipeline/neural/result_writing.hpp"
#include "pipeline/neural/subject_loops.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

/// Resolves one entry of `time_courses`. It refers to its arguments.
class TimeCourse {
 public:
  TimeCourse(const Entry<TimeCourseConfig>& entry, SubjectRoiMasks& regions)
      : config_(entry.value),
        study_(regions.get_study()),
        spec_{entry.name, config_.get_location(), config_.method == TimeCourseConfig::Method::deconvolve},
        event_(make_locked_event(config_, study_, regions.get_values())),
        rois_(regions.require_regions(config_.rois, config_)) {}

  void check_time_course() const {
    check_each_subject(
        study_, [&](std::size_t subject) { analysis::build_time_course_design(spec_, event_, subject); });
  }

  Fingerprint fingerprint_inputs(std::size_t subject) const {
    Fingerprint inputs = Fingerprint()
                             .add_text(spec_.name)
                             .add_settings(config_.get_resolved_node())
                             .add_numbers(event_.get_times());
    for (const std::string& level : event_.get_levels()) inputs.add_text(level);
    for (const Region* region : rois_) inputs.add_text(region->name);
    const analysis::LockedDesign locked_design = analysis::build_time_course_design(spec_, event_, subject);
    inputs.add_numbers(
        std::vector<double>(locked_design.event_counts.begin(), locked_design.event_counts.end()));
    for (const auto& run : locked_design.columns)
      inputs.add_numbers(std::span(run.shared.data(), run.shared.size()))
          .add_numbers(std::span(run.specific.data(), run.specific.size()));
    return inputs;
  }

  analysis::TimeCourseResult estimate_responses(const analysis::NeuralSample& sample, const RoiSeries& series,
                                                Diagnostics& diagnostics) const {
    if (spec_.uses_deconvolution && !event_.get_fixed_lag_events().empty()) {
      log_info(fmt::format("the time course \"{}\" includes the response to {}, at a fixed lag from {}",
                           spec_.name, join_strings(event_.get_fixed_lag_events(), " and "), config_.event));
    }
    return analysis::estimate_time_course(spec_, event_, sample, series.make_source(rois_), diagnostics);
  }

 private:
  const TimeCourseConfig& config_;
  const Study& study_;
  analysis::TimeCourseSpec spec_;
  analysis::LockedEvent event_;
  RegionList rois_;
};

}  // namespace

void check_time_courses(SubjectRoiMasks& regions) {
  ErrorCollector errors;
  for (const Entry<TimeCourseConfig>& entry : regions.get_study().config.time_courses)
    errors.try_action([&] { TimeCourse(entry, regions).check_time_course(); });
  errors.throw_errors();
}

void write_time_courses(SubjectRoiMasks& regions, const RoiSeries& series, Outputs& outputs) {
  const Study& study = regions.get_study();
  if (study.config.time_courses.empty()) return;
  std::vector<TimeCourse> courses;
  Fingerprint inputs;
  for (const Entry<TimeCourseConfig>& entry : study.config.time_courses) {
    const TimeCourse& course = courses.emplace_back(entry, regions);
    inputs.add_text(
        series.fingerprint_inputs([&](std::size_t subject) { return course.fingerprint_inputs(subject); })
            .get_digest());
  }
  outputs.run_step({Stage::rois, "time courses"}, inputs, [&](StepWriter& writer) {
    const analysis::NeuralSample sample = regions.make_sample();
    analysis::TimeCourseResult all;
    Diagnostics diagnostics;
    for (const TimeCourse& course : courses) {
      const analysis::TimeCourseResult result = course.estimate_responses(sample, series, diagnostics);
      append_result_rows(all.values, result.values);
      append_result_rows(all.group, result.group);
    }
    for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
    writer.write_table("time_courses/values.tsv", make_subject_result_table(study, all.values));
    writer.write_table("time_courses/group.tsv", io::make_table(all.group));
  });
}

}  // namespace deltabold::pipeline
