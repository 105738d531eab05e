#include "pipeline/config/rules_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/fit/model_fit.hpp"
#include "deltabold/learning/rules.hpp"
#include "pipeline/config/model_declaration.hpp"

namespace deltabold::pipeline {
namespace {

using expr::Expression;
using learning::Response;
using learning::Surface;
using Kind = learning::Input::Kind;

struct InputRules : Section {
  Kind kind = Kind::number;
  std::optional<double> fallback;
  bool may_be_missing = false;
  std::string about;

  void declare_keys(Keys& keys) override {
    keys.add_enum_key("kind", kind,
                      {{"label", Kind::label},
                       {"number", Kind::number},
                       {"outcome", Kind::outcome},
                       {"foregone", Kind::foregone}},
                      "label, number, outcome or foregone.")
        .set_required();
    keys("default", fallback, "Its value if the data lack it.");
    keys("may_be_missing", may_be_missing, "Whether it may be `n/a` on an answered trial.");
    keys("about", about, "What it means.");
  }
};

struct ParameterRules : Section {
  std::vector<double> bounds;
  std::string prior = "flat";
  std::optional<double> fixed;
  std::optional<double> fine;
  bool whole = false;
  int outcome_power = 0;
  bool flag_bounds = true;
  std::string about;

  void declare_keys(Keys& keys) override {
    keys("bounds", bounds, "[low, high].").set_required();
    keys("prior", prior, "For the method map.");
    keys("fixed", fixed, "Its value unless the study gives another or frees it.");
    keys("flag_bounds", flag_bounds, "Whether an estimate on a bound is flagged.");
    keys("fine", fine, "Searches go by ratio above this magnitude; 0 for even steps.").set_range(0, 1e9);
    keys("whole", whole, "Whether it takes only whole numbers.");
    keys("outcome_power", outcome_power,
         "The power of the outcomes' unit that it has: 1 for a value, -1 for an inverse temperature.")
        .set_range(-2, 2);
    keys("about", about, "What it means.");
  }
};

struct StateRules : Section {
  std::vector<std::string> by;
  Expression initial;

  void declare_keys(Keys& keys) override {
    keys("by", by, "A name for each index.");
    keys("initial", initial, "The value before any learning.").set_required();
  }
};

struct ChoiceRules : Section {
  learning::Rules::Choice rule;

  void declare_keys(Keys& keys) override {
    keys("softmax", rule.softmax, "The log odds of each `option`, up to a constant.");
    keys("weight", rule.weight, "What the probability of each `option` is in proportion to.");
    keys("logit", rule.logit, "The log odds of the first of two options, or of go.");
    keys("lapse", rule.lapse, "The fraction of random responses.");
    keys("mean", rule.mean, "The predicted response time.");
    keys("sd", rule.sd, "Its s.d.");
  }

  void check_constraints() const override {
    const int forms =
        int(has_key("softmax")) + int(has_key("weight")) + int(has_key("logit")) + int(has_key("mean"));
    if (forms == 1 && has_key("mean") == has_key("sd") && !(has_key("mean") && has_key("lapse"))) return;
    throw InputError(
        "invalid_config", get_location(), "choice must contain exactly one choice rule",
        "give softmax, weight or logit, with or without lapse; or mean and sd for a response time");
  }
};

struct RulesFile : Section {
  std::string about;
  std::string response = "choice";
  Surface surface = Surface::rough;
  Named<std::variant<std::string, InputRules>> inputs;
  Named<ParameterRules> parameters;
  Named<std::variant<Expression, StateRules>> state;
  ChoiceRules choice;
  Named<Expression> signals;
  Named<Expression> updates;

  void declare_keys(Keys& keys) override {
    keys("about", about, "One line on the model.");
    keys("response", response, "The input that the model predicts.").set_choices({"choice", "go", "rt_ms"});
    keys.add_enum_key("surface", surface, {{"rough", Surface::rough}, {"smooth", Surface::smooth}},
                      "A smooth likelihood gets fewer searches.");
    keys("inputs", inputs, "What the model reads on each trial.");
    keys("parameters", parameters, "Each with its bounds.");
    keys("state", state, "What the model remembers.");
    keys("choice", choice, "The choice rule, such as {softmax: 'beta * Q[option]'}.").set_required();
    keys("signals", signals, "Evaluated in order after the response, and exported.");
    keys("updates", updates, "New values of state, in order.");
  }

