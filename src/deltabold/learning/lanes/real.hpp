#pragma once

#include <cmath>
#include <cstdint>

#include "deltabold/expr/expression.hpp"

namespace deltabold::learning {

class Tape;

enum class Operation : std::uint8_t {
  constant,
  parameter,
  add,
  subtract,
  multiply,
  divide,
  negate,
  abs,
  min,
  max,
  sqrt,
  exp,
  log,
  decay,  // exp(-|a|)
  sigmoid,
  log_sigmoid,
  less,
  less_equal,
  equal,
  select,
  function,  // any other function of the expression language
  // Only the passes over a tape construct these.
  multiply_add,       // a b + c
  multiply_subtract,  // a b - c
  subtract_multiply,  // c - a b
  score,              // adds a to the total
  score_log_sigmoid,  // adds ln sigmoid(a), given b = decay(a)
};

/// The number that models compute with. Made from a double, it is just that. If it depends on a
/// parameter that is being fitted, arithmetic on it is recorded on a Tape, to be replayed for many
/// candidates at once. So a model may branch on its inputs, but on a Real only through select_value().
class Real {
 public:
  Real(double value = 0) : value_(value) {}

  bool is_known() const { return tape_ == nullptr; }
  /// Meaningful only if it is known.
  double get_value() const { return value_; }
  bool has_known_value(double value) const { return is_known() && value_ == value; }
  bool is_missing() const { return is_known() && std::isnan(value_); }

 private:
  friend class Tape;
  friend Real apply_operation(Operation, const Real&, const Real&, const Real&);

  double value_ = 0;
  Tape* tape_ = nullptr;
  int step_ = 0;
};

/// Works the result out if the operands are known, and records it otherwise. NaN gives NaN.
Real apply_operation(Operation operation, const Real& a, const Real& b = {}, const Real& c = {});

inline Real operator+(const Real& a, const Real& b) {
  return a.is_known() && b.is_known() ? a.get_value() + b.get_value() : apply_operation(Operation::add, a, b);
}
inline Real operator-(const Real& a, const Real& b) {
  return a.is_known() && b.is_known() ? a.get_value() - b.get_value()
                                      : apply_operation(Operation::subtract, a, b);
}
inline Real operator*(const Real& a, const Real& b) {
  return a.is_known() && b.is_known() ? a.get_value() * b.get_value()
                                      : apply_operation(Operation::multiply, a, b);
}
inline Real operator/(const Real& a, const Real& b) { return apply_operation(Operation::divide, a, b); }
inline Real operator-(const Real& a) { return apply_operation(Operation::negate, a); }
inline Real& operator+=(Real& a, const Real& b) { return a = a + b; }
inline Real& operator-=(Real& a, const Real& b) { return a = a - b; }

inline Real abs(const Real& a) { return apply_operation(Operation::abs, a); }
inline Real min(const Real& a, const Real& b) { return apply_operation(Operation::min, a, b); }
inline Real max(const Real& a, const Real& b) { return apply_operation(Operation::max, a, b); }
inline Real sqrt(const Real& a) { return apply_operation(Operation::sqrt, a); }
inline Real exp(const Real& a) { return apply_operation(Operation::exp, a); }
inline Real log(const Real& a) { return apply_operation(Operation::log, a); }
inline Real compute_sigmoid(const Real& a) { return apply_operation(Operation::sigmoid, a); }
inline Real compute_log_sigmoid(const Real& a) { return apply_operation(Operation::log_sigmoid, a); }

/// sigmoid(a) sigmoid(-a), without cancellation in the tails.
inline Real compute_sigmoid_slope(const Real& a) {
  const Real e = apply_operation(Operation::decay, a);
  return e / ((1 + e) * (1 + e));
}

/// Comparisons give 1 or 0.
inline Real is_less(const Real& a, const Real& b) { return apply_operation(Operation::less, a, b); }
inline Real is_less_equal(const Real& a, const Real& b) {
  return apply_operation(Operation::less_equal, a, b);
}
inline Real is_equal(const Real& a, const Real& b) { return apply_operation(Operation::equal, a, b); }
inline Real select_value(const Real& condition, const Real& yes, const Real& no) {
  return apply_operation(Operation::select, condition, yes, no);
}

/// Any numerical function of the expression language. It is replayed one candidate at a time.
inline Real call_function(expr::Op function, const Real& a, const Real& b = {}) {
  return apply_operation(Operation::function, a, b, static_cast<double>(function));
}

}  // namespace deltabold::learning
