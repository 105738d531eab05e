#pragma once

#include <span>
#include <vector>

#include "deltabold/io/table.hpp"
#include "deltabold/simulate/tasks.hpp"

namespace deltabold::simulate {

struct TaskSimulationOptions {
  TaskSize size;
  /// The chance of missing a trial. Go/no-go has no misses.
  double missed = 0;
  /// Whether learning starts afresh with each run.
  bool reset_runs = false;
};

/// Throws an InputError, at `location`, unless the task gives the model what it needs.
void check_task_compatibility(const Task& task, const learning::Model& model, const SourceLocation& location);

/// One simulated person's events: a table per run, a row per trial.
std::vector<io::Table> simulate_task(const Task& task, const learning::Model& model,
                                     std::span<const double> values, const TaskSimulationOptions& options,
                                     Random& random);

}  // namespace deltabold::simulate
