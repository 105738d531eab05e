#include "deltabold/analysis/fit/model_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "deltabold/core/parallel.hpp"
#include "deltabold/learning/run.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

/// The columns of parameters.tsv that statistics may use besides the parameters.
constexpr std::array fit_measures{&FitMeasuresRow::nll, &FitMeasuresRow::bic, &FitMeasuresRow::aic,
                                  &FitMeasuresRow::pseudo_r2};

void add_signals(const ModelSpec& spec, const ParameterValues& used,
                 const TrialScopeFactory& make_trial_scope, ModelValues& values) {
  const std::vector<std::string> names = spec.model.list_signal_names();
  run_parallel_loop(used.size(), [&](std::size_t subject) {
    learning::Signals signals =
        learning::compute_signals(spec.model, used[subject], spec.trials.by_subject[subject]);
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto infinite =
          std::ranges::find_if(signals[index], [](double value) { return std::isinf(value); });
      if (infinite != signals[index].end() && !values.has_placeholders) {
        throw InputError("invalid_value",
                         make_trial_scope(subject).get_location(infinite - signals[index].begin()),
                         fmt::format("{}.{} is infinite on this trial", spec.name, names[index]),
                         "check the model's parameter values, bounds and rules");
      }
      values.signals[subject].emplace_back(spec.name + "." + names[index], std::move(signals[index]));
    }
  });
}

void add_model(const FittedModel& fitted, bool uses_group_mean, const TrialScopeFactory& make_trial_scope,
               ModelValues& values) {
  const ModelSpec& spec = *fitted.spec;
  ParameterValues used = fitted.values;
  for (std::size_t index = 0; index < spec.model.parameters.size(); ++index) {
    const std::string name = spec.name + "." + spec.model.parameters[index].name;
    std::vector<double> individual = extract_parameter(fitted.values, index);
    const bool differs = std::ranges::min(individual) < std::ranges::max(individual);
    fitted.clear_ineffective_estimates(spec.model.parameters[index].name, individual);
    if (uses_group_mean && differs) {
      const double mean = stats::summarise_values(individual).mean;
      for (std::vector<double>& subject_values : used) subject_values[index] = mean;
    }
    values.measures.emplace_back(name, individual);
    values.parameters.emplace_back(name, extract_parameter(used, index));
  }
  Random random(0, "stand-in measures");
  for (const auto measure : fit_measures) {
    std::vector<double> column(used.size());
    std::ranges::generate(column, [&] { return random.draw_uniform(); });
    values.measures.emplace_back(spec.name + "." + io::find_field(measure).name,
                                 fitted.measures.empty() ? column : fitted.get_measures(measure));
  }
  add_signals(spec, used, make_trial_scope, values);
}

}  // namespace

ParameterValues make_placeholder_parameters(const ModelSpec& spec) {
  ParameterValues values = spec.given;
  Random random(0, "stand-ins");
  for (std::vector<double>& subject_values : values) {
    for (std::size_t index = 0; index < subject_values.size(); ++index) {
      const learning::Parameter& parameter = spec.model.parameters[index];
      if (spec.is_free(index))
        subject_values[index] = std::lerp(parameter.low, parameter.high, random.draw_uniform(0.3, 0.4));
    }
  }
  return values;
}

void append_model_values(std::span<const FittedModel> models, const TrialScopeFactory& make_trial_scope,
                         ModelValues& values) {
  if (std::ranges::any_of(models, [](const FittedModel& model) { return model.spec->uses_group_mean; })) {
    ModelValues individual = values;
    for (const FittedModel& model : models) add_model(model, false, make_trial_scope, individual);
    values.individual = std::make_shared<const ModelValues>(std::move(individual));
  }
  for (const FittedModel& model : models)
    add_model(model, model.spec->uses_group_mean, make_trial_scope, values);
}

}  // namespace deltabold::analysis
