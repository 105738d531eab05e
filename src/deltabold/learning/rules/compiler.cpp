#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "deltabold/core/text.hpp"
#include "deltabold/learning/rules/compiled.hpp"

namespace deltabold::learning {
namespace {

using expr::Expression;
using expr::Op;

/// A name may be read in the phase that defines it and in later phases.
enum class Phase { start, choice, learning };

struct Name {
  std::size_t slot = 0;
  Phase phase = Phase::start;
  /// Known from the data alone, whatever the parameters.
  bool is_data = false;
  /// Set for state.
  std::optional<std::size_t> indices;
};

using Names = std::map<std::string, Name>;

/// Checks one expression and resolves its names.
class Resolver {
 public:
  Resolver(const Expression& expression, const Names& names, Phase phase, std::set<std::string>& used)
      : expression_(expression), names_(names), phase_(phase), used_(used) {}

  Formula resolve_node(const expr::Node& node, bool is_index = false) const {
    if (node.op >= Op::substr) {
      throw make_error(
          fmt::format("{}() is not available in rules, which see the inputs of one trial", node.text),
          "declare an input and compute it under the study's `trials`, or keep it as state");
    }
    Formula formula{.op = node.op, .number = node.number, .location = expression_.get_location()};
    if (node.op == Op::text) {
      // It equals no label until the labels are bound.
      formula.op = Op::number;
      formula.number = std::numeric_limits<double>::lowest();
      formula.text = node.text;
    }
    if (node.op == Op::name || node.op == Op::index) {
      const Name& name = find_name(node, is_index);
      formula.op = name.indices ? Op::index : Op::name;
      formula.slot = name.slot;
    }
    for (const expr::Node& argument : node.arguments) {
      formula.arguments.push_back(resolve_node(argument, is_index || node.op == Op::index));
    }
    return formula;
  }

 private:
  InputError make_error(const std::string& message, const std::string& remedy) const {
    return {"invalid_expression", expression_.get_location(), message, remedy};
  }

  InputError make_unknown_name_error(const std::string& name) const {
    if (name == "option") {
      return make_error(
          "\"option\" has no value here",
          "use it under softmax or weight, or in an update whose target holds it; otherwise use chosen");
    }
    std::vector<std::string> known;
    for (const auto& entry : names_) known.push_back(entry.first);
    return {"unknown_name", expression_.get_location(), fmt::format("unknown name \"{}\"", name),
            suggest_name(name, known)};
  }

  const Name& find_name(const expr::Node& node, bool is_index) const {
    const auto match = names_.find(node.text);
    if (match == names_.end()) throw make_unknown_name_error(node.text);
    const Name& name = match->second;
    used_.insert(node.text);
    if (name.phase > phase_) {
      throw phase_ == Phase::start
          ? make_error(fmt::format("an initial value cannot depend on \"{}\"", node.text),
                       "use numbers, parameters and the names under `by`")
          : make_error(fmt::format("\"{}\" is not known until after the response", node.text),
                       "predict from state, parameters and inputs that come before it");
    }
    if (node.arguments.size() != name.indices.value_or(0)) {
      throw make_error(fmt::format("\"{}\" takes {} indices, not {}", node.text, name.indices.value_or(0),
                                   node.arguments.size()),
                       "index state once for each name under its `by`, and nothing else");
    }
    if (is_index && !name.is_data) {
      throw make_error(
          fmt::format("\"{}\" cannot be an index, as it may depend on the parameters", node.text),
          "index by inputs, option, chosen or unchosen");
    }
    return name;
  }

  const Expression& expression_;
  const Names& names_;
  Phase phase_;
  std::set<std::string>& used_;
};

class Compiler {
 public:
  explicit Compiler(const Rules& rules) : rules_(rules), model_(rules.declaration) {}

  CompiledRules compile_rules() {
    result_.response = model_.response;
    declare_names();
    for (const Rules::State& state : rules_.state) errors_.try_action([&] { compile_state(state); });
    compile_choice();
    for (const Rules::Definition& signal : rules_.signals) {
      result_.signals.push_back(compile_formula(signal.value, names_, Phase::learning));
      declare_name(signal.name, signal.value.get_location(), {next_slot_++, Phase::learning});
    }
    for (const Rules::Update& update : rules_.updates) errors_.try_action([&] { compile_update(update); });
    errors_.throw_errors();
    for (const Parameter& parameter : model_.parameters) {
      if (used_.contains(parameter.name)) continue;
      errors_.add_error({"ineffective_parameter", rules_.locations.at(parameter.name),
                         fmt::format("the parameter \"{}\" is never used", parameter.name),
                         "use it, or remove it"});
    }
    errors_.throw_errors();
    result_.needs_probability = used_.contains("probability");
    result_.label_numbers.resize(1 + model_.inputs.size());
    check_text_literals(result_, model_.inputs);
    return result_;
  }

 private:
  void declare_name(const std::string& text, const SourceLocation& location, const Name& name) {
    if (text != "option" && text != "loglik" && names_.emplace(text, name).second) return;
    errors_.add_error({"ambiguous_name", location, fmt::format("the name \"{}\" is already taken", text),
                       "choose another"});
  }

