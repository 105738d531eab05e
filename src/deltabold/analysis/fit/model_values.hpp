#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "deltabold/analysis/fit/model_fit.hpp"
#include "deltabold/expr/evaluate.hpp"

namespace deltabold::analysis {

using NamedValues = std::vector<std::pair<std::string, std::vector<double>>>;

/// The values that the models provide to later analyses.
struct ModelValues {
  /// For each subject, "model.signal" with a value per trial.
  std::vector<NamedValues> signals;
  /// "model.parameter" with a value per subject, as the regressors use it (see `use`).
  NamedValues parameters;
  /// Individual estimates and behaviour summaries with a value per subject, as statistics use them.
  NamedValues measures;
  /// Whether some values are placeholders, because nothing has been fitted.
  bool has_placeholders = false;
  /// The median over participants of each modulator's s.d., by "design.regressor". Empty until the models are
  /// fitted.
  std::map<std::string, double> modulator_sds;
  /// The signals and parameters from individual estimates. Null unless a model has `use: group_mean`.
  std::shared_ptr<const ModelValues> individual;
};

/// Makes the scope with a row per trial of a subject. Called from any thread.
using TrialScopeFactory = std::function<expr::Scope(std::size_t subject)>;

/// Makes the scope with a row per subject, with the names of `measures`, which must outlive it.
using MeasureScopeFactory = std::function<expr::Scope(const NamedValues& measures)>;

/// Values in the interior of the bounds for the free parameters, which differ slightly between subjects.
ParameterValues make_placeholder_parameters(const ModelSpec& spec);

/// Appends each model's signals, parameters and measures to `values`, whose `signals` must have an element
/// per subject. Throws an InputError at the trial of an infinite signal, unless `values.has_placeholders`.
void append_model_values(std::span<const FittedModel> models, const TrialScopeFactory& make_trial_scope,
                         ModelValues& values);

}  // namespace deltabold::analysis
