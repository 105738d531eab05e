#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "deltabold/core/random.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "deltabold/learning/model.hpp"

namespace deltabold::simulate {

/// Cells of an events row, by column.
using Fields = std::vector<std::pair<std::string, expr::Value>>;

struct PlannedTrial {
  int run = 0;
  std::vector<int> options;
  /// What is settled before the response.
  Fields given;
  /// The outcomes of a response, coded as in learning::Trial. Their luck is already drawn.
  std::function<Fields(double response)> get_outcomes;
};

/// In seconds.
struct Timing {
  struct Range {
    double low = 0;
    double high = 0;
  };

  /// From the cue until a response is possible.
  Range wait;
  double deadline = 0;
  double median_response_time = 0;
  /// To the outcome, from the response or, in go/no-go, from the deadline.
  double delay = 0;
  double outcome = 0;
  /// A trial lasts at least this long.
  double length = 0;
  Range gap;
};

struct TaskSize {
  int runs = 0;
  /// In each run; in `rlwm`, for each stimulus.
  int trials = 0;
};

struct Task {
  std::string name;
  learning::Response response = learning::Response::any_options;
  TaskSize size;
  Timing timing;
  std::function<std::vector<PlannedTrial>(TaskSize, Random&)> plan_trials;
  /// Models' inputs, with the columns that hold them under another name.
  std::map<std::string, std::string> aliases;
};

const std::vector<Task>& get_tasks();

}  // namespace deltabold::simulate
