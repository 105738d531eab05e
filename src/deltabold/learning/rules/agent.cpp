#include <algorithm>
#include <array>

#include "deltabold/learning/rules/compiled.hpp"

namespace deltabold::learning {
namespace {

using expr::Op;

/// Nothing stands for n/a, which comes from the data. NaN comes from faulty arithmetic, and
/// spreads to the likelihood.
using OptionalReal = std::optional<Real>;
using Key = std::array<double, max_index_count>;

OptionalReal to_optional(double value) { return std::isnan(value) ? OptionalReal() : OptionalReal(value); }
Real get_value_or_nan(const OptionalReal& value) { return value.value_or(not_available); }
Real to_boolean(const Real& value) { return select_value(value, 1, 0); }

Real apply_operator(Op op, const Real& a, const Real& b) {
  // clang-format off
  switch (op) {
    case Op::negate:        return -a;
    case Op::add:           return a + b;
    case Op::subtract:      return a - b;
    case Op::multiply:      return a * b;
    case Op::divide:        return a / b;
    case Op::power:         return b.has_known_value(2) ? a * a : call_function(op, a, b);
    case Op::less:          return is_less(a, b);
    case Op::less_equal:    return is_less_equal(a, b);
    case Op::greater:       return is_less(b, a);
    case Op::greater_equal: return is_less_equal(b, a);
    case Op::equal:         return is_equal(a, b);
    case Op::not_equal:     return 1 - is_equal(a, b);
    case Op::logical_not:   return is_equal(a, 0);
    case Op::abs:           return abs(a);
    case Op::sign:          return is_less(0, a) - is_less(a, 0);
    case Op::sqrt:          return sqrt(a);
    case Op::exp:           return exp(a);
    case Op::log:           return log(a);
    case Op::sigmoid:       return compute_sigmoid(a);
    case Op::tanh:          return 2 * compute_sigmoid(2 * a) - 1;
    case Op::min:           return min(a, b);
    case Op::max:           return max(a, b);
    default:                return call_function(op, a, b);
  }
  // clang-format on
}

OptionalReal choose_branch(const OptionalReal& condition, const OptionalReal& yes, const OptionalReal& no) {
  if (!condition || (!yes && !no)) return {};
  if (condition->is_known() && !condition->is_missing()) return condition->has_known_value(0) ? no : yes;
  return select_value(*condition, get_value_or_nan(yes), get_value_or_nan(no));
}

class RulesAgent : public Agent {
 public:
  RulesAgent(std::shared_ptr<const CompiledRules> rules, std::span<const Real> values)
      : rules_(std::move(rules)),
        slots_(rules_->signal_slots + rules_->signals.size()),
        tables_(rules_->initial.size()) {
    std::ranges::copy(values, slots_.begin() + parameter_slots);
  }

  Prediction predict(const Trial& trial) override {
    using Form = CompiledRules::Form;
    read_inputs(trial);
    const Real noise = rules_->noise ? get_value_or_nan(evaluate_formula(*rules_->noise)) : 0;
    if (rules_->form == Form::normal)
      return {Prediction::Form::normal, {get_value_or_nan(evaluate_formula(rules_->choice)), noise}};
    std::vector<Real> values = compute_option_values(trial);
    if (rules_->form == Form::weight) {
      Real total;
      for (const Real& value : values) total += value;
      for (Real& value : values) value = value / total;
    } else if (rules_->noise) {
      values = compute_softmax(values);
    } else {
      if (rules_->needs_probability) probabilities_ = compute_softmax(values);
      return {.values = std::move(values)};
    }
    Prediction prediction = apply_lapse(std::move(values), noise);
    probabilities_ = prediction.values;
    return prediction;
  }

  std::vector<Real> learn(const Trial& trial) override {
    read_inputs(trial);
    read_response(trial);
    std::vector<Real> signals;
    signals.reserve(rules_->signals.size());
    for (const Formula& signal : rules_->signals) {
      const std::size_t slot = rules_->signal_slots + signals.size();
      signals.push_back(get_value_or_nan(slots_[slot] = evaluate_formula(signal)));
    }
    for (const CompiledRules::Update& update : rules_->updates) apply_update(update, trial);
    return signals;
  }

 private:
  void read_inputs(const Trial& trial) {
    slots_[option_count_slot] = static_cast<double>(trial.options.size());
    for (std::size_t index = 0; index < trial.inputs.size(); ++index)
      slots_[rules_->input_slots + index] = to_optional(decode_label(index + 1, trial.inputs[index]));
  }

  /// `source` is an index into CompiledRules::label_numbers.
  double decode_label(std::size_t source, double code) const {
    const std::map<double, double>& numbers = rules_->label_numbers[source];
    const auto entry = std::isnan(code) ? numbers.end() : numbers.find(code);
    return entry == numbers.end() ? code : entry->second;
  }

