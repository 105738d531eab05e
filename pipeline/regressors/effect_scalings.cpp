#include "pipeline/regressors/effect_scalings.hpp"

#include <algorithm>

#include "deltabold/analysis/design/modulator_scales.hpp"
#include "pipeline/regressors/designs.hpp"
#include "pipeline/regressors/events.hpp"
#include "pipeline/regressors/model_scopes.hpp"
#include "pipeline/regressors/nuisance.hpp"

namespace deltabold::pipeline {
namespace {

bool has_weight(const Effect& effect, const Regressor& regressor) {
  const auto is_weighted = [&](const expr::Term& term) {
    return term.weight != 0 && std::ranges::any_of(regressor.suffixes, [&](const std::string& suffix) {
             return term.name == regressor.name + suffix;
           });
  };
  return std::ranges::any_of(effect.rows,
                             [&](const auto& row) { return std::ranges::any_of(row, is_weighted); });
}

}  // namespace

std::vector<EffectScaling> list_alternative_scalings(const Study& study, const ModelValues& values,
                                                     const Effect& effect) {
  if (effect.is_external() || values.has_placeholders) return {};
  const std::vector<DesignLayout> layouts = make_design_layouts(study.config);
  const DesignLayout& layout = *std::ranges::find(layouts, effect.design, &DesignLayout::name);
  using analysis::SignalParameters;
  const auto get_values = [&values](SignalParameters parameters) -> const ModelValues& {
    return parameters == SignalParameters::individual ? *values.individual : values;
  };
  analysis::EffectScalingInputs inputs{.effect_name = effect.get_name(),
                                       .participant_count = study.subjects.size(),
                                       .selected_participants = study.list_selected_subjects(),
                                       .has_shared_parameters = bool(values.individual),
                                       .build_design = [&](std::size_t subject, SignalParameters parameters) {
                                         return build_design(study, get_values(parameters), subject, layout,
                                                             build_nuisances(study, study.subjects[subject]));
                                       }};
  for (const Regressor& regressor : layout.regressors) {
    if (!regressor.event || !regressor.modulator || !has_weight(effect, regressor)) continue;
    const std::size_t event_index = *regressor.event, modulator_index = *regressor.modulator;
    const EventLayout& event = layout.events[event_index];
    const std::vector<std::string>& powers = event.modulators[modulator_index].powers;
    inputs.modulators.push_back(
        {.name = regressor.name,
         .column = regressor.name + regressor.suffixes[0],
         .location = regressor.location,
         .power = int(std::ranges::find(powers, regressor.name) - powers.begin() + 1),
         .is_standardised = event.standardise == true,
         .load_signal = [&, event_index, modulator_index](std::size_t subject, SignalParameters parameters) {
           return find_occurrences(layout, study.subjects[subject],
                                   make_signal_scope(study, get_values(parameters), subject))
               .at(event_index)
               .values[modulator_index];
         }});
  }
  return analysis::compute_alternative_scalings(inputs, *study.options.diagnostics);
}

}  // namespace deltabold::pipeline
