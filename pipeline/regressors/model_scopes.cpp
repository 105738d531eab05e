#include "pipeline/regressors/model_scopes.hpp"

#include <algorithm>
#include <array>

#include "pipeline/load/trials.hpp"
#include "pipeline/regressors/layout.hpp"

namespace deltabold::pipeline {

expr::Scope make_signal_scope(const Study& study, const ModelValues& values, std::size_t subject) {
  const Trials& trials = study.subjects[subject].trials;
  const expr::Scope with_parameters =
      add_model_values(study.config, make_event_scope(study, study.subjects[subject]), values.parameters,
                       [&trials, subject](const auto& by_subject) {
                         return expr::Column(trials.row_trials.size(), {by_subject[subject]});
                       });
  return add_model_values(
      study.config, with_parameters, values.signals[subject],
      [&trials](const auto& by_trial) { return broadcast_to_rows(expr::to_column(by_trial), trials); });
}

ModelValues make_placeholder_values(const Study& study) {
  ModelValues values{.signals = std::vector<NamedValues>(study.subjects.size()), .has_placeholders = true};
  const auto add_expression = [&](const expr::Expression& expression) {
    for (const std::string& name : list_model_names(expression, study.config))
      values.parameters.emplace_back(name, std::vector<double>(study.subjects.size(), 0.5));
  };
  for (const DesignLayout& design : make_design_layouts(study.config)) {
    for (const EventLayout& event : design.events) {
      for (const EventPart& part : event.parts)
        std::ranges::for_each(std::array{part.onset, part.duration, part.where}, add_expression);
      for (const ModulatorLayout& modulator : event.modulators)
        std::ranges::for_each(modulator.values, add_expression);
    }
  }
  return values;
}

}  // namespace deltabold::pipeline
