#include "deltabold/analysis/neural/locked_event.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/core/error.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::analysis {
namespace {

using Indices = std::vector<std::size_t>;

constexpr std::size_t max_numeric_level_count = 6;
constexpr std::size_t max_split_level_count = 12;
constexpr std::size_t max_time_count = 200;
/// Lags with a smaller interquartile range cannot separate two haemodynamic responses.
constexpr double fixed_lag_tolerance_seconds = 1;
/// The response to an event this long before the window peaks within the window.
constexpr double response_peak_seconds = 6;

/// The last occurrence in `run` at or before `onset` (side 0), or the first after it (side 1).
std::optional<std::size_t> find_neighbour(const EventOnsets& event, std::size_t run, double onset, int side) {
  const Indices& candidates = event.run_occurrences[run];
  const auto after =
      std::ranges::upper_bound(candidates, onset, {}, [&](std::size_t i) { return event.onsets[i]; });
  if (after == (side == 0 ? candidates.begin() : candidates.end())) return std::nullopt;
  return side == 0 ? after[-1] : *after;
}

}  // namespace

LockedEvent::LockedEvent(LockedEventSpec spec, const Indices& subjects, SubjectSource load_subject)
    : spec_(std::move(spec)), load_subject_(std::move(load_subject)) {
  choose_times();
  align_times_to_scans(subjects);
  find_levels_and_lags(subjects);
}

void LockedEvent::choose_times() {
  const auto first = static_cast<int>(std::ceil(spec_.window_start / spec_.step - 1e-9));
  const auto last = static_cast<int>(std::floor(spec_.window_end / spec_.step + 1e-9));
  if (last < first || last - first >= int(max_time_count)) {
    throw InputError("invalid_config", spec_.window_location,
                     fmt::format("window contains {} time points at a step of {:g} s, expected 1 to {}",
                                 last - first + 1, spec_.step, max_time_count),
                     "change window or step");
  }
  for (int i = first; i <= last; ++i) times_.push_back(i * spec_.step);
  first_bin_start_ = times_[0] - spec_.step / 2;
}

/// A time is the centre of its bin, plus the scans' mean offset from that centre if the onsets are
/// synchronised with the scans.
void LockedEvent::align_times_to_scans(const Indices& subjects) {
  const double step = spec_.step;
  std::vector<double> offsets;
  for (const std::size_t index : subjects) {
    const LockedSubject subject = load_subject_(index);
    const EventOnsets& event = subject.events[spec_.event_index];
    for (std::size_t run = 0; run < subject.runs.size(); ++run) {
      const design::Sampling& sampling = subject.runs[run];
      for (const std::size_t i : event.run_occurrences[run]) {
        const double first_scan =
            std::ceil((event.onsets[i] + first_bin_start_ - sampling.start_time) / sampling.tr - 1e-9);
        const double offset_in_bins =
            (sampling.start_time + first_scan * sampling.tr - event.onsets[i] - first_bin_start_) / step;
        const double scans_per_bin = std::ceil(step / sampling.tr - 1e-9);
        for (int scan = 0; scan < scans_per_bin; ++scan)
          offsets.push_back(step * (std::fmod(offset_in_bins + scan * sampling.tr / step + 1e-9, 1) - 0.5));
      }
    }
  }
  const stats::Summary offset = stats::summarise_values(offsets);
  const bool is_synchronised = std::abs(offset.mean) > 0.1 * step + 3 * offset.sem;
  for (double& time : times_)
    time = std::round(1e3 * (time + (is_synchronised ? offset.mean : 0))) / 1e3 + 0.0;
}

void LockedEvent::find_levels_and_lags(const Indices& subjects) {
  expr::Column distinct_values;
  std::map<std::string, std::array<std::vector<double>, 2>> lags;
  for (const std::size_t index : subjects) {
    const LockedSubject subject = load_subject_(index);
    const EventOnsets& event = subject.events[spec_.event_index];
    for (const expr::Value& value : subject.evaluate_split_values()) {
      if (distinct_values.size() <= max_split_level_count && std::ranges::count(distinct_values, value) == 0)
        distinct_values.push_back(value);
    }
    for (std::size_t run = 0; run < subject.runs.size(); ++run) {
      for (const EventOnsets& other : subject.events) {
        if (&other == &event || !other.is_declared) continue;
        for (const std::size_t i : event.run_occurrences[run]) {
          for (const int side : {0, 1}) {
            if (const std::optional<std::size_t> neighbour =
                    find_neighbour(other, run, event.onsets[i], side))
              lags[other.name][side].push_back(other.onsets[*neighbour] - event.onsets[i]);
          }
        }
      }
    }
  }
  choose_levels(std::move(distinct_values));
  const auto is_fixed_lag = [&](const std::vector<double>& side_lags) {
    const double median = stats::compute_quantile(side_lags, 0.5);
    const double spread = stats::compute_quantile(side_lags, 0.75) - stats::compute_quantile(side_lags, 0.25);
    return spread < fixed_lag_tolerance_seconds && median > times_.front() - response_peak_seconds &&
           median < times_.back();
  };
  for (const auto& [name, sides] : lags)
    std::ranges::transform(sides, fixed_lags_[name].begin(), is_fixed_lag);
}

