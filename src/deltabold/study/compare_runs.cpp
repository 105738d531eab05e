#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "deltabold/core/edit_distance.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/study/profile.hpp"

namespace deltabold::study {
namespace {

/// Fewer runs or participants have no majority.
constexpr std::size_t min_unit_count = 3;
/// What at most this fraction of the other participants has is rare.
constexpr double rare_fraction = 0.25;

/// The runs `begin` to `end - 1`.
struct RunRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::vector<RunRange> group_by_participant(const std::vector<RunProfile>& runs) {
  std::vector<RunRange> groups;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (run == 0 || runs[run].participant != runs[run - 1].participant) groups.push_back({run});
    groups.back().end = run + 1;
  }
  return groups;
}

/// The groups of runs that vote on what is typical: participants, or runs if participants are too few.
class ReferenceGroups {
 public:
  ReferenceGroups(std::vector<RunRange> groups, std::size_t run_count) {
    if (groups.size() < min_unit_count) {
      groups.clear();
      for (std::size_t run = 0; run < run_count; ++run) groups.push_back({run, run + 1});
    }
    // An even sample keeps the comparison linear in the size of the study.
    constexpr std::size_t max_group_count = 200;
    const std::size_t count = std::min(groups.size(), max_group_count);
    for (std::size_t i = 0; i < count; ++i) groups_.push_back(groups[i * groups.size() / count]);
  }

  /// The fraction of the groups, other than that of `run`, with a run for which `matches` holds.
  double compute_fraction(std::size_t run, const std::function<bool(std::size_t)>& matches) const {
    double group_count = 0, match_count = 0;
    for (const auto [begin, end] : groups_) {
      if (begin <= run && run < end) continue;
      ++group_count;
      std::size_t other = begin;
      while (other < end && !matches(other)) ++other;
      match_count += other < end ? 1 : 0;
    }
    return match_count / group_count;
  }

 private:
  std::vector<RunRange> groups_;
};

struct Outliers {
  double median = not_available;
  std::vector<std::size_t> indices;
};

/// The non-negative `values` that differ from their median by a factor of `min_ratio` and by five robust s.d.
/// of their logarithms, and that few other groups come near. NaN is unknown.
Outliers find_outliers(const std::vector<double>& values, double min_ratio, const ReferenceGroups& groups) {
  std::vector<double> known = values;
  std::erase_if(known, [](double value) { return std::isnan(value); });
  if (known.size() < min_unit_count) return {};
  Outliers outliers{stats::compute_quantile(known, 0.5)};
  if (outliers.median == 0) return {};
  const auto measure_distance = [](double a, double b) { return a == b ? 0 : std::abs(std::log(a / b)); };
  for (double& value : known) value = std::min(measure_distance(value, outliers.median), 1e3);
  constexpr double sd_per_mad = 1.4826;
  const double threshold =
      std::max(std::log(min_ratio) - 1e-9, 5 * sd_per_mad * stats::compute_quantile(known, 0.5));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double distance = measure_distance(values[i], outliers.median);
    if (!(distance >= threshold)) continue;
    const auto is_near = [&](std::size_t other) {
      return measure_distance(values[other], values[i]) < std::min(distance, 1e3) / 3;
    };
    if (groups.compute_fraction(i, is_near) <= rare_fraction) outliers.indices.push_back(i);
  }
  return outliers;
}

/// Whether `label` could be a mistyped `other`. Labels that differ in a digit, or are short, are distinct.
bool is_misspelling(const std::string& label, const std::string& other) {
  const auto has_digit = [](const std::string& text) {
    return text.find_first_of("0123456789") != text.npos;
  };
  if (std::min(label.size(), other.size()) < 3 || label.size() > 100 || has_digit(label) || has_digit(other))
    return false;
  const std::size_t distance = compute_edit_distance(label, other);
  return distance == 1 || (distance == 2 && std::ranges::is_permutation(label, other));
}

class RunComparison {
 public:
  explicit RunComparison(const std::vector<RunProfile>& runs)
      : runs_(runs), participants_(group_by_participant(runs)), groups_(participants_, runs.size()) {}

  std::vector<Diagnostic> compare_profiles() {
    check_repeated_rows();
    if (runs_.size() < min_unit_count) return diagnostics_.get_warnings();
    check_trial_counts();
    check_covered_time();
    std::set<std::string> names;
    for (const RunProfile& run : runs_) {
      for (const auto& column : run.columns) names.insert(column.first);
    }
    for (const std::string& name : names) check_column(name);
    return diagnostics_.get_warnings();
  }

 private:
  using Columns = std::vector<const ColumnProfile*>;

