#include "deltabold/analysis/fit/simulated_columns.hpp"

#include <cmath>
#include <optional>
#include <utility>

namespace deltabold::analysis {

using learning::Trial;

expr::Scope extend_scope(const expr::Scope& scope, const TrialColumns& columns) {
  return scope.add_names({}, [&columns](const std::string& name) {
    const auto match = columns.find(name);
    return match == columns.end() ? std::nullopt : std::optional(match->second);
  });
}

SimulatedColumns::SimulatedColumns(const ModelSpec& spec, const InputSourceLister& list_input_sources,
                                   const std::vector<TrialColumns>& observed) {
  const learning::Model& model = spec.model;
  const auto infer_input_coding = [&](const std::string& input, const Reader& read) {
    for (const char* prefix : {"", "trials."}) infer_coding(prefix + input, read, spec.trials, observed);
    const std::vector<std::string> sources = list_input_sources(input);
    if (sources.size() != 1) return;
    for (const char* prefix : {"", "events."})
      infer_coding(prefix + sources.front(), read, spec.trials, observed);
  };
  infer_input_coding(model.get_response_name(), [](const Trial& trial) { return trial.response; });
  if (model.get_response_name() == "choice") {
    // Without option columns, `choice` holds a label too.
    for (const char* input : {"chosen", "choice"})
      infer_input_coding(input, [](const Trial& trial) { return trial.get_chosen_option(); });
  }
  for (std::size_t index = 0; index < model.inputs.size(); ++index) {
    if (!model.inputs[index].follows_response()) continue;
    infer_input_coding(model.inputs[index].name, [index](const Trial& trial) { return trial.inputs[index]; });
  }
}

void SimulatedColumns::infer_coding(const std::string& name, const Reader& read, const ModelTrials& trials,
                                    const std::vector<TrialColumns>& observed) {
  // A table of codes cannot cover the new values that a continuous response takes.
  constexpr std::size_t max_code_count = 100;
  Coding coding{read};
  bool is_same_number = true;
  for (std::size_t subject = 0; subject < observed.size(); ++subject) {
    const auto column = observed[subject].find(name);
    if (column == observed[subject].end()) return;
    for (std::size_t index = 0; index < column->second.size(); ++index) {
      const Trial& trial = trials.by_subject[subject][index];
      if (trial.is_missed() || std::isnan(read(trial))) continue;
      const expr::Value& value = column->second[index];
      if (!(coding.values.try_emplace(read(trial), value).first->second == value)) return;
      is_same_number = is_same_number && value.number == read(trial);
    }
  }
  if (is_same_number) coding.values.clear();
  if (coding.values.size() <= max_code_count) codings_.emplace(name, std::move(coding));
}

void SimulatedColumns::replace_columns(const learning::Trials& simulated, TrialColumns& columns) const {
  for (const auto& [name, coding] : codings_) {
    expr::Column& column = columns.at(name);
    for (std::size_t index = 0; index < simulated.size(); ++index) {
      const double number = simulated[index].is_missed() ? not_available : coding.read(simulated[index]);
      if (std::isnan(number)) continue;
      const auto known = coding.values.find(number);
      // An option that no participant chose has no known label, but must differ from the known ones.
      const expr::Value otherwise =
          coding.values.empty() ? expr::Value{number} : expr::Value{not_available, "unseen"};
      column[index] = known == coding.values.end() ? otherwise : known->second;
    }
  }
}

}  // namespace deltabold::analysis
