#include "pipeline/regressors/event_times.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/core/parallel.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/regressors/model_scopes.hpp"

namespace deltabold::pipeline {
namespace {

/// Whether the event is timed by the column `onset` alone, and so defines when its trial begins.
bool is_at_trial_onset(const EventLayout& layout) {
  return std::ranges::all_of(layout.parts, &EventPart::starts_at_onset);
}

/// The column `onset` of each trial's first row, if it is in seconds from the first volume.
void read_onset_column(const Subject& subject, std::size_t run_index, const design::RunTimes& run,
                       std::vector<double>& trial_onsets) {
  const io::Table& table = subject.runs[run_index].events;
  const std::optional<std::size_t> column = table.find_column("onset");
  if (!column) return;
  const Trials& trials = subject.trials;
  const auto [first, last] = std::equal_range(trials.run.begin(), trials.run.end(), run_index);
  std::vector<design::TimedOccurrence> occurrences;
  const auto onsets = trial_onsets.begin() + (first - trials.run.begin());
  for (auto trial = first; trial != last; ++trial) {
    const std::size_t row = trials.first_row[trial - trials.run.begin()] - trials.run_starts[run_index];
    const double onset = onsets[trial - first] =
        expr::Value::parse_cell(table.get_column(*column)[row]).number;
    if (!std::isnan(onset)) occurrences.push_back({onset});
  }
  const design::TimingReport report = design::check_times(occurrences, run);
  if (report.onset_error || 2 * report.outside_run_count > occurrences.size())
    std::fill(onsets, onsets + (last - first), not_available);
}

}  // namespace

EventTimesChecker::EventTimesChecker(const Study& study, const ModelValues& values,
                                     const DesignLayout& design,
                                     const std::vector<std::vector<Occurrences>>& events)
    : study_(study), values_(values), design_(design) {
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  subjects_.resize(selected.size());
  run_parallel_loop(selected.size(), [&](std::size_t i) {
    SubjectTimes& times = subjects_[i] = {selected[i], events[selected[i]]};
    for (std::size_t e = times.events.size(); e < design.events.size(); ++e)
      times.events.push_back(find_event(design.events[e], selected[i]));
    measure_runs(times);
    find_trial_onsets(times);
  });
}

/// Skips the runs in which the event has errors, which are reported elsewhere.
Occurrences EventTimesChecker::find_event(const EventLayout& layout, std::size_t subject_index) const {
  const Subject& subject = study_.subjects[subject_index];
  const expr::Scope scope = make_signal_scope(study_, values_, subject_index);
  Occurrences event;
  for (std::size_t run_index = 0; run_index < subject.runs.size(); ++run_index) {
    ErrorCollector().try_action([&] {
      const Occurrences in_run = find_run_occurrences(layout, subject, run_index, scope);
      event.rows.insert(event.rows.end(), in_run.rows.begin(), in_run.rows.end());
      event.onsets.insert(event.onsets.end(), in_run.onsets.begin(), in_run.onsets.end());
      event.durations.insert(event.durations.end(), in_run.durations.begin(), in_run.durations.end());
    });
  }
  return event;
}

void EventTimesChecker::measure_runs(SubjectTimes& times) const {
  const Subject& subject = study_.subjects[times.subject_index];
  times.runs.reserve(subject.runs.size());
  for (const Run& run : subject.runs) times.runs.push_back({double(run.scan_count) * run.tr, run.tr});
  times.outside_counts.resize(subject.runs.size());
  std::vector<std::size_t> total_counts(subject.runs.size());
  for (const Occurrences& event : times.events) {
    for (std::size_t i = 0; i < event.rows.size(); ++i) {
      const std::size_t run_index = get_row_run(subject.trials, event.rows[i]);
      ++total_counts[run_index];
      if (!times.runs[run_index].contains(event.onsets[i])) ++times.outside_counts[run_index];
    }
  }
  for (std::size_t i = 0; i < times.runs.size(); ++i)
    times.runs[i].is_mostly_outside = 2 * times.outside_counts[i] > total_counts[i];
}

/// From the events that convert the column `onset` or, if the design has none, from that column.
void EventTimesChecker::find_trial_onsets(SubjectTimes& times) const {
  const Subject& subject = study_.subjects[times.subject_index];
  const Trials& trials = subject.trials;
  std::vector<double> onsets(trials.size(), not_available);
  times.trial_onsets = onsets;
  for (std::size_t e = 0; e < design_.events.size(); ++e) {
    if (!is_at_trial_onset(design_.events[e])) continue;
    const Occurrences& event = times.events[e];
    std::vector<bool> is_invalid(subject.runs.size());
    for (const RunTimingReport& run : check_occurrences(times, event, design_.events[e]))
      is_invalid[run.run_index] = run.report.onset_error.has_value();
    for (std::size_t i = 0; i < event.rows.size(); ++i) {
      const std::size_t trial = trials.row_trials[event.rows[i]];
      if (trial != expr::no_row && !is_invalid[trials.run[trial]])
        onsets[trial] = std::fmin(onsets[trial], event.onsets[i]);
    }
  }
  const auto is_unconverted = [](const EventLayout& event) {
    return std::ranges::all_of(
        event.parts, [](const EventPart& part) { return part.onset.get_root().op == expr::Op::name; });
  };
  if (std::ranges::none_of(design_.events, is_at_trial_onset) &&
      std::ranges::all_of(design_.events, is_unconverted)) {
    for (std::size_t i = 0; i < subject.runs.size(); ++i) {
      if (!subject.runs[i].is_excluded) read_onset_column(subject, i, times.runs[i], onsets);
    }
  }
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    // The times of a missed trial are often placeholders.
    if (trials.missed[trial]) onsets[trial] = not_available;
    if (!std::isnan(onsets[trial])) times.runs[trials.run[trial]].trial_onsets.push_back(onsets[trial]);
  }
  for (design::RunTimes& run : times.runs) std::ranges::sort(run.trial_onsets);
  times.trial_onsets = std::move(onsets);
}