  void report_run(std::size_t run, Diagnostic warning, const std::string& detail) {
    if (!runs_[run].is_reported) return;
    warning.scope = {fmt::format("{} ({})", runs_[run].name, detail)};
    diagnostics_.add_warning(warning);
  }

  void check_repeated_rows() {
    const Diagnostic warning{"repeated_rows", SourceLocation(),
                             "rows of the events repeat other rows in every column",
                             "remove the repeated rows, which count as further trials"};
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      if (runs_[run].repeated_row_count > 0)
        report_run(run, warning, std::to_string(runs_[run].repeated_row_count));
    }
  }

  void check_trial_counts() {
    constexpr double min_ratio = 4.0 / 3;
    const auto describe_count = [](const char* unit, double median) {
      return Diagnostic{
          "atypical_trial_count", SourceLocation(),
          fmt::format("the number of trials is unlike that of a typical {} ({:g})", unit, median),
          "check that no file or row is missing or extra; dataset.exclude leaves out a run or participant"};
    };
    std::vector<double> counts(runs_.size());
    std::ranges::transform(runs_, counts.begin(),
                           [](const RunProfile& run) { return double(run.trial_count); });
    const Outliers odd_runs = find_outliers(counts, min_ratio, groups_);
    // So many runs of exactly one length are another version of the task.
    constexpr std::size_t min_version_run_count = 20;
    std::map<std::size_t, std::size_t> frequencies;
    for (const RunProfile& run : runs_) ++frequencies[run.trial_count];
    for (const std::size_t run : odd_runs.indices) {
      if (runs_[run].repeated_row_count == 0 && frequencies[runs_[run].trial_count] < min_version_run_count)
        report_run(run, describe_count("run", odd_runs.median), format_number(counts[run]));
    }

    // A participant's total is held by their first run.
    if (participants_.size() < min_unit_count) return;
    std::vector<double> totals(runs_.size(), not_available);
    std::vector<bool> is_explained(runs_.size(), false);
    for (const auto [begin, end] : participants_) {
      totals[begin] = 0;
      for (std::size_t run = begin; run < end; ++run) {
        totals[begin] += counts[run];
        if (!runs_[run].is_reported || std::ranges::binary_search(odd_runs.indices, run))
          is_explained[begin] = true;
      }
    }
    const Outliers odd_totals = find_outliers(totals, min_ratio, groups_);
    for (const std::size_t run : odd_totals.indices) {
      if (is_explained[run]) continue;
      Diagnostic warning = describe_count("participant", odd_totals.median);
      warning.scope = {fmt::format("{} ({:g})", runs_[run].participant, totals[run])};
      diagnostics_.add_warning(warning);
    }
  }

  void check_covered_time() {
    constexpr double min_ratio = 4.0 / 3;
    std::vector<double> fractions(runs_.size());
    std::ranges::transform(runs_, fractions.begin(),
                           [](const RunProfile& run) { return run.covered_seconds / run.scan_seconds; });
    const Outliers outliers = find_outliers(fractions, min_ratio, groups_);
    const Diagnostic warning{
        "atypical_time_coverage", SourceLocation(),
        fmt::format("the events cover less of the scan than in a typical run ({:.0f}%)",
                    100 * outliers.median),
        "check that the events are complete and in seconds, or list the run under dataset.exclude"};
    for (const std::size_t run : outliers.indices) {
      // Events that outlast their scan are reported with the timing.
      if (fractions[run] < outliers.median)
        report_run(run, warning,
                   fmt::format("{:.0f}% of {:g} s", 100 * fractions[run], runs_[run].scan_seconds));
    }
  }

  void check_column(const std::string& name) {
    static const ColumnProfile absent;
    Columns columns(runs_.size(), &absent);
    std::size_t present_count = 0, constant_count = 0;
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      const auto column = runs_[run].columns.find(name);
      if (column == runs_[run].columns.end() || column->second.value_count == 0) continue;
      columns[run] = &column->second;
      ++present_count;
      constant_count += columns[run]->label_counts.size() == 1 ? 1 : 0;
    }
    // A column that is constant within runs describes them, as a participant's age or a session's drug does.
    if (present_count < min_unit_count || 2 * constant_count > present_count) return;
    std::vector<bool> is_reported(runs_.size(), false);
    check_labels(name, columns, is_reported);
    check_scale(name, columns, is_reported);
  }

  /// The labels that two thirds of the runs have.
  static std::vector<std::string> find_common_labels(const Columns& columns) {
    std::map<std::string, std::size_t> run_counts;
    for (const ColumnProfile* column : columns) {
      for (const auto& label : column->label_counts) ++run_counts[label.first];
    }
    const auto present_count =
        std::ranges::count_if(columns, [](const ColumnProfile* column) { return column->value_count > 0; });
    std::vector<std::string> labels;
    for (const auto& [label, count] : run_counts) {
      if (3 * double(count) >= 2 * double(present_count)) labels.push_back(label);
    }
    std::ranges::sort(labels, is_natural_less);
    return labels;
  }

  /// Reports a run whose rare labels replace a common one, fill much of the run, or look mistyped.
  void check_labels(const std::string& name, const Columns& columns, std::vector<bool>& is_reported) {
    const std::vector<std::string> common_labels = find_common_labels(columns);
    if (common_labels.empty()) return;
    std::vector<double> common_fractions;
    for (const ColumnProfile* column : columns) {
      double count = 0;
      for (const std::string& label : common_labels) {
        if (const auto entry = column->label_counts.find(label); entry != column->label_counts.end())
          count += double(entry->second);
      }
      if (column->value_count > 0) common_fractions.push_back(count / double(column->value_count));
    }
    // Otherwise the column has an open set of values, such as amounts or stimuli.
    if (stats::compute_quantile(common_fractions, 0.5) < 0.9) return;
    const Diagnostic warning{
        "atypical_labels", SourceLocation(),
        fmt::format("column \"{}\" typically holds {}, but has other values in", name,
                    format_truncated_list(common_labels, 8)),
        "use the same labels and codes in every run, or list the run under dataset.exclude"};
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      const std::map<std::string, std::size_t>& counts = columns[run]->label_counts;
      std::vector<std::string> rare_labels;
      std::size_t rare_count = 0;
      bool has_misspelling = false;
      for (const auto& entry : counts) {
        const std::string& label = entry.first;
        const auto has_label = [&](std::size_t other) {
          return columns[other]->label_counts.contains(label);
        };
        if (std::ranges::count(common_labels, label) > 0 ||
            groups_.compute_fraction(run, has_label) > rare_fraction)
          continue;
        rare_labels.push_back(label);
        rare_count += entry.second;
        has_misspelling =
            has_misspelling || std::ranges::any_of(common_labels, [&](const std::string& common) {
              return is_misspelling(label, common);
            });
      }
      const bool lacks_common_label = std::ranges::any_of(
          common_labels, [&](const std::string& label) { return !counts.contains(label); });
      const double min_count =
          std::max(2.0, (lacks_common_label ? 0.05 : 0.25) * double(columns[run]->value_count));
      if (!has_misspelling && double(rare_count) < min_count) continue;
      report_run(run, warning, format_truncated_list(rare_labels, 4));
      is_reported[run] = true;
    }
  }

  /// Reports a run in another unit, or else with a code such as -999 among its measurements.
  void check_scale(const std::string& name, const Columns& columns, std::vector<bool>& is_reported) {
    constexpr double min_scale_ratio = 6, min_extreme_ratio = 20;
    std::vector<double> magnitudes(runs_.size()), extremes(runs_.size());
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      magnitudes[run] = columns[run]->median_magnitude;
      extremes[run] = std::abs(columns[run]->extreme_value);
    }
    const Outliers codes = find_outliers(extremes, min_extreme_ratio, groups_);
    const Outliers scales = find_outliers(magnitudes, min_scale_ratio, groups_);
    for (const std::size_t run : scales.indices) {
      // A unit changes the largest value too, whereas a preference for large amounts does not.
      const double extreme_ratio = extremes[run] / codes.median;
      if (is_reported[run] || (magnitudes[run] > scales.median ? extreme_ratio < 3 : extreme_ratio > 1.0 / 3))
        continue;
      is_reported[run] = true;
      report_run(
          run,
          {"atypical_scale", SourceLocation(),
           fmt::format("column \"{}\" typically has values of about {:.3g}, but is on another scale in", name,
                       scales.median),
           "use the same unit in every run, or list the run under dataset.exclude"},
          fmt::format("{:.3g}", magnitudes[run]));
    }
    for (const std::size_t run : codes.indices) {
      if (is_reported[run] || extremes[run] < codes.median) continue;
      report_run(run,
                 {"atypical_value", SourceLocation(),
                  fmt::format("column \"{}\" typically reaches {:.3g}, but has a far larger value in", name,
                              codes.median),
                  "if it is a code for a missing value, write n/a or name it in trials.missed"},
                 format_number(columns[run]->extreme_value));
    }
  }

  const std::vector<RunProfile>& runs_;
  std::vector<RunRange> participants_;
  ReferenceGroups groups_;
  Diagnostics diagnostics_;
};

}  // namespace

std::vector<Diagnostic> compare_runs(const std::vector<RunProfile>& runs) {
  return RunComparison(runs).compare_profiles();
}

}  // namespace deltabold::study
