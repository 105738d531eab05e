#include "deltabold/learning/lanes/tape.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <optional>
#include <stdexcept>

#include "deltabold/core/missing.hpp"
#include "deltabold/expr/evaluate.hpp"

namespace deltabold::learning {
namespace {

int get_operand_count(Operation operation) {
  using enum Operation;
  switch (operation) {
    case negate:
    case abs:
    case sqrt:
    case exp:
    case log:
    case decay:
    case sigmoid:
    case log_sigmoid:
      return 1;
    case select:
    case function:
      return 3;
    default:
      return 2;
  }
}

double evaluate_operation(Operation operation, double a, double b, double c) {
  using enum Operation;
  // clang-format off
  switch (operation) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case negate: return -a;
    case abs: return std::abs(a);
    case min: return std::min(a, b);
    case max: return std::max(a, b);
    case sqrt: return std::sqrt(a);
    case exp: return std::exp(a);
    case log: return std::log(a);
    case decay: return std::exp(-std::abs(a));
    case sigmoid: return 1 / (1 + std::exp(-a));
    case log_sigmoid: return std::min(a, 0.0) - std::log1p(std::exp(-std::abs(a)));
    case less: return a < b ? 1 : 0;
    case less_equal: return a <= b ? 1 : 0;
    case equal: return a == b ? 1 : 0;
    case function: return expr::apply_arithmetic(static_cast<expr::Op>(c), a, b);
    default: throw std::logic_error("this operation exists only on a tape");
  }
  // clang-format on
}

/// Rewards of 0 and 1, and parameters fixed at those, make many steps needless.
std::optional<Real> simplify_operation(Operation operation, const Real& a, const Real& b) {
  if (operation == Operation::add && (a.has_known_value(0) || b.has_known_value(0)))
    return a.has_known_value(0) ? b : a;
  if (operation == Operation::subtract && b.has_known_value(0)) return a;
  if (operation == Operation::divide && b.has_known_value(1)) return a;
  if (operation != Operation::multiply) return std::nullopt;
  if (a.has_known_value(0) || b.has_known_value(0)) return Real(0);
  if (a.has_known_value(1) || b.has_known_value(1)) return a.has_known_value(1) ? b : a;
  if (a.has_known_value(-1) || b.has_known_value(-1)) return a.has_known_value(-1) ? -b : -a;
  return std::nullopt;
}

}  // namespace

Real apply_operation(Operation operation, const Real& a, const Real& b, const Real& c) {
  if (a.is_missing()) return not_available;
  if (operation == Operation::select) {
    if (a.is_known()) return a.has_known_value(0) ? c : b;
    return a.tape_->record_operation(operation, a, b, c);
  }
  if (b.is_missing()) return not_available;
  if (a.is_known() && b.is_known())
    return evaluate_operation(operation, a.get_value(), b.get_value(), c.get_value());
  if (const std::optional<Real> result = simplify_operation(operation, a, b)) return *result;
  return (a.is_known() ? b : a).tape_->record_operation(operation, a, b, c);
}

std::size_t Tape::Hash::operator()(const Step& step) const {
  std::size_t hash = std::hash<double>()(step.constant) + static_cast<std::size_t>(step.operation);
  for (const int operand : step.operands) boost::hash_combine(hash, static_cast<std::size_t>(operand));
  return hash;
}

Real Tape::add_parameter() {
  steps_.push_back({Operation::parameter});
  return get_step_result(static_cast<int>(steps_.size()) - 1);
}

void Tape::add_score(const Real& term) {
  const int index = get_step_index(term);
  if (steps_[index].operation != Operation::log_sigmoid) {
    steps_.push_back({Operation::score, {index, -1, -1}});
    return;
  }
  const int logit = steps_[index].operands[0];
  const int decay = get_step_index(apply_operation(Operation::decay, get_step_result(logit)));
  steps_.push_back({Operation::score_log_sigmoid, {logit, decay, -1}});
}

Real Tape::record_operation(Operation operation, const Real& a, const Real& b, const Real& c) {
  Step step{operation, {get_step_index(a), -1, -1}};
  if (get_operand_count(operation) > 1) step.operands[1] = get_step_index(b);
  if (get_operand_count(operation) > 2) step.operands[2] = get_step_index(c);
  const Step& first = steps_[step.operands[0]];
  if (operation == Operation::decay && first.operation == Operation::negate) step.operands = first.operands;
  return get_step_result(intern_step(step));
}

Real Tape::get_step_result(int step) {
  Real result;
  result.tape_ = this;
  result.step_ = step;
  return result;
}

int Tape::get_step_index(const Real& value) {
  return value.is_known() ? intern_step({.constant = value.get_value()}) : value.step_;
}

int Tape::intern_step(const Step& step) {
  const auto [entry, is_new] = known_.try_emplace(step, static_cast<int>(steps_.size()));
  if (is_new) steps_.push_back(step);
  return entry->second;
}

}  // namespace deltabold::learning
