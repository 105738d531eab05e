#include "deltabold/design/timing_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace deltabold::design {
namespace {

using Occurrences = std::vector<TimedOccurrence>;

/// A rarer event, such as a closing screen, may lie anywhere.
constexpr std::size_t min_occurrence_count = 4;

std::vector<double> sort_distinct_onsets(const Occurrences& occurrences) {
  std::vector<double> onsets(occurrences.size());
  std::ranges::transform(occurrences, onsets.begin(), &TimedOccurrence::onset);
  std::ranges::sort(onsets);
  onsets.erase(std::unique(onsets.begin(), onsets.end()), onsets.end());
  return onsets;
}

void check_against_run(const Occurrences& occurrences, const std::vector<double>& onsets, const RunTimes& run,
                       TimingReport& report) {
  constexpr double min_run_fraction = 0.05;
  const auto is_outside = [&](const TimedOccurrence& occurrence) { return !run.contains(occurrence.onset); };
  report.outside_run_count = std::ranges::count_if(occurrences, is_outside);
  const double first = onsets.front(), last = onsets.back();
  // A scan that ended early loses part of every event, but no event by a whole run's length.
  const bool is_distant =
      (last > 2 * run.duration || first < -run.duration) && occurrences.size() >= min_occurrence_count;
  if (2 * report.outside_run_count > occurrences.size() && (is_distant || run.is_mostly_outside)) {
    report.onset_error = {
        std::size_t(std::ranges::find_if(occurrences, is_outside) - occurrences.begin()),
        fmt::format("has {} of {} onsets ({:g} to {:g}) outside the run, which lasts {:g} s",
                    report.outside_run_count, occurrences.size(), first, last, run.duration)};
    return;
  }
  // A division by too large a number moves the onsets together, and also to 0 unless they are clock times.
  const double max_interval = last < min_run_fraction * run.duration ? 0.5 : 0.1;
  if (onsets.size() >= min_occurrence_count && last - first < min_run_fraction * run.duration &&
      last - first < max_interval * double(onsets.size() - 1)) {
    report.onset_error = {
        0, fmt::format("has all its {} onsets between {:g} and {:g} s, in a run that lasts {:g} s",
                       occurrences.size(), first, last, run.duration)};
  }
}

/// An occurrence is outside its trial if it lies before the previous one or after the start of the next.
void check_against_trials(const Occurrences& occurrences, const RunTimes& run, TimingReport& report) {
  // The rows of one trial may be listed as trials of their own, and then overlap by some seconds.
  constexpr double min_distance_seconds = 8, tolerance_seconds = 1, response_seconds = 32;
  const std::vector<double>& trials = run.trial_onsets;
  std::vector<std::size_t> early;
  std::size_t late_count = 0;
  double last_onset = 0;
  for (std::size_t i = 0; i < occurrences.size(); ++i) {
    const auto& [onset, duration, trial_onset] = occurrences[i];
    last_onset = std::max(last_onset, onset);
    const bool is_modelled = onset < run.duration && onset + duration > -response_seconds;
    if (!is_modelled || !(std::abs(onset - trial_onset) > min_distance_seconds)) continue;
    const auto [current, next] = std::equal_range(trials.begin(), trials.end(), trial_onset);
    if (current != trials.begin() && onset < *(current - 1) - tolerance_seconds) early.push_back(i);
    if (next != trials.end() && onset > *next + tolerance_seconds) ++late_count;
  }
  report.outside_trial_count = early.size() + late_count;
  if (early.empty()) return;
  // An event that is early throughout may refer to an earlier phase of the run, unless its times are
  // placeholders or count from the start of each trial.
  const auto placeholder =
      std::ranges::find_if(early, [&](std::size_t i) { return occurrences[i].onset <= 0; });
  const bool is_relative =
      trials.size() >= 2 * min_occurrence_count && last_onset < trials[trials.size() / 4];
  const bool is_exception = 4 * early.size() < occurrences.size();
  if (placeholder == early.end() && !is_relative && !is_exception) return;
  const std::size_t index = placeholder == early.end() ? early.front() : *placeholder;
  report.onset_error = {index,
                        fmt::format("is at {:g} s, but its trial begins at {:g} s", occurrences[index].onset,
                                    occurrences[index].trial_onset),
                        is_relative};
}

/// A duration is long if it takes in several later occurrences of the same event.
void check_durations(const Occurrences& occurrences, const std::vector<double>& onsets, const RunTimes& run,
                     TimingReport& report) {
  constexpr std::ptrdiff_t min_overlap_count = 3;
  constexpr double min_long_seconds = 16;
  std::size_t judged_count = 0, overlong_count = 0;
  std::optional<TimingError> first_overlap;
  for (std::size_t i = 0; i < occurrences.size(); ++i) {
    const double onset = occurrences[i].onset, duration = occurrences[i].duration;
    if (duration > run.duration + run.tr && ++overlong_count == 1)
      report.duration_error = {i,
                               fmt::format("lasts {:g} s, but the run only {:g} s", duration, run.duration)};
    const auto next = std::ranges::upper_bound(onsets, onset);
    if (onsets.end() - next < min_overlap_count) continue;
    ++judged_count;
    const std::ptrdiff_t overlap_count = std::ranges::lower_bound(onsets, onset + duration) - next;
    if (duration < min_long_seconds || overlap_count < min_overlap_count) continue;
    ++report.long_duration_count;
    if (!first_overlap)
      first_overlap = {i,
                       fmt::format("lasts {:g} s, through its next {} occurrences", duration, overlap_count)};
  }
  const bool mostly_overlaps = 2 * report.long_duration_count > judged_count;
  if (report.duration_error) {
    report.duration_error->is_systematic = mostly_overlaps || 2 * overlong_count > occurrences.size();
  } else if (mostly_overlaps) {
    report.duration_error = first_overlap;
  }
}

}  // namespace

TimingReport check_times(const Occurrences& occurrences, const RunTimes& run) {
  TimingReport report;
  if (occurrences.empty()) return report;
  const std::vector<double> onsets = sort_distinct_onsets(occurrences);
  check_against_run(occurrences, onsets, run, report);
  if (!report.onset_error) check_against_trials(occurrences, run, report);
  check_durations(occurrences, onsets, run, report);
  return report;
}

}  // namespace deltabold::design
