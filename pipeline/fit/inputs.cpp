#include "pipeline/fit/inputs.hpp"

#include <fmt/core.h>

#include <set>

#include "deltabold/core/text.hpp"
#include "pipeline/fit/input_values.hpp"
#include "pipeline/fit/resets.hpp"
#include "pipeline/fit/responses.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

using learning::Input;
using learning::Trial;

/// Appends the input to every trial's.
void read_input(const Study& study, const learning::Model& model, const SourceLocation& location,
                const Input& input, ModelTrials& trials) {
  for (learning::Trials& subject_trials : trials.by_subject) {
    for (Trial& trial : subject_trials) trial.inputs.push_back(input.fallback.value_or(not_available));
  }
  learning::LabelSet& label_set = trials.label_sets.emplace_back();
  const std::optional<InputValues> input_values =
      input.fallback ? find_input(study, input.name) : require_input(study, input.name, model, location);
  if (!input_values) return;
  const InputValues& values = *input_values;
  if (input.fallback)
    trials.notes.push_back(fmt::format("{} is read from {}", input.name, values.expression.get_source()));
  std::optional<Labels> labels;
  if (input.kind == Input::Kind::label)
    label_set = make_label_set(input.name, {&values, 1}, labels.emplace(encode_labels({&values, 1})));

  visit_answered_trials(study, trials, [&](std::size_t subject, std::size_t index, Trial& trial) {
    double& number = trial.inputs.back() = not_available;
    if (input.may_be_missing && values.by_subject[subject][index].is_missing()) return;
    number = labels ? values.get_code(*labels, subject, index) : values.require_value(subject, index).number;
    if (number >= input.low && number <= input.high) return;
    const std::string expected =
        std::isnan(number) ? "a number" : fmt::format("a number from {} to {}", input.low, input.high);
    throw values.make_error(subject, index, fmt::format(", but {} needs {}", model.name, expected),
                            fmt::format("recode it under trials, as in {}: COLUMN == \"win\"", input.name));
  });
}

}  // namespace

ModelTrials read_model_trials(const Study& study, learning::Model& model, const ModelChoiceConfig& config,
                              const SourceLocation& location) {
  ModelTrials trials{.label_sets = std::vector<learning::LabelSet>(1)};
  for (const Subject& subject : study.subjects) trials.by_subject.emplace_back(subject.trials.size());
  ErrorCollector errors;
  for (const Input& input : model.inputs)
    errors.try_action([&] { read_input(study, model, location, input, trials); });
  errors.try_action([&] { mark_resets(study, config, trials); });
  errors.try_action([&] { read_responses(study, model, location, trials); });
  errors.throw_errors();
  if (model.response == learning::Response::two_options) require_fixed_options(study, model, trials);
  if (model.bind_labels) model.start = model.bind_labels(trials.label_sets, *study.options.diagnostics);
  return trials;
}

void check_input_names(const TrialsConfig& config, const std::vector<learning::Model>& models) {
  std::set<std::string> taken;
  for (const learning::Model& model : models) {
    taken.insert(model.get_response_name());
    if (model.get_response_name() == "choice")
      taken.insert({"chosen", get_option_name(1), get_option_name(2)});
    for (const Input& input : model.inputs) taken.insert(input.name);
  }
  for (std::size_t number = 2; taken.contains(get_option_name(number)) &&
                               find_entry(config.inputs, get_option_name(number + 1)) != nullptr;
       ++number) {
    taken.insert(get_option_name(number + 1));
  }
  ErrorCollector errors;
  for (const auto& input : config.inputs) {
    if (taken.contains(input.name)) continue;
    std::vector<std::string> valid(taken.begin(), taken.end());
    valid.insert(valid.end(), {"where", "starts", "missed", "options", "order_by", "tables"});
    errors.add_error({"unknown_name", input.location,
                      fmt::format("unknown key \"{}\": no configured model has that input", input.name),
                      suggest_name(input.name, valid)});
  }
  if (find_entry(config.inputs, "choice") != nullptr && find_entry(config.inputs, "chosen") != nullptr) {
    errors.add_error({"invalid_config", config.get_location("chosen"),
                      "choice and chosen both give the response", "keep one of them"});
  }
  if (std::set(config.options.begin(), config.options.end()).size() < config.options.size()) {
    errors.add_error(
        {"invalid_config", config.get_location("options"), "an option is listed twice", "list each once"});
  }
  errors.throw_errors();
}

}  // namespace deltabold::pipeline
