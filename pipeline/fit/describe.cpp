#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/learning/catalogue.hpp"
#include "pipeline/config/rules_file.hpp"
#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {
namespace {

using learning::Model;
using learning::Response;
using Rows = std::vector<std::vector<std::string>>;

/// Markdown whose columns also line up on a terminal. Empty if there is only a header.
std::string format_table(Rows rows) {
  if (rows.size() < 2) return "";
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::vector<std::string> rule;
  rule.reserve(widths.size());
  for (const std::size_t width : widths) rule.emplace_back(std::max<std::size_t>(width, 3), '-');
  rows.insert(rows.begin() + 1, rule);
  std::string text = "\n";
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      text += fmt::format("| {:<{}} ", row[column], std::max<std::size_t>(widths[column], 1));
    text += "|\n";
  }
  return text;
}

Rows make_input_rows(const Model& model) {
  Rows rows{{"Input", "Needed", "Meaning"}};
  if (model.response == Response::two_options)
    rows.push_back({"choice", "yes", "Which of the two options was chosen"});
  if (model.response == Response::go) rows.push_back({"go", "yes", "1 pressed, 0 withheld"});
  if (model.response == Response::time) rows.push_back({"rt_ms", "yes", "The response time, in ms"});
  if (model.response == Response::any_options) {
    rows.push_back(
        {"choice or chosen", "yes", "The chosen option's position among those on offer, or its label"});
    rows.push_back({"option1, option2, ...", "no",
                    "The labels on offer; without them, those that are chosen in the same blocks"});
  }
  for (const learning::Input& input : model.inputs) {
    rows.push_back({input.name,
                    input.fallback         ? "no"
                    : input.may_be_missing ? "yes; may be n/a"
                                           : "yes",
                    input.description});
  }
  return rows;
}

std::string describe_unit(const learning::Parameter& parameter) {
  if (parameter.outcome_power == 0) return "";
  if (std::abs(parameter.outcome_power) > 1)
    return fmt::format(" (outcome unit ^ {})", parameter.outcome_power);
  return parameter.outcome_power > 0 ? " (in outcome units)" : " (per outcome unit)";
}

Rows make_parameter_rows(const Model& model) {
  Rows rows{{"Parameter", "Bounds", "Prior", "Fixed at", "Meaning"}};
  for (const learning::Parameter& parameter : model.parameters) {
    rows.push_back(
        {parameter.name,
         fmt::format("{} to {}{}", parameter.low, parameter.high, parameter.levels.empty() ? "" : ", whole"),
         parameter.prior.to_string(), parameter.fixed ? format_number(*parameter.fixed) : "",
         parameter.description + describe_unit(parameter)});
  }
  return rows;
}

std::string describe_model(const Model& model) {
  Rows settings{{"Setting", "Values, the default first", "Meaning"}};
  for (const learning::Setting& setting : model.settings) {
    settings.push_back(
        {setting.name,
         setting.choices.empty() ? setting.fallback + ", or any number" : join_strings(setting.choices),
         setting.description});
  }
  Rows signals{{"Signal", "Meaning"}};
  for (const learning::Signal& signal : model.signals) signals.push_back({signal.name, signal.description});
  signals.push_back({"loglik", "The trial's log-likelihood"});
  const std::string about =
      model.source.empty() ? model.summary : fmt::format("{}. After {}.", model.summary, model.source);
  return fmt::format("## {}\n\n{}\n", model.name, about) + format_table(make_input_rows(model)) +
         format_table(make_parameter_rows(model)) + format_table(settings) + format_table(signals);
}

}  // namespace

std::string describe_models(const std::string& name) {
  if (name.ends_with(".yaml") || name.ends_with(".yml")) return describe_model(read_rules(name));
  if (!name.empty() && name != "all") return describe_model(learning::make_built_in_model(name));
  Rows rows{{"Model", "Summary"}};
  for (const std::string& each : learning::list_built_in_names())
    rows.push_back({each, learning::make_built_in_model(each).summary});
  if (name.empty()) return format_table(rows).substr(1);
  std::string page =
      "# Built-in models\n\nThis page is the output of `deltabold models all`. A value signal is the value "
      "before the trial's outcome, so it\nshould modulate the cue or the choice. A prediction error should "
      "modulate the outcome. "
      "[fitting.md](fitting.md) says how to fit\na model, and [own-models.md](own-models.md) how to write "
      "one. Bounds and priors are given for outcomes of magnitude 1;\nthose of a parameter in or per outcome "
      "units [follow the outcomes' scale](fitting.md#the-scale-of-the-outcomes).\n" +
      format_table(rows);
  for (const std::string& each : learning::list_built_in_names())
    page += "\n" + describe_model(learning::make_built_in_model(each));
  return page;
}

}  // namespace deltabold::pipeline