void LockedEvent::choose_levels(expr::Column distinct_values) {
  const bool is_numeric = std::ranges::all_of(distinct_values, &expr::Value::is_number);
  if (spec_.quantile_count || (is_numeric && distinct_values.size() > max_numeric_level_count)) {
    const int level_count = spec_.quantile_count.value_or(2);
    if (level_count == 2) levels_ = {"low", "high"};
    if (level_count == 3) levels_ = {"low", "middle", "high"};
    while (std::ssize(levels_) < level_count) levels_.push_back(fmt::format("bin {}", levels_.size() + 1));
    return;
  }
  if (distinct_values.empty()) {
    throw InputError("invalid_config", spec_.event_location,
                     fmt::format("the event \"{}\" has no occurrence in any run", spec_.event_name),
                     "check the event's where condition");
  }
  if (distinct_values.size() > max_split_level_count) {
    throw InputError("invalid_config", spec_.split_location,
                     fmt::format("by has more than {} distinct values, and cannot be split into quantiles "
                                 "because some are not numbers",
                                 max_split_level_count),
                     "set by to a numeric expression, or to one with fewer distinct values");
  }
  std::ranges::sort(distinct_values, [is_numeric](const expr::Value& a, const expr::Value& b) {
    return is_numeric ? a.number < b.number : is_natural_less(a.get_label(), b.get_label());
  });
  for (const expr::Value& value : distinct_values) levels_.push_back(value.get_label());
  level_values_ = std::move(distinct_values);
}

/// Quantiles are assigned by mean rank, so that tied values are in one level.
Indices LockedEvent::assign_levels(const expr::Column& values) const {
  Indices levels;
  if (!level_values_.empty()) {
    for (const expr::Value& value : values)
      levels.push_back(std::ranges::find(level_values_, value) - level_values_.begin());
    return levels;
  }
  std::vector<double> numbers(values.size());
  std::ranges::transform(values, numbers.begin(), &expr::Value::number);
  for (const double rank : stats::compute_ranks(numbers))
    levels.push_back(std::size_t((rank - 0.5) * double(levels_.size()) / double(numbers.size())));
  return levels;
}

std::vector<std::string> LockedEvent::get_fixed_lag_events() const {
  std::vector<std::string> names;
  for (const auto& [name, is_fixed] : fixed_lags_) {
    if (is_fixed[0] || is_fixed[1]) names.push_back(name);
  }
  return names;
}

/// The rows include the dummy volumes.
Eigen::MatrixXd LockedEvent::build_other_columns(const LockedSubject& subject, std::size_t run) const {
  const EventOnsets& event = subject.events[spec_.event_index];
  Eigen::MatrixXd columns(subject.runs[run].scan_count, 0);
  for (const EventOnsets& other : subject.events) {
    if (&other == &event) continue;
    const FixedLagFlags is_fixed =
        fixed_lags_.contains(other.name) ? fixed_lags_.at(other.name) : FixedLagFlags{};
    Indices modelled = other.run_occurrences[run];
    for (const std::size_t i : event.run_occurrences[run]) {
      for (const int side : {0, 1}) {
        const std::optional<std::size_t> neighbour = find_neighbour(other, run, event.onsets[i], side);
        if (is_fixed[side] && neighbour) std::erase(modelled, *neighbour);
      }
    }
    columns =
        stats::concatenate_columns({columns, design::build_regressors(other.make_condition(modelled),
                                                                      subject.runs[run], spec_.convolution)});
  }
  return columns;
}

LockedDesign LockedEvent::build_locked_design(std::size_t subject) const {
  const LockedSubject inputs = load_subject_(subject);
  const EventOnsets& event = inputs.events[spec_.event_index];
  const Indices levels = assign_levels(inputs.evaluate_split_values());
  LockedDesign result{inputs.build_design(), {}, Indices(levels_.size())};
  for (const design::RunDesign& run : result.first_level.runs) {
    const Indices& occurrences = event.run_occurrences[run.nuisance.run];
    design::Condition bin_starts{event.name, {}, std::vector<double>(occurrences.size())};
    Eigen::MatrixXd heights = Eigen::MatrixXd::Zero(std::ssize(occurrences), std::ssize(levels_));
    for (const std::size_t i : occurrences) {
      heights(std::ssize(bin_starts.onsets), Eigen::Index(levels[i])) = 1;
      bin_starts.onsets.push_back(event.onsets[i] + first_bin_start_);
      ++result.event_counts[levels[i]];
    }
    const Eigen::MatrixXd lag_columns = design::convolve_events(
        bin_starts, heights, run.sampling, {{design::Hrf::fir, int(times_.size()), spec_.step}});
    result.columns.push_back(
        {stats::concatenate_columns(
             {build_other_columns(inputs, run.nuisance.run).bottomRows(run.matrix.rows()),
              run.matrix.rightCols(Eigen::Index(run.continuous_columns))}),
         lag_columns.bottomRows(run.matrix.rows())});
  }
  return result;
}

}  // namespace deltabold::analysis
