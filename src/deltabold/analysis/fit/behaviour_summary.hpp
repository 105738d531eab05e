#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/model_values.hpp"
#include "deltabold/analysis/fit/simulated_columns.hpp"
#include "deltabold/expr/value_order.hpp"

namespace deltabold::analysis {

/// The mean of an expression over each subject's trials, for each combination of the values of `by`.
struct BehaviourSpec {
  std::string name;
  SourceLocation location;
  expr::Expression mean;
  expr::Expression where;
  std::vector<expr::Expression> by;
  SourceLocation by_location;
  /// If not empty, the name `count` is the running count of the trials with the same values of these.
  std::vector<expr::Expression> count;
};

/// A value of each expression under `by`.
using BehaviourLevel = std::vector<expr::Value>;

struct BehaviourLevelOrder {
  bool operator()(const BehaviourLevel& a, const BehaviourLevel& b) const {
    return std::ranges::lexicographical_compare(a, b, expr::is_ordered_before);
  }
};

struct RunningMean {
  double sum = 0;
  int count = 0;

  void add_value(double value) {
    sum += value;
    ++count;
  }
  double get_mean() const { return count == 0 ? not_available : sum / count; }
};

/// One subject's mean at each level.
using LevelMeans = std::map<BehaviourLevel, RunningMean, BehaviourLevelOrder>;

/// Trials where the value or a level is n/a are left out.
LevelMeans tabulate_means(const BehaviourSpec& spec, const expr::Scope& scope);
/// n/a for a subject who has no trial at that level.
double get_level_mean(const LevelMeans& cells, const BehaviourLevel& level);
std::vector<double> get_level_means(const std::vector<LevelMeans>& by_subject, const BehaviourLevel& level);

/// The observed values of a BehaviourSpec.
struct BehaviourSummary {
  BehaviourSpec spec;
  /// By subject: the columns that `spec` reads, and the means.
  std::vector<TrialColumns> columns;
  std::vector<LevelMeans> observed;
  /// The levels that occur in any subject.
  std::set<BehaviourLevel, BehaviourLevelOrder> levels;

  /// Appends a value per subject for `spec.name`, over all trials, and for each "name.level".
  void append_measures(NamedValues& measures) const;
};

/// Throws an InputError for too many levels, and for levels that differ only in spelling.
BehaviourSummary summarise_behaviour(const BehaviourSpec& spec, std::size_t subject_count,
                                     const TrialScopeFactory& make_trial_scope);

}  // namespace deltabold::analysis
