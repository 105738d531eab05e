#include "deltabold/analysis/fit/recovery.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "deltabold/analysis/fit/model_comparison.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

using learning::SessionFit;

void add_parameter(const RecoveryGroupSpec& group, const RecoveryCandidate& fitted, std::size_t index,
                   std::size_t true_index, RecoveryResult& result) {
  const std::string& name = fitted.spec->model.parameters[index].name;
  std::vector<double> truths;
  std::vector<double> estimates;
  double bias = 0;
  double squares = 0;
  double covered = 0;
  for (std::size_t participant = 0; participant < fitted.fits.size(); ++participant) {
    const learning::Estimate& estimate = fitted.fits[participant].parameters[index];
    const double truth = truths.emplace_back(group.true_values[participant][true_index]);
    const double error = estimates.emplace_back(estimate.value) - truth;
    bias += error;
    squares += error * error;
    covered += double(estimate.low <= truth && truth <= estimate.high);
    result.estimates.push_back({group.participant_ids[participant], group.name, fitted.spec->name, name,
                                truth, estimate.value, estimate.low, estimate.high});
  }
  const auto n = double(truths.size());
  result.parameters.push_back({group.name, fitted.spec->name, name, truths.size(),
                               stats::compute_pearson(truths, estimates).r,
                               stats::compute_spearman(truths, estimates).r, bias / n, std::sqrt(squares / n),
                               fitted.spec->has_intervals ? covered / n : not_available});
}

void add_recovery(const RecoveryGroupSpec& group, const RecoveryCandidate& fitted, RecoveryResult& result) {
  for (std::size_t participant = 0; participant < fitted.fits.size(); ++participant) {
    const SessionFit& fit = fitted.fits[participant];
    result.fits.push_back({group.participant_ids[participant], group.name, fitted.spec->name, fit.nll,
                           fit.compute_aic(), fit.compute_bic()});
  }
  if (!fitted.is_generating_model) return;
  const std::vector<std::string>& true_names = group.parameter_names;
  for (std::size_t index = 0; index < fitted.spec->model.parameters.size(); ++index) {
    const auto same = std::ranges::find(true_names, fitted.spec->model.parameters[index].name);
    if (fitted.spec->is_free(index) && same != true_names.end())
      add_parameter(group, fitted, index, same - true_names.begin(), result);
  }
}

/// For each candidate, the fraction of the agents for which it has the lowest `criterion`.
std::vector<double> compute_win_fractions(std::span<const RecoveryCandidate> candidates,
                                          double (SessionFit::*criterion)() const) {
  const std::size_t count = candidates.front().fits.size();
  std::vector<double> fractions(candidates.size());
  std::vector<double> criteria(candidates.size());
  for (std::size_t participant = 0; participant < count; ++participant) {
    std::ranges::transform(candidates, criteria.begin(), [&](const RecoveryCandidate& candidate) {
      return (candidate.fits[participant].*criterion)();
    });
    if (const std::optional<std::size_t> winner = find_winning_model(criteria)) ++fractions[*winner];
  }
  for (double& fraction : fractions) fraction /= double(count);
  return fractions;
}

void add_confusion(const RecoveryGroupSpec& group, std::span<const RecoveryCandidate> candidates,
                   RecoveryResult& result) {
  const std::vector<double> by_bic = compute_win_fractions(candidates, &SessionFit::compute_bic);
  const std::vector<double> by_aic = compute_win_fractions(candidates, &SessionFit::compute_aic);
  for (std::size_t model = 0; model < candidates.size(); ++model) {
    const RecoveryCandidate& fitted = candidates[model];
    result.confusion.push_back(
        {group.name, fitted.spec->name, fitted.fits.size(), by_bic[model], by_aic[model]});
  }
}

}  // namespace

std::span<const io::RowField<RecoveryEstimateRow>> RecoveryEstimateRow::list_fields() {
  using Row = RecoveryEstimateRow;
  static const io::RowField<Row> fields[]{{"participant_id", &Row::participant_id, true},
                                          {"group", &Row::group},
                                          {"model", &Row::model},
                                          {"parameter", &Row::parameter},
                                          {"true", &Row::true_value},
                                          {"estimate", &Row::estimate},
                                          {"ci_low", &Row::ci_low, true},
                                          {"ci_high", &Row::ci_high, true}};
  return fields;
}

std::span<const io::RowField<ParameterRecoveryRow>> ParameterRecoveryRow::list_fields() {
  using Row = ParameterRecoveryRow;
  static const io::RowField<Row> fields[]{{"group", &Row::group},
                                          {"model", &Row::model},
                                          {"parameter", &Row::parameter},
                                          {"n", &Row::n, true},
                                          {"r", &Row::r},
                                          {"rho", &Row::rho, true},
                                          {"bias", &Row::bias, true},
                                          {"rmse", &Row::rmse, true},
                                          {"coverage", &Row::coverage, true}};
  return fields;
}

std::span<const io::RowField<RecoveryFitRow>> RecoveryFitRow::list_fields() {
  using Row = RecoveryFitRow;
  static const io::RowField<Row> fields[]{{"participant_id", &Row::participant_id},
                                          {"group", &Row::group},
                                          {"model", &Row::model},
                                          {"nll", &Row::nll},
                                          {"aic", &Row::aic},
                                          {"bic", &Row::bic}};
  return fields;
}

std::span<const io::RowField<ModelConfusionRow>> ModelConfusionRow::list_fields() {
  using Row = ModelConfusionRow;
  static const io::RowField<Row> fields[]{{"group", &Row::group},
                                          {"model", &Row::model},
                                          {"n", &Row::n, true},
                                          {"best_bic", &Row::best_bic},
                                          {"best_aic", &Row::best_aic, true}};
  return fields;
}

void measure_recovery(const RecoveryGroupSpec& group, std::span<const RecoveryCandidate> candidates,
                      RecoveryResult& result) {
  for (const RecoveryCandidate& candidate : candidates) add_recovery(group, candidate, result);
  add_confusion(group, candidates, result);
}

}  // namespace deltabold::analysis