  void declare_names() {
    names_[model_.get_response_name()] = {response_slot, Phase::learning, true};
    if (model_.response != Response::time) {
      names_["n_options"] = {option_count_slot, Phase::choice, true};
      names_["chosen"] = {chosen_slot, Phase::learning, true};
      names_["unchosen"] = {unchosen_slot, Phase::learning, true};
      names_["probability"] = {probability_slot, Phase::learning};
    }
    for (const Parameter& parameter : model_.parameters) {
      declare_name(parameter.name, rules_.locations.at(parameter.name), {next_slot_++});
    }
    result_.input_slots = next_slot_;
    for (const Input& input : model_.inputs) {
      const Phase phase = input.follows_response() ? Phase::learning : Phase::choice;
      declare_name(input.name, rules_.locations.at(input.name), {next_slot_++, phase, true});
    }
    result_.signal_slots = next_slot_;
    for (std::size_t table = 0; table < rules_.state.size(); ++table) {
      const Rules::State& state = rules_.state[table];
      declare_name(state.name, state.initial.get_location(), {table, Phase::choice, false, state.by.size()});
    }
  }

  Formula compile_formula(const Expression& expression, const Names& names, Phase phase) {
    Formula result;
    errors_.try_action(
        [&] { result = Resolver(expression, names, phase, used_).resolve_node(expression.get_root()); });
    return result;
  }

  void compile_state(const Rules::State& state) {
    if (state.by.size() > max_index_count) {
      throw InputError("limit_exceeded", state.initial.get_location(),
                       fmt::format("\"{}\" has more than {} indices", state.name, max_index_count),
                       "join some into one label under the study's `trials`");
    }
    Names names = names_;
    for (std::size_t index = 0; index < state.by.size(); ++index) {
      const std::string& name = state.by[index];
      if (std::ranges::count(model_.parameters, name, &Parameter::name) > 0 &&
          std::ranges::count(state.initial.list_names(), name) > 0) {
        throw InputError("ambiguous_name", state.initial.get_location(),
                         fmt::format("\"{}\" is both a parameter and an index of \"{}\"", name, state.name),
                         "rename the index under `by`");
      }
      names[name] = {initial_index_slots + index};
    }
    result_.initial.push_back(compile_formula(state.initial, names, Phase::start));
  }

  void compile_choice() {
    using Form = CompiledRules::Form;
    const Rules::Choice& choice = rules_.choice;
    Names with_option = names_;
    with_option["option"] = {option_slot, Phase::choice, true};
    for (const auto& [form, expression] : {std::pair{Form::softmax, &choice.softmax},
                                           {Form::weight, &choice.weight},
                                           {Form::logit, &choice.logit},
                                           {Form::normal, &choice.mean}}) {
      if (expression->empty()) continue;
      result_.form = form;
      const bool per_option = form == Form::softmax || form == Form::weight;
      result_.choice = compile_formula(*expression, per_option ? with_option : names_, Phase::choice);
      if (per_option && std::ranges::count(expression->list_names(), "option") == 0) {
        errors_.add_error({"invalid_expression", expression->get_location(),
                           "this is the same for every option", "use `option`, as in beta * Q[option]"});
      }
    }
    const Expression& noise = choice.sd.empty() ? choice.lapse : choice.sd;
    if (!noise.empty()) result_.noise = compile_formula(noise, names_, Phase::choice);
  }

  /// In a target, `option` runs over the options on offer, and a new name over the entries so far.
  void compile_update(const Rules::Update& update) {
    const expr::Node& target = update.target.get_root();
    const auto state = std::ranges::find(rules_.state, target.text, &Rules::State::name);
    if ((target.op != Op::name && target.op != Op::index) || state == rules_.state.end()) {
      throw InputError("invalid_expression", update.target.get_location(),
                       fmt::format("\"{}\" is not state", update.target.get_source()),
                       "update a name that is declared under `state`, as in Q[chosen]");
    }
    CompiledRules::Update compiled;
    Names names = names_;
    compiled.per_option =
        std::ranges::count(update.target.list_names(), "option") > 0 && model_.response != Response::time;
    if (compiled.per_option) names["option"] = {option_slot, Phase::choice, true};
    for (std::size_t index = 0; index < std::min(target.arguments.size(), state->by.size()); ++index) {
      const expr::Node& argument = target.arguments[index];
      if (argument.op != Op::name || argument.text != state->by[index] || names.contains(argument.text))
        continue;
      names[argument.text] = {swept_index_slots + index, Phase::choice, true};
      compiled.sweeps = true;
    }
    compiled.target = compile_formula(update.target, names, Phase::learning);
    compiled.value = compile_formula(update.value, names, Phase::learning);
    result_.updates.push_back(std::move(compiled));
  }

  const Rules& rules_;
  const Model& model_;
  Names names_;
  std::size_t next_slot_ = parameter_slots;
  std::set<std::string> used_;
  ErrorCollector errors_;
  CompiledRules result_;
};

AgentFactory make_factory(CompiledRules rules) {
  return [compiled = std::make_shared<const CompiledRules>(std::move(rules))](
             std::span<const Real> values, const Trials&) { return make_agent(compiled, values); };
}

}  // namespace

Model make_model(const Rules& rules) {
  Model model = rules.declaration;
  for (const Rules::Definition& signal : rules.signals)
    model.signals.push_back({signal.name, signal.value.get_source()});
  const CompiledRules compiled = Compiler(rules).compile_rules();
  model.start = make_factory(compiled);
  model.has_state = !rules.updates.empty();
  model.bind_labels = [compiled, inputs = model.inputs](const std::vector<LabelSet>& sets,
                                                        Diagnostics& diagnostics) {
    return make_factory(bind_labels(compiled, inputs, sets, diagnostics));
  };
  return model;
}

}  // namespace deltabold::learning
