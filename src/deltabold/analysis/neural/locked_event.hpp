#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/design/participant_design.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "deltabold/glm/evidence.hpp"

namespace deltabold::analysis {

struct LockedEventSpec {
  std::string event_name;
  /// Into LockedSubject::events.
  std::size_t event_index = 0;
  /// In seconds from the event's onset.
  double window_start = 0, window_end = 0;
  /// The width of a time bin, in seconds.
  double step = 0;
  /// The number of quantiles of the split values. If unset, each distinct value is a level, except that more
  /// than 6 distinct numbers are split at the median.
  std::optional<int> quantile_count;
  /// For the other events' regressors.
  design::Convolution convolution;
  SourceLocation event_location, window_location, split_location;
};

/// All occurrences of one event in one subject.
struct EventOnsets {
  std::string name;
  /// False for the events that are generated for missed trials and missing values.
  bool is_declared = true;
  /// By occurrence, in seconds from the start of its run.
  std::vector<double> onsets;
  /// By run: the indices of its occurrences, in order of onset.
  std::vector<std::vector<std::size_t>> run_occurrences;
  /// Returns the condition that consists of these occurrences.
  std::function<design::Condition(const std::vector<std::size_t>& occurrences)> make_condition;
};

/// One subject's inputs to a time course.
struct LockedSubject {
  /// By run, including excluded runs, which have no occurrences.
  std::vector<design::Sampling> runs;
  std::vector<EventOnsets> events;
  /// Returns, for each occurrence of the locked event, the value that determines its level.
  std::function<expr::Column()> evaluate_split_values;
  /// Builds the first-level design that contains `events`.
  std::function<design::ParticipantDesign()> build_design;
};

/// One subject's finite impulse response model of a time course.
struct LockedDesign {
  /// Provides the runs and their nuisance regressors.
  design::ParticipantDesign first_level;
  /// By run. The specific columns count the events at each lag, by level and then by time. The shared columns
  /// are the other regressors of `first_level`.
  std::vector<glm::CandidateColumns> columns;
  /// By level.
  std::vector<std::size_t> event_counts;
};

/// The event that a time course is locked to, with the levels and times that apply to all subjects.
class LockedEvent {
 public:
  using SubjectSource = std::function<LockedSubject(std::size_t subject)>;

  /// Throws an InputError if the window or the split values are invalid, or if the event never occurs.
  LockedEvent(LockedEventSpec spec, const std::vector<std::size_t>& subjects, SubjectSource load_subject);

  const std::vector<std::string>& get_levels() const { return levels_; }
  const std::vector<double>& get_times() const { return times_; }
  /// The other events that occur at a fixed lag from this one. Their responses cannot be separated from its
  /// response, so they get no regressor.
  std::vector<std::string> get_fixed_lag_events() const;

  LockedDesign build_locked_design(std::size_t subject) const;

 private:
  /// Whether another event's preceding occurrence, and its following occurrence, is at a fixed lag.
  using FixedLagFlags = std::array<bool, 2>;

  void choose_times();
  void align_times_to_scans(const std::vector<std::size_t>& subjects);
  void find_levels_and_lags(const std::vector<std::size_t>& subjects);
  void choose_levels(expr::Column distinct_values);
  std::vector<std::size_t> assign_levels(const expr::Column& values) const;
  Eigen::MatrixXd build_other_columns(const LockedSubject& subject, std::size_t run) const;

  LockedEventSpec spec_;
  SubjectSource load_subject_;
  /// The start of the first time bin, in seconds from the onset.
  double first_bin_start_ = 0;
  std::vector<double> times_;
  std::vector<std::string> levels_;
  /// The value of each level; empty if the levels are quantiles.
  expr::Column level_values_;
  std::map<std::string, FixedLagFlags> fixed_lags_;
};

}  // namespace deltabold::analysis
