#include <limits>
#include <span>

#include "deltabold/core/missing.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "deltabold/learning/lanes/program.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deltabold/learning/lanes/interpreter.cpp"
#include <hwy/foreach_target.h>
// The rest of Highway must follow.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace deltabold::learning::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Number>
struct Interpreter {
  using Tag = hn::CappedTag<Number, lane_count>;
  using Vector = hn::Vec<Tag>;

  static constexpr double infinity = std::numeric_limits<double>::infinity();
  /// Highway's Exp and Log are defined only where the result is an ordinary number.
  static constexpr double max_exponent = sizeof(Number) == sizeof(float) ? 80 : 700;

  static HWY_INLINE Vector broadcast_value(double value) {
    return hn::Set(Tag(), static_cast<Number>(value));
  }

  static HWY_INLINE Vector compute_decay(Vector a) {
    return hn::Exp(Tag(), hn::Neg(hn::Min(hn::Abs(a), broadcast_value(max_exponent))));
  }

  static HWY_INLINE Vector compute_exponential(Vector a) {
    const Vector result =
        hn::Exp(Tag(), hn::Min(hn::Max(a, broadcast_value(-max_exponent)), broadcast_value(max_exponent)));
    return hn::IfThenElse(hn::Le(a, broadcast_value(max_exponent)), result,
                          hn::Mul(a, broadcast_value(infinity)));
  }

  static HWY_INLINE Vector compute_sigmoid(Vector a) {
    const Vector e = compute_decay(a);
    // Adding a - a passes NaN on.
    return hn::Add(hn::Div(hn::IfThenElse(hn::Lt(a, broadcast_value(0)), e, broadcast_value(1)),
                           hn::Add(broadcast_value(1), e)),
                   hn::Sub(a, a));
  }

  static HWY_INLINE Vector compute_logarithm(Vector a) {
    const Vector otherwise = hn::IfThenElse(hn::Eq(a, broadcast_value(0)), broadcast_value(-infinity),
                                            broadcast_value(not_available));
    return hn::IfThenElse(hn::And(hn::Gt(a, broadcast_value(0)), hn::Lt(a, broadcast_value(infinity))),
                          hn::Log(Tag(), a), otherwise);
  }

  template <class Function>
  static HWY_INLINE void for_each_lane(Number* result, const Number* a, const Number* b, const Number* c,
                                       Function function) {
    const Tag tag;
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < lane_count; lane += hn::Lanes(tag)) {
      hn::Store(function(hn::Load(tag, a + lane), hn::Load(tag, b + lane), hn::Load(tag, c + lane)), tag,
                result + lane);
    }
  }

  static void run_instruction_kernel(std::span<const Instruction> instructions, Lanes<Number>* registers,
                                     Lanes<Number>& total);
};

#define DELTABOLD_EACH_LANE(target, x, y, z, formula)                              \
  for_each_lane(target, x, y, z,                                                   \
                [](Vector a, [[maybe_unused]] Vector b, [[maybe_unused]] Vector c) \
                    HWY_ATTR { return formula; })
#define DELTABOLD_CASE(name, formula)                           \
  case Operation::name:                                         \
    DELTABOLD_EACH_LANE(result, first, second, third, formula); \
    break

