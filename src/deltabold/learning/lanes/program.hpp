#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "deltabold/learning/lanes/real.hpp"

namespace deltabold::learning {

/// Candidates evaluated together. Enough to hide both the cost of reading an instruction and the
/// latency of exp(), and few enough for a model's state to stay in the first-level cache.
inline constexpr int lane_count = 32;

template <class Number>
struct alignas(64) Lanes {
  std::array<Number, lane_count> values{};
};

struct Instruction {
  Operation operation = Operation::constant;
  /// Indices of registers.
  int result = 0;
  std::array<int, 3> operands{};
};

/// A tape cut down to what its total needs, ready to run on vector instructions in float or double.
template <class Number>
class Program {
 public:
  Program() = default;
  explicit Program(const Tape& tape);

  /// Where to put the candidates' values of a parameter.
  Lanes<Number>& get_parameter(std::size_t index) { return registers_[index]; }
  /// The total for each candidate.
  Lanes<Number> run_instructions();

 private:
  std::vector<Instruction> instructions_;
  std::vector<Lanes<Number>> registers_;
};

}  // namespace deltabold::learning
