#include "pipeline/simulate/config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/simulate/tasks.hpp"

namespace deltabold::pipeline {

void TaskConfig::declare_keys(Keys& keys) {
  std::vector<std::string> names;
  for (const simulate::Task& task : simulate::get_tasks()) names.push_back(task.name);
  keys("name", name, "Which task.").set_choices(names).set_required();
  keys("runs", runs, "Runs with feedback. Default: set by the task.").set_range(1, 50);
  keys("trials", trials, "Trials in each run; in `rlwm`, of each stimulus. Default: set by the task.")
      .set_range(2, 1000);
  keys("missed", missed, "The chance of missing a trial. Go/no-go has no misses.").set_range(0, 0.2);
}

void AgentsConfig::declare_keys(Keys& keys) {
  ModelChoiceConfig::declare_keys(keys);
  keys("count", count, "The number of agents.").set_range(1, 5000);
  keys("parameters", parameters,
       "For each parameter a number, or a distribution over agents. Default: the model's prior.");
}

void ScoreConfig::declare_keys(Keys& keys) {
  keys("mean", mean, "An expression over `group` and the true parameters, such as `50 - 40 * true_mix`.")
      .set_required();
  keys("sd", sd, "The s.d. of the normal noise that is added to it.").set_range(0, 1e9);
}

void SimulatedResponseConfig::declare_keys(Keys& keys) {
  keys("onset", onset, "When the response is evoked.").set_required();
  keys("value", value, "Its height on each trial, from the events, the participants table or `models`.")
      .set_required();
  keys("centres", centres, "The centres of the spheres that respond, in mm.");
  keys("radius", radius, "Their radius in mm.").set_range(1, 200);
  keys("size", size, "The peak change in percent for a value of 1. With 0, nothing is planted.")
      .set_range(-50, 50);
  keys("variation", variation, "The s.d. of the size between agents, as a fraction of `size`.")
      .set_range(0, 10);
}

void SimulatedResponseConfig::check_constraints() const {
  if (std::ranges::all_of(centres, [](const std::vector<double>& centre) { return centre.size() == 3; }))
    return;
  throw InputError("invalid_config", get_location("centres"), "a centre needs three coordinates",
                   "write centres: [[x, y, z], [x, y, z]]");
}

void BoldConfig::declare_keys(Keys& keys) {
  keys("tr", tr, "The repetition time in seconds.").set_range(0.1, 10);
  keys("voxel_mm", voxel_mm, "The voxels' width.").set_range(1, 20);
  keys("noise", noise, "The s.d. of the noise, in percent of the mean.").set_range(0, 20);
  keys("trials", trials, "As in a study, for `models`.").omit_unless_given();
  keys("models", models, "Models with given parameters, whose signals can be planted.");
  keys("responses", responses, "The responses to plant, by name.");
}

void SimulationConfig::declare_keys(Keys& keys) {
  keys("output", output, "The output directory. `--output` overrides it.");
  keys("seed", seed, "Seeds every draw.");
  keys("task", task, "The task that the agents do.").omit_unless_given();
  keys("agents", agents, "Groups of simulated participants, by name.").set_required();
  keys("sessions", sessions,
       "For `simulate`: a crossover, as `{column: [conditions]}`. Each agent repeats the task from its "
       "initial state in each condition, and their order rotates from one agent to the next.");
  keys("scores", scores, "For `simulate`: further columns of participants.tsv, such as a symptom rating.");
  keys("bold", bold, "For `simulate`: also write images.");
  keys("dataset", dataset, "For `recover`, in place of `task`: a study whose trials the agents do.")
      .omit_unless_given();
  keys("trials", trials, "How that study's rows become trials.").omit_unless_given();
  keys("models", models, "For `recover`: the models to fit. Default: those of the agents.");
}

void SimulationConfig::check_constraints() const {
  if (has_key("task") == has_key("dataset")) {
    throw InputError("invalid_config", get_location(), "the agents need either a task or a dataset",
                     "give one of them, as in task: {name: bandit}");
  }
  if (has_key("trials") && !has_key("dataset"))
    throw InputError("invalid_config", get_location("trials"), "\"trials\" describes a dataset", "remove it");
  if (agents.empty())
    throw InputError("invalid_config", get_location("agents"), "agents is empty",
                     "add a group, as in controls: {type: q_learning}");
  const auto is_crossover = [](const Entry<std::vector<std::string>>& column) {
    return column.value.size() >= 2 && column.value.size() <= 9 && column.name != "session_id" &&
           column.name != "session";
  };
  if (sessions.size() > 1 || !std::ranges::all_of(sessions, is_crossover)) {
    throw InputError("invalid_config", get_location("sessions"),
                     "a crossover has one column, not named session, with 2 to 9 conditions",
                     "write sessions: {drug: [placebo, levodopa]}");
  }
  constexpr int max_agent_count = 20'000;
  int agent_count = 0;
  for (const auto& group : agents) agent_count += group.value.count;
  if (agent_count > max_agent_count) {
    throw InputError("limit_exceeded", get_location("agents"),
                     fmt::format("{} agents are over the limit of {}", agent_count, max_agent_count),
                     "lower the groups' count");
  }
  constexpr std::size_t max_column_count = 100;
  if (scores.size() > max_column_count) {
    throw InputError("limit_exceeded", get_location("scores"),
                     fmt::format("{} scores are over the limit of {}", scores.size(), max_column_count),
                     "remove some");
  }
  check_names(models);
}

SimulationConfig read_simulation(const Node& document, const Options& options) {
  SimulationConfig config;
  config.read_keys(document);
  if (!options.output.empty()) config.output = options.output;
  if (config.output.empty())
    throw InputError("invalid_config", config.get_location(), "no output directory is set",
                     "set output, or give --output");
  if (!options.participant_labels.empty()) {
    throw InputError("invalid_config", {"--participant-label"},
                     "a simulation cannot be restricted to some participants",
                     "set the agents' count instead");
  }
  return config;
}

}  // namespace deltabold::pipeline
