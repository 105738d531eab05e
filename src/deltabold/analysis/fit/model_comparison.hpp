#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/model_fit.hpp"

namespace deltabold::analysis {

/// A row of comparison.tsv. Only models of the same `set` are compared.
struct ModelComparisonRow {
  std::string model;
  std::size_t set = 0;
  std::size_t n = 0;
  /// Means over subjects.
  double n_parameters = not_available;
  double n_trials = not_available;
  double nll = not_available;
  double nll_ml = not_available;
  double aic = not_available;
  double bic = not_available;
  double pseudo_r2 = not_available;
  /// The remaining members are n/a in a set of one model.
  double wins_aic = not_available;
  double wins_bic = not_available;
  std::string evidence;
  double frequency = not_available;
  double exceedance = not_available;
  double protected_exceedance = not_available;
  double omnibus_risk = not_available;

  static std::span<const io::RowField<ModelComparisonRow>> list_fields();
};

/// A row of winners.tsv: a participant's best model in one set, or "n/a" for a tie.
struct WinningModelRow {
  std::string participant_id;
  std::size_t set = 0;
  std::string best_bic;
  double bic_margin = not_available;
  std::string best_aic;

  static std::span<const io::RowField<WinningModelRow>> list_fields();
};

struct ModelComparison {
  std::vector<ModelComparisonRow> models;
  std::vector<WinningModelRow> winners;
  /// The models' names, grouped by the trials on which they are scored.
  std::vector<std::vector<std::string>> names_by_scored_trials;
  /// Whether one of those groups was split into models with imported estimates and models without.
  bool separates_imported = false;
};

/// Values of AIC or BIC that differ by less than this are tied: the difference is optimisation error.
inline constexpr double tie_tolerance = 1e-6;

/// The index of the minimum of `criteria`, or nothing for a tie.
std::optional<std::size_t> find_winning_model(const std::vector<double>& criteria);

/// Whether two models predict the same response on the same trials. Parameter values do not affect this.
bool has_same_scored_trials(const ModelSpec& a, const ModelSpec& b);

/// Compares the models by AIC, by BIC and by random-effects selection on the BIC. The sessions of a
/// participant must be adjacent in `subjects`.
ModelComparison compare_models(std::span<const FittedModel> models, std::span<const SubjectId> subjects);

}  // namespace deltabold::analysis
