#include "deltabold/analysis/fit/model_fit.hpp"

#include <algorithm>
#include <numeric>

#include "deltabold/core/text.hpp"

namespace deltabold::analysis {
namespace {

FitMeasuresRow make_measures_row(const learning::Model& model, const learning::SessionFit& fit) {
  const bool is_scored = !fit.scored.empty();
  const bool has_options = model.response != learning::Response::time;
  return {.nll = fit.nll,
          .bic = is_scored ? fit.compute_bic() : 0.0,
          .aic = fit.compute_aic(),
          .pseudo_r2 = has_options && is_scored ? 1 - fit.nll / fit.nll_chance : not_available,
          .n_trials = fit.scored.size(),
          .nll_ml = fit.nll_ml,
          .n_parameters = fit.free_parameters};
}

}  // namespace

std::span<const io::RowField<FitMeasuresRow>> FitMeasuresRow::list_fields() {
  using Row = FitMeasuresRow;
  static const io::RowField<Row> fields[]{{"nll", &Row::nll},
                                          {"bic", &Row::bic},
                                          {"aic", &Row::aic},
                                          {"pseudo_r2", &Row::pseudo_r2},
                                          {"n_trials", &Row::n_trials},
                                          {"nll_ml", &Row::nll_ml},
                                          {"n_parameters", &Row::n_parameters}};
  return fields;
}

std::span<const io::RowField<FitDiagnosticsRow>> FitDiagnosticsRow::list_fields() {
  using Row = FitDiagnosticsRow;
  static const io::RowField<Row> fields[]{{"sensitivity", &Row::sensitivity},
                                          {"searches", &Row::searches},
                                          {"searches_at_best", &Row::searches_at_best},
                                          {"flags", &Row::flags}};
  return fields;
}

std::span<const io::RowField<ParameterIntervalRow>> ParameterIntervalRow::list_fields() {
  using Row = ParameterIntervalRow;
  static const io::RowField<Row> fields[]{{"parameter", &Row::parameter},
                                          {"estimate", &Row::estimate},
                                          {"ci_low", &Row::ci_low},
                                          {"ci_high", &Row::ci_high}};
  return fields;
}

bool is_fit_measure(const std::string& name) {
  const auto has_name = [&](const auto& field) { return field.name == name; };
  return name == "participant_id" || name == "session" ||
         std::ranges::any_of(FitMeasuresRow::list_fields(), has_name) ||
         std::ranges::any_of(FitDiagnosticsRow::list_fields(), has_name);
}

ModelFitResult fit_model(const ModelSpec& spec, std::span<const SubjectId> subjects, Diagnostics& diagnostics,
                         const FitProgressFactory& start_progress) {
  std::vector<std::size_t> indices(subjects.size());
  std::iota(indices.begin(), indices.end(), 0);
  const SubjectFits fits = fit_subjects(spec, subjects, indices, true, start_progress);
  ModelFitResult result;
  for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
    const learning::SessionFit& fit = fits.fits[subject];
    result.values.push_back(fit.get_values());
    result.ml_values.push_back(fit.ml_values);
    result.measures.push_back(make_measures_row(spec.model, fit));
    result.diagnostics.push_back({fit.sensitivity, fit.searches, fit.searches_at_best,
                                  fit.flags.empty() ? "none" : join_strings(fit.flags, " ")});
    for (std::size_t index = 0; index < fit.parameters.size(); ++index) {
      const learning::Estimate& estimate = fit.parameters[index];
      if (estimate.is_free)
        result.intervals.push_back(
            {subject, spec.model.parameters[index].name, estimate.value, estimate.low, estimate.high});
    }
  }
  result.population = summarise_population(spec, subjects, fits, diagnostics, start_progress);
  return result;
}

std::vector<double> FittedModel::get_measures(double FitMeasuresRow::*member) const {
  std::vector<double> column;
  column.reserve(measures.size());
  for (const FitMeasuresRow& row : measures) column.push_back(row.*member);
  return column;
}

void FittedModel::clear_ineffective_estimates(const std::string& parameter,
                                              std::vector<double>& estimates) const {
  for (std::size_t subject = 0; subject < flags.size(); ++subject) {
    for (const FitFlag& flag : flags[subject]) {
      if (flag.kind == "no_effect" && flag.name == parameter) estimates[subject] = not_available;
    }
  }
}

std::vector<double> extract_parameter(const ParameterValues& values, std::size_t parameter) {
  std::vector<double> column;
  column.reserve(values.size());
  for (const std::vector<double>& subject_values : values) column.push_back(subject_values[parameter]);
  return column;
}

}  // namespace deltabold::analysis
