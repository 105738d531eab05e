#include "pipeline/simulate/simulate.hpp"

#include <fmt/core.h>

#include "pipeline/fingerprint/version.hpp"
#include "pipeline/load/table_scope.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/simulate/agents.hpp"
#include "pipeline/simulate/bold.hpp"
#include "pipeline/store/text_files.hpp"

namespace deltabold::pipeline {
namespace {

io::Table add_scores(io::Table participants, const SimulationConfig& config) {
  for (const auto& score : config.scores) {
    if (participants.find_column(score.name))
      throw InputError("invalid_config", score.location,
                       "the score's name is already a column of the participants table",
                       "give the score another name");
    std::vector<double> values = expr::evaluate_numbers(score.value.mean, make_table_scope(participants));
    Random random(config.seed, "score " + score.name);
    for (double& value : values) value += score.value.sd * random.draw_normal(0, 1);
    participants.set_column(score.name, values);
  }
  return participants;
}

TextFiles make_study_files(const SimulationConfig& config, const std::vector<AgentGroup>& groups) {
  constexpr const char* description = R"({{
  "Name": "Simulated {} task",
  "BIDSVersion": "1.9.0",
  "DatasetType": "raw",
  "GeneratedBy": [{{"Name": "deltabold", "Version": "{}"}}]
}}
)";
  constexpr const char* readme =
      "A simulated study of the {} task, written by `deltabold simulate` with seed {}. No real person took "
      "part.\n"
      "participants.tsv holds each agent's model and true parameter values. Times are in seconds.\n";
  return {{"dataset_description.json", fmt::format(description, config.task.name, get_version())},
          {"README", fmt::format(readme, config.task.name, config.seed)},
          {"participants.tsv", io::to_tsv(add_scores(make_agent_table(groups), config))}};
}

}  // namespace

void run_simulate_command(const Node& document, const Options& options) {
  const SimulationConfig config = read_simulation(document, options);
  if (!config.has_key("task")) {
    throw InputError("invalid_config", config.get_location("dataset"),
                     "only `deltabold recover` accepts the key dataset", "give a task instead");
  }
  const std::vector<AgentGroup> groups = draw_agents(config);
  const std::vector<Subject> subjects = simulate_subjects(config, groups);
  if (config.bold) check_bold_size(*config.bold, subjects);

  Outputs outputs(config.output, {.force = options.force, .diagnostics = options.diagnostics});
  write_text_files({Stage::fit, "study"}, make_study_files(config, groups), outputs);
  for (const Subject& subject : subjects) {
    TextFiles files;
    for (const Run& run : subject.runs)
      files.emplace_back(get_run_directory(subject, run) / (run.get_stem() + "_events.tsv"),
                         io::to_tsv(run.events));
    if (subject.sessions_table) {
      files.emplace_back(fmt::format("{0}/{0}_sessions.tsv", subject.get_directory_name()),
                         io::to_tsv(*subject.sessions_table));
    }
    write_text_files({Stage::fit, "events", subject.get_name()}, files, outputs);
  }
  if (config.bold) simulate_bold(*config.bold, config.seed, options, outputs);
  outputs.archive_stale_steps([](const StepId&) { return true; });
  log_info(fmt::format("{} simulated participants are in {}", subjects.size(), config.output.string()));
}

}  // namespace deltabold::pipeline