template <class Number>
void Interpreter<Number>::run_instruction_kernel(std::span<const Instruction> instructions,
                                                 Lanes<Number>* registers, Lanes<Number>& total) {
  // ln sigmoid(z) = min(z, 0) - ln(1 + exp(-|z|)). Multiplying the last terms up saves a logarithm
  // per trial. Each factor is at most 2, so a hundred of them cannot overflow.
  constexpr int max_factor_count = 100;
  Lanes<Number> factors;
  factors.values.fill(1);
  int factor_count = 0;
  Number* const sum = total.values.data();
  Number* const product = factors.values.data();
  const auto flush_total = [&]() HWY_ATTR {
    DELTABOLD_EACH_LANE(sum, sum, product, product, hn::Sub(a, compute_logarithm(b)));
    factors.values.fill(1);
    factor_count = 0;
  };

  for (const Instruction& instruction : instructions) {
    Number* const result = registers[instruction.result].values.data();
    const Number* const first = registers[instruction.operands[0]].values.data();
    const Number* const second = registers[instruction.operands[1]].values.data();
    const Number* const third = registers[instruction.operands[2]].values.data();
    switch (instruction.operation) {
      DELTABOLD_CASE(add, hn::Add(a, b));
      DELTABOLD_CASE(subtract, hn::Sub(a, b));
      DELTABOLD_CASE(multiply, hn::Mul(a, b));
      DELTABOLD_CASE(divide, hn::Div(a, b));
      DELTABOLD_CASE(multiply_add, hn::MulAdd(a, b, c));
      DELTABOLD_CASE(multiply_subtract, hn::MulSub(a, b, c));
      DELTABOLD_CASE(subtract_multiply, hn::NegMulAdd(a, b, c));
      DELTABOLD_CASE(negate, hn::Neg(a));
      DELTABOLD_CASE(abs, hn::Abs(a));
      DELTABOLD_CASE(min, hn::Min(a, b));
      DELTABOLD_CASE(max, hn::Max(a, b));
      DELTABOLD_CASE(sqrt, hn::Sqrt(a));
      DELTABOLD_CASE(exp, compute_exponential(a));
      DELTABOLD_CASE(log, compute_logarithm(a));
      DELTABOLD_CASE(decay, compute_decay(a));
      DELTABOLD_CASE(sigmoid, compute_sigmoid(a));
      DELTABOLD_CASE(log_sigmoid,
                     hn::Sub(hn::Min(a, broadcast_value(0)), hn::Log1p(Tag(), compute_decay(a))));
      DELTABOLD_CASE(less, hn::IfThenElseZero(hn::Lt(a, b), broadcast_value(1)));
      DELTABOLD_CASE(less_equal, hn::IfThenElseZero(hn::Le(a, b), broadcast_value(1)));
      DELTABOLD_CASE(equal, hn::IfThenElseZero(hn::Eq(a, b), broadcast_value(1)));
      DELTABOLD_CASE(select, hn::IfThenElse(hn::Eq(a, broadcast_value(0)), c, b));
      case Operation::function:
        for (int lane = 0; lane < lane_count; ++lane) {
          result[lane] = static_cast<Number>(
              expr::apply_arithmetic(static_cast<expr::Op>(third[0]), first[lane], second[lane]));
        }
        break;
      case Operation::score:
        DELTABOLD_EACH_LANE(sum, sum, first, first, hn::Add(a, b));
        break;
      case Operation::score_log_sigmoid:
        DELTABOLD_EACH_LANE(sum, sum, first, first,
                            hn::Add(a, hn::IfThenZeroElse(hn::Gt(b, broadcast_value(0)), b)));
        DELTABOLD_EACH_LANE(product, product, second, second, hn::MulAdd(a, b, a));
        if (++factor_count == max_factor_count) flush_total();
        break;
      case Operation::constant:
      case Operation::parameter:
        break;
    }
  }
  flush_total();
}

#undef DELTABOLD_CASE
#undef DELTABOLD_EACH_LANE

}  // namespace

void run_floats(std::span<const Instruction> instructions, Lanes<float>* registers, Lanes<float>& total) {
  Interpreter<float>::run_instruction_kernel(instructions, registers, total);
}

void run_doubles(std::span<const Instruction> instructions, Lanes<double>* registers, Lanes<double>& total) {
  Interpreter<double>::run_instruction_kernel(instructions, registers, total);
}

}  // namespace deltabold::learning::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace deltabold::learning {

HWY_EXPORT(run_floats);
HWY_EXPORT(run_doubles);

template <class Number>
Lanes<Number> Program<Number>::run_instructions() {
  Lanes<Number> total;
  if constexpr (std::is_same_v<Number, float>) {
    HWY_DYNAMIC_DISPATCH(run_floats)(instructions_, registers_.data(), total);
  } else {
    HWY_DYNAMIC_DISPATCH(run_doubles)(instructions_, registers_.data(), total);
  }
  return total;
}

template Lanes<float> Program<float>::run_instructions();
template Lanes<double> Program<double>::run_instructions();

}  // namespace deltabold::learning
#endif
