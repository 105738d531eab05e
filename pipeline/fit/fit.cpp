#include "pipeline/fit/fit.hpp"

#include <algorithm>

#include "pipeline/config/model_declaration.hpp"
#include "pipeline/fit/behaviour.hpp"
#include "pipeline/fit/comparison.hpp"
#include "pipeline/fit/measures_scope.hpp"
#include "pipeline/fit/parameter_table.hpp"
#include "pipeline/fit/responses.hpp"
#include "pipeline/fit/statistics.hpp"
#include "pipeline/fit/stored_latents.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::FittedModel;

ModelValues collect_model_values(const Study& study, const std::vector<FittedModel>& models,
                                 bool has_placeholders) {
  ModelValues values{.signals = std::vector<NamedValues>(study.subjects.size()),
                     .measures = summarise_observed_behaviour(study),
                     .has_placeholders = has_placeholders};
  analysis::append_model_values(models, make_trial_scope_factory(study), values);
  return values;
}

}  // namespace

ModelValues check_models(const Study& study) {
  const std::vector<ModelSetup> setups = prepare_models(study);
  std::vector<FittedModel> models;
  models.reserve(setups.size());
  for (const ModelSetup& setup : setups)
    models.push_back({&setup, analysis::make_placeholder_parameters(setup)});
  const auto is_fitted = [](const ModelSetup& setup) { return !setup.list_free_names().empty(); };
  ModelValues values = collect_model_values(study, models, std::ranges::any_of(setups, is_fitted));
  check_statistics(study, values);
  return values;
}

ModelValues run_fit_stage(const Study& study, Outputs& outputs) {
  const std::vector<ModelSetup> setups = prepare_models(study);
  std::vector<FittedModel> models;
  models.reserve(setups.size());
  for (const ModelSetup& setup : setups) models.push_back(run_model_step(study, setup, outputs));
  ModelValues values = collect_model_values(study, models, false);
  if (!models.empty()) write_comparison(study, setups, models, outputs);
  compare_stored_latents(study, values, outputs);
  write_behaviour(study, setups, models, outputs);
  write_statistics(study, values, models, outputs);
  return values;
}

}  // namespace deltabold::pipeline
