#pragma once

#include <string>
#include <vector>

#include "deltabold/simulate/tasks.hpp"
#include "pipeline/fit/setup.hpp"
#include "pipeline/simulate/config.hpp"

namespace deltabold::pipeline {

/// One entry of `agents`, with each participant's parameter values drawn.
struct AgentGroup {
  const Entry<AgentsConfig>* entry = nullptr;
  learning::Model model;
  ParameterValues values;

  /// One agent's random stream, which does not change when groups or agents are added.
  Random make_random_stream(std::uint64_t seed, const std::string& purpose, std::size_t participant) const;
  /// Runs `simulation`, and converts a std::domain_error to an InputError at the group's location.
  void run_simulation(const std::function<void()>& simulation) const;
};

std::vector<AgentGroup> draw_agents(const SimulationConfig& config);

const simulate::Task& find_task(const SimulationConfig& config);

/// A subject for each agent, group after group, with the task's events in its runs.
std::vector<Subject> simulate_subjects(const SimulationConfig& config, const std::vector<AgentGroup>& groups);

/// "01", or as wide as `count` needs.
std::string format_agent_label(std::size_t index, std::size_t count);

/// participant_id, group, model and true_<parameter>.
io::Table make_agent_table(const std::vector<AgentGroup>& groups);

}  // namespace deltabold::pipeline
