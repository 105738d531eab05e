#include "pipeline/regressors/onset_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/load/subjects.hpp"
#include "pipeline/regressors/timing_remedies.hpp"

namespace deltabold::pipeline {
namespace {

std::string get_stem(const Study& study, const RunTimingReport& run) {
  return study.subjects[run.subject_index].runs[run.run_index].get_stem();
}

/// Warns of the runs in which the report's `count` is not 0.
void warn_of_counts(const Study& study, const std::vector<RunTimingReport>& reports,
                    std::size_t design::TimingReport::*count, Diagnostic warning) {
  for (const RunTimingReport& run : reports) {
    if (run.report.*count > 0)
      warning.scope.push_back(fmt::format("{} ({})", get_stem(study, run), run.report.*count));
  }
  if (!warning.scope.empty()) study.add_warning(warning);
}

/// One error for all runs, which describes the first.
InputError make_timing_error(const Study& study, const EventLayout& event,
                             const std::vector<RunTimingReport>& reports, const std::string& remedy) {
  std::vector<std::string> scope;
  for (const RunTimingReport& run : reports) {
    if (run.has_error()) scope.push_back(get_stem(study, run));
  }
  const RunTimingReport& first = *std::ranges::find_if(reports, &RunTimingReport::has_error);
  const design::TimingReport& report = first.report;
  return {report.onset_error ? "invalid_onset" : "invalid_duration", first.location,
          fmt::format("\"{}\" {}; its times are invalid in", event.name,
                      (report.onset_error ? report.onset_error : report.duration_error)->message),
          remedy, scope};
}

/// The implicit events of missed trials and missing modulators often have placeholder durations.
void check_implicit_events(const Subject& subject, const std::vector<Occurrences>& events) {
  for (const Occurrences& event : events) {
    for (std::size_t i = 0; event.layout == nullptr && i < event.rows.size(); ++i) {
      const Run& run = subject.runs[get_row_run(subject.trials, event.rows[i])];
      const double run_seconds = double(run.scan_count) * run.tr;
      if (event.durations[i] <= run_seconds + run.tr) continue;
      throw InputError("invalid_duration", get_row_location(subject, event.rows[i]),
                       fmt::format("\"{}\" lasts {:g} s, but the run only {:g} s", event.name,
                                   event.durations[i], run_seconds),
                       event.name == missed_event ? "give the design an event \"missed\" with duration: 0"
                                                  : "correct the duration, or exclude the row with where");
    }
  }
}

}  // namespace

void check_event_times(const Study& study, const ModelValues& values, const DesignLayout& design,
                       const std::vector<std::vector<Occurrences>>& events, ErrorCollector& errors) {
  const EventTimesChecker checker(study, values, design, events);
  std::vector<RunTimingReport> reports;
  bool has_errors = false;
  for (std::size_t i = 0; i < design.events.size(); ++i) {
    const EventLayout& event = design.events[i];
    reports = checker.check_event(i);
    if (std::ranges::any_of(reports, &RunTimingReport::has_error)) {
      errors.add_error(make_timing_error(study, event, reports,
                                         find_timing_remedy(study, design, event, reports, checker)));
      has_errors = true;
      continue;
    }
    warn_of_counts(
        study, reports, &design::TimingReport::outside_trial_count,
        {"onset_outside_trial", event.location,
         fmt::format("\"{}\" has onsets outside their own trials", event.name),
         "check that all onsets count from the first volume, and exclude placeholder values with where"});
    warn_of_counts(
        study, reports, &design::TimingReport::long_duration_count,
        {"long_duration", event.location,
         fmt::format("\"{}\" has durations that span 3 or more of its later occurrences", event.name),
         "correct these durations, or exclude their rows with where"});
  }
  if (has_errors) return;
  for (const std::size_t i : study.list_selected_subjects())
    errors.try_action([&] { check_implicit_events(study.subjects[i], events[i]); });
  const std::vector<std::size_t> outside_counts = checker.count_outside_run();
  for (std::size_t i = 0; i < reports.size(); ++i) reports[i].report.outside_run_count = outside_counts[i];
  warn_of_counts(
      study, reports, &design::TimingReport::outside_run_count,
      {"events_outside_scan",
       {},
       fmt::format("design {}: events fall outside the scan; they count for learning, but those past the "
                   "end are in no regressor",
                   design.name),
       "check the number of scans and the onsets of these runs"});
}

}  // namespace deltabold::pipeline