  void check_constraints() const override {
    constexpr std::size_t max_parameter_count = 20;
    if (parameters.size() > max_parameter_count) {
      throw InputError("limit_exceeded", get_location("parameters"),
                       fmt::format("the model has more than {} parameters", max_parameter_count),
                       "write constant parameters as numbers");
    }
    if ((response == "rt_ms") != choice.has_key("mean")) {
      throw InputError("invalid_config", get_location("choice"),
                       fmt::format("the choice rule does not predict \"{}\"", response),
                       "use mean and sd with response: rt_ms, and only there");
    }
  }

  Response get_response_kind() const {
    if (response != "choice") return response == "go" ? Response::go : Response::time;
    return choice.has_key("logit") ? Response::two_options : Response::any_options;
  }
};

learning::Input make_input(const Entry<std::variant<std::string, InputRules>>& entry) {
  InputRules rules;
  if (const auto* kind = std::get_if<std::string>(&entry.value)) {
    Node short_form{Node::Kind::map};
    short_form.set_child("kind", {.kind = Node::Kind::scalar, .text = *kind, .location = entry.location});
    rules.read_keys(short_form);
  } else {
    rules = std::get<InputRules>(entry.value);
  }
  return {entry.name, rules.kind, rules.about, rules.fallback, rules.may_be_missing};
}

learning::Parameter make_parameter(const Entry<ParameterRules>& entry) {
  const ParameterRules& rules = entry.value;
  if (analysis::is_fit_measure(entry.name)) {
    throw InputError("ambiguous_name", entry.location,
                     fmt::format("\"{}\" is a column of parameters.tsv", entry.name), "choose another name");
  }
  learning::Parameter parameter{.name = entry.name, .description = rules.about, .fixed = rules.fixed};
  set_bounds(parameter, rules.bounds, rules.whole, rules.get_location("bounds"));
  set_prior(parameter, rules.prior, rules.get_location("prior"));
  parameter.outcome_power = rules.outcome_power;
  if (!rules.flag_bounds) parameter = learning::allow_bounds(parameter);
  if (rules.whole && rules.outcome_power != 0)
    throw InputError("invalid_config", rules.get_location("outcome_power"),
                     "a whole-number parameter cannot be rescaled", "remove outcome_power or whole");
  if (rules.fixed) check_value(parameter, *rules.fixed, rules.get_location("fixed"));
  // Rates and temperatures often matter most in the lowest hundredth of their range.
  parameter.fine = rules.fine.value_or((parameter.high - parameter.low) / (parameter.low < 0 ? 20 : 100));
  return parameter;
}

learning::Rules make_rules(const RulesFile& file) {
  learning::Rules rules{
      .declaration = {.summary = file.about, .response = file.get_response_kind(), .surface = file.surface},
      .choice = file.choice.rule};
  ErrorCollector errors;
  for (const auto& input : file.inputs) {
    rules.locations[input.name] = input.location;
    errors.try_action([&] { rules.declaration.inputs.push_back(make_input(input)); });
  }
  double combinations = 1;
  for (const auto& entry : file.parameters) {
    rules.locations[entry.name] = entry.location;
    errors.try_action([&] {
      const auto& parameter = rules.declaration.parameters.emplace_back(make_parameter(entry));
      combinations *= std::max(1.0, double(parameter.levels.size()));
    });
  }
  if (combinations > 100) {
    errors.add_error({"limit_exceeded", file.get_location("parameters"),
                      "the whole-number parameters have over 100 combinations", "narrow their bounds"});
  }
  for (const auto& state : file.state) {
    const auto* table = std::get_if<StateRules>(&state.value);
    rules.state.push_back(table == nullptr
                              ? learning::Rules::State{state.name, {}, std::get<Expression>(state.value)}
                              : learning::Rules::State{state.name, table->by, table->initial});
  }
  for (const auto& signal : file.signals) rules.signals.push_back({signal.name, signal.value});
  for (const auto& update : file.updates) {
    errors.try_action([&] {
      rules.updates.push_back({Expression(update.name, update.location), update.value});
    });
  }
  errors.throw_errors();
  return rules;
}

}  // namespace

learning::Model read_rules(const std::filesystem::path& file) {
  RulesFile contents;
  contents.read_keys(read_yaml(file));
  learning::Model model = learning::make_model(make_rules(contents));
  model.name = file.filename().string();
  return model;
}

}  // namespace deltabold::pipeline
