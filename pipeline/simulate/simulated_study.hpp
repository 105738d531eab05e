#pragma once

#include <vector>

#include "pipeline/simulate/agents.hpp"

namespace deltabold::pipeline {

/// Simulated participants as a study in memory, group after group, with the models to fit to them.
/// They perform the config's task, or the trials of its dataset's participants in rotation.
class SimulatedStudy {
 public:
  SimulatedStudy(const SimulationConfig& config, const std::vector<AgentGroup>& groups);
  SimulatedStudy(const SimulatedStudy&) = delete;
  SimulatedStudy& operator=(const SimulatedStudy&) = delete;

  const Study& get_study() const { return study_; }
  const std::vector<ModelSetup>& get_setups() const { return setups_; }

 private:
  void replay_dataset(const SimulationConfig& config, const std::vector<AgentGroup>& groups);

  Study study_;
  std::vector<ModelSetup> setups_;
};

}  // namespace deltabold::pipeline