  void read_response(const Trial& trial) {
    const bool counts_from_one = rules_->response != Response::go && rules_->response != Response::time;
    slots_[response_slot] = trial.response + (counts_from_one ? 1 : 0);
    if (rules_->response == Response::time) return;
    slots_[chosen_slot] = decode_label(0, trial.get_chosen_option());
    slots_[unchosen_slot] = trial.options.size() == 2
                                ? OptionalReal(decode_label(0, trial.options[1 - trial.choice()]))
                                : OptionalReal();
    if (rules_->needs_probability) slots_[probability_slot] = probabilities_[trial.choice()];
  }

  std::vector<Real> compute_option_values(const Trial& trial) {
    if (rules_->form == CompiledRules::Form::logit) {
      const Real logit = get_value_or_nan(evaluate_formula(rules_->choice));
      return rules_->response == Response::go ? std::vector<Real>{0, logit} : std::vector<Real>{logit, 0};
    }
    return map_options(trial, [&](int option) {
      slots_[option_slot] = decode_label(0, option);
      return get_value_or_nan(evaluate_formula(rules_->choice));
    });
  }

  /// Where an update runs over several entries, they all change at once.
  void apply_update(const CompiledRules::Update& update, const Trial& trial) {
    changes_.clear();
    const auto visit_entry = [&] {
      if (Real* target = find_entry(update.target))
        changes_.emplace_back(target, evaluate_new_value(update.value, *target));
    };
    const auto visit_options = [&] {
      if (!update.per_option) return visit_entry();
      for (const int option : trial.options) {
        slots_[option_slot] = decode_label(0, option);
        visit_entry();
      }
    };
    if (update.sweeps) {
      for (const auto& stored : std::map(tables_[update.target.slot])) {
        std::ranges::copy(stored.first, slots_.begin() + swept_index_slots);
        visit_options();
      }
    } else {
      visit_options();
    }
    for (const auto& [target, value] : changes_) *target = value;
  }

  /// n/a leaves the entry as it was, also where it is one branch of an if().
  Real evaluate_new_value(const Formula& formula, const Real& old) {
    if (formula.op != Op::choose) return evaluate_formula(formula).value_or(old);
    const auto& parts = formula.arguments;
    return choose_branch(evaluate_formula(parts[0]), evaluate_new_value(parts[1], old),
                         evaluate_new_value(parts[2], old))
        .value_or(old);
  }

  /// Starts the entry if it is new. Null if an index is n/a.
  Real* find_entry(const Formula& formula) {
    Key key{};
    for (std::size_t index = 0; index < formula.arguments.size(); ++index) {
      key[index] = get_value_or_nan(evaluate_formula(formula.arguments[index])).get_value();
      if (std::isnan(key[index])) return nullptr;
    }
    const auto [stored, is_new] = tables_[formula.slot].try_emplace(key);
    if (is_new) {
      std::ranges::copy(key, slots_.begin() + initial_index_slots);
      stored->second = get_value_or_nan(evaluate_formula(rules_->initial[formula.slot]));
    }
    return &stored->second;
  }

  /// Takes every branch, so that the same entries exist whether or not the parameters are known.
  OptionalReal evaluate_formula(const Formula& formula) {
    if (formula.op == Op::number) return to_optional(formula.number);
    if (formula.op == Op::name) return slots_[formula.slot];
    if (formula.op == Op::index) {
      const Real* stored = find_entry(formula);
      return stored == nullptr ? OptionalReal() : *stored;
    }
    const OptionalReal a = evaluate_formula(formula.arguments[0]);
    const OptionalReal b = formula.arguments.size() > 1 ? evaluate_formula(formula.arguments[1]) : Real();
    switch (formula.op) {
      case Op::missing:
        return a ? 0 : 1;
      case Op::choose:
        return choose_branch(a, b, evaluate_formula(formula.arguments[2]));
      case Op::logical_and:
        return choose_branch(a, b ? to_boolean(*b) : b, 0);
      case Op::logical_or:
        return choose_branch(a, 1, b ? to_boolean(*b) : b);
      default:
        return a && b ? apply_operator(formula.op, *a, *b) : OptionalReal();
    }
  }

  std::shared_ptr<const CompiledRules> rules_;
  std::vector<OptionalReal> slots_;
  std::vector<std::map<Key, Real>> tables_;
  std::vector<Real> probabilities_;
  std::vector<std::pair<Real*, Real>> changes_;
};

}  // namespace

std::unique_ptr<Agent> make_agent(std::shared_ptr<const CompiledRules> rules, std::span<const Real> values) {
  return std::make_unique<RulesAgent>(std::move(rules), values);
}

}  // namespace deltabold::learning
