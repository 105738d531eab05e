#pragma once

#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/behaviour_summary.hpp"

namespace deltabold::analysis {

/// One subject's means at one level.
struct BehaviourSubjectRow {
  std::size_t subject = 0;
  /// A label for each expression of BehaviourSpec::by.
  std::vector<std::string> labels;
  int n_trials = 0;
  /// A value for each of BehaviourResult::sources.
  std::vector<double> means;

  /// The other columns' names depend on the spec.
  static std::span<const io::RowField<BehaviourSubjectRow>> list_fields();
};

/// The mean over participants for one level and source.
struct BehaviourMeanRow {
  /// A label for each expression of BehaviourSpec::by. Their columns precede the fields.
  std::vector<std::string> labels;
  std::string source;
  int n = 0;
  double mean = not_available;
  double sem = not_available;

  static std::span<const io::RowField<BehaviourMeanRow>> list_fields();
};

/// The name of the source that holds the data.
inline constexpr const char* observed_source = "observed";

struct BehaviourResult {
  /// `observed_source`, then the name of each model whose `simulation_count` is not 0.
  std::vector<std::string> sources;
  std::vector<BehaviourSubjectRow> subjects;
  std::vector<BehaviourMeanRow> means;
};

struct BehaviourInputs {
  std::span<const SubjectId> subjects;
  std::span<const FittedModel> models;
  TrialScopeFactory make_trial_scope;
  InputSourceLister list_input_sources;
};

/// Tabulates `summary` as observed and as each model simulates it. A model that simulates fewer of the
/// summary's columns than another would mix simulated and observed values, so it gets NaN and a warning.
BehaviourResult simulate_behaviour(const BehaviourSummary& summary, const BehaviourInputs& inputs,
                                   Diagnostics& diagnostics);

/// A row for each distinct element of `labels`, in order of appearance, that summarises its `values`.
std::vector<BehaviourMeanRow> summarise_levels(const std::string& source, std::span<const std::string> labels,
                                               std::span<const double> values);

}  // namespace deltabold::analysis
