#pragma once

#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/model_spec.hpp"
#include "deltabold/io/row_schema.hpp"
#include "deltabold/learning/fit.hpp"

namespace deltabold::analysis {

// The report also accepts tables from other programs, so only the columns that it plots are required.

/// A row of estimates.tsv.
struct RecoveryEstimateRow {
  std::string participant_id;
  std::string group;
  std::string model;
  std::string parameter;
  double true_value = not_available;
  double estimate = not_available;
  double ci_low = not_available;
  double ci_high = not_available;

  static std::span<const io::RowField<RecoveryEstimateRow>> list_fields();
};

/// A row of parameter_recovery.tsv.
struct ParameterRecoveryRow {
  std::string group;
  std::string model;
  std::string parameter;
  std::size_t n = 0;
  double r = not_available;
  double rho = not_available;
  double bias = not_available;
  double rmse = not_available;
  /// The fraction of the 95% intervals that contain the true value.
  double coverage = not_available;

  static std::span<const io::RowField<ParameterRecoveryRow>> list_fields();
};

/// A row of fits.tsv.
struct RecoveryFitRow {
  std::string participant_id;
  std::string group;
  std::string model;
  double nll = not_available;
  double aic = not_available;
  double bic = not_available;

  static std::span<const io::RowField<RecoveryFitRow>> list_fields();
};

/// A row of confusion.tsv.
struct ModelConfusionRow {
  std::string group;
  std::string model;
  std::size_t n = 0;
  /// The fractions of the group's agents for which the model has the lowest criterion.
  double best_bic = not_available;
  double best_aic = not_available;

  static std::span<const io::RowField<ModelConfusionRow>> list_fields();
};

struct RecoveryResult {
  std::vector<RecoveryEstimateRow> estimates;
  std::vector<ParameterRecoveryRow> parameters;
  std::vector<RecoveryFitRow> fits;
  std::vector<ModelConfusionRow> confusion;
};

/// A group of agents that were simulated from one model.
struct RecoveryGroupSpec {
  std::string name;
  std::vector<std::string> participant_ids;
  std::vector<std::string> parameter_names;
  ParameterValues true_values;
};

/// One model's fit to each agent of a group.
struct RecoveryCandidate {
  const ModelSpec* spec = nullptr;
  /// Whether the agents were simulated from this model, so that parameters of the same name are comparable.
  bool is_generating_model = false;
  std::vector<learning::SessionFit> fits;
};

/// Appends the parameter recovery and the model recovery of one group to `result`.
void measure_recovery(const RecoveryGroupSpec& group, std::span<const RecoveryCandidate> candidates,
                      RecoveryResult& result);

}  // namespace deltabold::analysis