std::vector<RunTimingReport> EventTimesChecker::check_occurrences(const SubjectTimes& times,
                                                                  const Occurrences& event,
                                                                  const EventLayout& layout) const {
  const Subject& subject = study_.subjects[times.subject_index];
  std::vector<std::vector<design::TimedOccurrence>> occurrences(subject.runs.size());
  std::vector<std::vector<std::size_t>> rows(subject.runs.size());
  const bool defines_trials = is_at_trial_onset(layout);
  for (std::size_t i = 0; i < event.rows.size(); ++i) {
    const std::size_t run_index = get_row_run(subject.trials, event.rows[i]);
    const std::size_t trial = subject.trials.row_trials[event.rows[i]];
    occurrences[run_index].push_back(
        {event.onsets[i], event.durations[i],
         defines_trials || trial == expr::no_row ? not_available : times.trial_onsets[trial]});
    rows[run_index].push_back(event.rows[i]);
  }
  std::vector<RunTimingReport> reports;
  for (std::size_t i = 0; i < subject.runs.size(); ++i) {
    if (subject.runs[i].is_excluded) continue;
    RunTimingReport& run = reports.emplace_back(RunTimingReport{
        times.subject_index, i, occurrences[i].size(), design::check_times(occurrences[i], times.runs[i])});
    if (const auto& error = run.report.onset_error ? run.report.onset_error : run.report.duration_error)
      run.location = get_row_location(subject, rows[i][error->index]);
  }
  return reports;
}

std::vector<RunTimingReport> EventTimesChecker::check_subjects(
    const std::function<std::vector<RunTimingReport>(const SubjectTimes&)>& check) const {
  std::vector<std::vector<RunTimingReport>> by_subject(subjects_.size());
  run_parallel_loop(subjects_.size(), [&](std::size_t i) { by_subject[i] = check(subjects_[i]); });
  std::vector<RunTimingReport> reports;
  for (std::vector<RunTimingReport>& runs : by_subject) std::ranges::move(runs, std::back_inserter(reports));
  return reports;
}

std::vector<RunTimingReport> EventTimesChecker::check_event(std::size_t event_index) const {
  return check_subjects([&](const SubjectTimes& times) {
    return check_occurrences(times, times.events[event_index], design_.events[event_index]);
  });
}

std::vector<RunTimingReport> EventTimesChecker::check_variant(const EventLayout& variant) const {
  return check_subjects([&](const SubjectTimes& times) {
    return check_occurrences(times, find_event(variant, times.subject_index), variant);
  });
}

std::vector<std::size_t> EventTimesChecker::count_outside_run() const {
  std::vector<std::size_t> counts;
  for (const SubjectTimes& times : subjects_) {
    const std::vector<Run>& runs = study_.subjects[times.subject_index].runs;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!runs[i].is_excluded) counts.push_back(times.outside_counts[i]);
    }
  }
  return counts;
}

}  // namespace deltabold::pipeline
