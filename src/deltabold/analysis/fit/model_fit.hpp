#pragma once

#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/flags.hpp"
#include "deltabold/analysis/fit/population.hpp"

namespace deltabold::analysis {

/// The columns of parameters.tsv that follow the parameters: a subject's goodness of fit.
struct FitMeasuresRow {
  double nll = not_available;
  double bic = not_available;
  double aic = not_available;
  double pseudo_r2 = not_available;
  std::size_t n_trials = 0;
  double nll_ml = not_available;
  double n_parameters = not_available;

  static std::span<const io::RowField<FitMeasuresRow>> list_fields();
};

/// The last columns of parameters.tsv: the diagnostics of a subject's optimisation.
struct FitDiagnosticsRow {
  double sensitivity = not_available;
  int searches = 0;
  int searches_at_best = 0;
  /// Separated by spaces, or "none".
  std::string flags;

  static std::span<const io::RowField<FitDiagnosticsRow>> list_fields();
};

/// A row of intervals.tsv.
struct ParameterIntervalRow {
  /// An index into the subjects. It is no column: the writer prepends the subject's identifiers.
  std::size_t subject = 0;
  std::string parameter;
  double estimate = not_available;
  double ci_low = not_available;
  double ci_high = not_available;

  static std::span<const io::RowField<ParameterIntervalRow>> list_fields();
};

/// Whether parameters.tsv has a column of this name for something other than a parameter.
bool is_fit_measure(const std::string& name);

/// The first four members have an element per subject.
struct ModelFitResult {
  ParameterValues values;
  ParameterValues ml_values;
  std::vector<FitMeasuresRow> measures;
  std::vector<FitDiagnosticsRow> diagnostics;
  std::vector<ParameterIntervalRow> intervals;
  PopulationResult population;
};

/// Fits the model to all subjects, and summarises the estimates.
ModelFitResult fit_model(const ModelSpec& spec, std::span<const SubjectId> subjects, Diagnostics& diagnostics,
                         const FitProgressFactory& start_progress = {});

/// The part of a fit that later analyses read. Each vector has an element per subject.
struct FittedModel {
  const ModelSpec* spec = nullptr;
  ParameterValues values;
  /// Both are empty if `values` are placeholders.
  std::vector<FitMeasuresRow> measures;
  std::vector<std::vector<FitFlag>> flags;

  std::vector<double> get_measures(double FitMeasuresRow::*member) const;
  /// Sets `estimates` to NaN for each subject in whom `parameter` has no effect on the likelihood.
  void clear_ineffective_estimates(const std::string& parameter, std::vector<double>& estimates) const;
};

/// The value of one parameter for each subject.
std::vector<double> extract_parameter(const ParameterValues& values, std::size_t parameter);

}  // namespace deltabold::analysis
