#pragma once

#include <array>
#include <cstddef>
#include <unordered_map>
#include <vector>

#include "deltabold/learning/lanes/real.hpp"

namespace deltabold::learning {

struct Step {
  Operation operation = Operation::constant;
  /// Earlier steps, or -1.
  std::array<int, 3> operands{-1, -1, -1};
  double constant = 0;

  bool operator==(const Step&) const = default;
};

/// The arithmetic that leads from a model's free parameters to one participant's log-likelihood.
/// The trials are known while it is recorded, so it has no loops, branches or look-ups left, and
/// whatever recurs from trial to trial is recorded once.
class Tape {
 public:
  Tape() = default;
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// A new unknown. All of them come before any other step.
  Real add_parameter();
  /// Adds a term to the total.
  void add_score(const Real& term);

  const std::vector<Step>& get_steps() const { return steps_; }

 private:
  friend Real apply_operation(Operation, const Real&, const Real&, const Real&);

  struct Hash {
    std::size_t operator()(const Step& step) const;
  };

  Real record_operation(Operation operation, const Real& a, const Real& b, const Real& c);
  Real get_step_result(int step);
  int get_step_index(const Real& value);
  int intern_step(const Step& step);

  std::vector<Step> steps_;
  std::unordered_map<Step, int, Hash> known_;
};

}  // namespace deltabold::learning
