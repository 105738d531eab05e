#include "deltabold/learning/lanes/program.hpp"

#include "deltabold/learning/lanes/tape.hpp"

namespace deltabold::learning {
namespace {

bool is_score(const Step& step) {
  return step.operation == Operation::score || step.operation == Operation::score_log_sigmoid;
}

bool is_given(const Step& step) {
  return step.operation == Operation::constant || step.operation == Operation::parameter;
}

/// How often each step's result is read on the way to the total. Signals drop out here.
std::vector<int> count_readers(const std::vector<Step>& steps) {
  std::vector<int> readers(steps.size());
  for (std::size_t index = steps.size(); index-- > 0;) {
    if (readers[index] == 0 && !is_score(steps[index])) continue;
    for (const int operand : steps[index].operands) {
      if (operand >= 0) ++readers[operand];
    }
  }
  return readers;
}

/// Folds a product into the one sum or difference that reads it.
void fuse_products(std::vector<Step>& steps) {
  const std::vector<int> readers = count_readers(steps);
  for (Step& step : steps) {
    if (step.operation != Operation::add && step.operation != Operation::subtract) continue;
    for (const int side : {1, 0}) {
      const Step& product = steps[step.operands[side]];
      if (product.operation != Operation::multiply || readers[step.operands[side]] != 1) continue;
      const Operation difference = side == 0 ? Operation::multiply_subtract : Operation::subtract_multiply;
      step = {step.operation == Operation::add ? Operation::multiply_add : difference,
              {product.operands[0], product.operands[1], step.operands[1 - side]}};
      break;
    }
  }
}

}  // namespace

template <class Number>
Program<Number>::Program(const Tape& tape) {
  std::vector<Step> steps = tape.get_steps();
  fuse_products(steps);
  std::vector<int> readers = count_readers(steps);
  std::vector<int> register_of(steps.size());
  std::vector<int> free_registers;
  const auto add_register = [&](double value) {
    registers_.emplace_back().values.fill(static_cast<Number>(value));
    return static_cast<int>(registers_.size()) - 1;
  };
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (readers[index] == 0 && !is_score(step) && step.operation != Operation::parameter) continue;
    if (is_given(step)) {
      register_of[index] = add_register(step.constant);
      continue;
    }
    Instruction& instruction = instructions_.emplace_back(Instruction{step.operation});
    for (std::size_t side = 0; side < step.operands.size() && step.operands[side] >= 0; ++side) {
      const int operand = step.operands[side];
      instruction.operands[side] = register_of[operand];
      if (--readers[operand] == 0 && !is_given(steps[operand]))
        free_registers.push_back(register_of[operand]);
    }
    if (is_score(step)) continue;
    if (free_registers.empty()) free_registers.push_back(add_register(0));
    instruction.result = register_of[index] = free_registers.back();
    free_registers.pop_back();
  }
}

template Program<float>::Program(const Tape&);
template Program<double>::Program(const Tape&);

}  // namespace deltabold::learning
