#include "pipeline/fit/measures_scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/load/participants.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {

expr::Scope add_model_values(const Config& config, const expr::Scope& scope, const NamedValues& values,
                             std::function<expr::Column(const std::vector<double>&)> to_rows) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const auto& entry : values) names.push_back(entry.first);
  return scope.add_names(
      std::move(names),
      [&values, &config, get_columns = scope.list_names,
       to_rows = std::move(to_rows)](const std::string& name) -> std::optional<expr::Column> {
        const auto match = std::ranges::find(values, name, &NamedValues::value_type::first);
        if (match == values.end()) return std::nullopt;
        if (std::ranges::count(get_columns(), name) == 0) return to_rows(match->second);
        throw InputError(
            "ambiguous_name", config.get_location(),
            fmt::format("\"{}\" is both a column of the data and a result of a model or of behaviour", name),
            "give the entry under models or behaviour another name");
      });
}

analysis::MeasureScopeFactory make_measure_scope_factory(const Study& study) {
  return [&study](const NamedValues& measures) {
    return add_model_values(study.config, make_participant_scope(study), measures,
                            [](const auto& by_subject) { return expr::to_column(by_subject); });
  };
}

analysis::TrialScopeFactory make_trial_scope_factory(const Study& study) {
  return [&study](std::size_t subject) { return make_trial_scope(study, study.subjects[subject]); };
}

expr::Scope make_measures_scope(const Study& study, const ModelValues& values) {
  return make_measure_scope_factory(study)(values.measures);
}

}  // namespace deltabold::pipeline
