#pragma once

#include <functional>

#include "deltabold/design/timing_checks.hpp"
#include "pipeline/regressors/events.hpp"

namespace deltabold::pipeline {

/// The result of design::check_times() for one event in one run.
struct RunTimingReport {
  std::size_t subject_index = 0;
  std::size_t run_index = 0;
  std::size_t occurrence_count = 0;
  design::TimingReport report;
  /// Of the occurrence that the onset error, or else the duration error, names.
  SourceLocation location;

  bool has_error() const { return report.onset_error || report.duration_error; }
};

/// Checks the times of a design's events, and of variants of them, in every included run of the study.
class EventTimesChecker {
 public:
  /// `events` has each subject's occurrences, or none for a subject whose events have errors.
  EventTimesChecker(const Study& study, const ModelValues& values, const DesignLayout& design,
                    const std::vector<std::vector<Occurrences>>& events);

  /// All results list the same runs in the same order.
  std::vector<RunTimingReport> check_event(std::size_t event_index) const;
  /// As if the design had `variant` in place of that event.
  std::vector<RunTimingReport> check_variant(const EventLayout& variant) const;
  /// For each run, how many occurrences of all events, those of missed trials too, lie outside it.
  std::vector<std::size_t> count_outside_run() const;

 private:
  struct SubjectTimes {
    std::size_t subject_index = 0;
    std::vector<Occurrences> events;
    /// By run.
    std::vector<design::RunTimes> runs;
    std::vector<std::size_t> outside_counts;
    /// By trial; NaN where unknown.
    std::vector<double> trial_onsets;
  };

  Occurrences find_event(const EventLayout& layout, std::size_t subject_index) const;
  void measure_runs(SubjectTimes& times) const;
  void find_trial_onsets(SubjectTimes& times) const;
  std::vector<RunTimingReport> check_occurrences(const SubjectTimes& times, const Occurrences& event,
                                                 const EventLayout& layout) const;
  std::vector<RunTimingReport> check_subjects(
      const std::function<std::vector<RunTimingReport>(const SubjectTimes&)>& check) const;

  const Study& study_;
  const ModelValues& values_;
  const DesignLayout& design_;
  std::vector<SubjectTimes> subjects_;
};

}  // namespace deltabold::pipeline
