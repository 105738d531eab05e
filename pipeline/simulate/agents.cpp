#include "pipeline/simulate/agents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/simulate/play.hpp"
#include "pipeline/config/model_declaration.hpp"

namespace deltabold::pipeline {
namespace {

using learning::Parameter;

double draw_value(const Parameter& parameter, const Entry<std::string>* given, Random& random,
                  const SourceLocation& group) {
  if (given == nullptr && parameter.fixed) return *parameter.fixed;
  if (const std::optional<double> number = given == nullptr ? std::nullopt : parse_number(given->value)) {
    check_value(parameter, *number, given->location);
    return *number;
  }
  const auto from =
      given == nullptr ? parameter.prior : learning::Distribution::parse_text(given->value, given->location);
  // Whole numbers are drawn by rounding, which must be as likely to give a bound as any other.
  const double margin = parameter.levels.empty() ? 0 : 0.499;
  const double value = from.draw_value(random, parameter.low - margin, parameter.high + margin);
  if (!std::isnan(value)) return parameter.levels.empty() ? value : std::round(value);
  throw InputError("invalid_config", given == nullptr ? group : given->location,
                   fmt::format("{} lies outside the bounds of {}, [{}, {}]", from.to_string(), parameter.name,
                               parameter.low, parameter.high),
                   "change the distribution, or the bounds");
}

std::size_t get_agent_count(const std::vector<AgentGroup>& groups) {
  std::size_t count = 0;
  for (const AgentGroup& group : groups) count += group.values.size();
  return count;
}

std::size_t get_session_count(const SimulationConfig& config) {
  return config.sessions.empty() ? 1 : config.sessions[0].value.size();
}

io::Table make_crossover_table(const Entry<std::vector<std::string>>& column, std::size_t participant) {
  io::Table table({"session_id", column.name});
  for (std::size_t session = 0; session < column.value.size(); ++session)
    table.add_row(
        {fmt::format("ses-{}", session + 1), column.value[(participant + session) % column.value.size()]});
  return table;
}

Subject simulate_sessions(const SimulationConfig& config, simulate::TaskSize size, const AgentGroup& group,
                          std::size_t participant, const std::string& label) {
  const simulate::Task& task = find_task(config);
  const simulate::TaskSimulationOptions options{size, config.task.missed, group.entry->value.reset == "run"};
  Random random = group.make_random_stream(config.seed, "trials", participant);
  Subject subject{label};
  if (!config.sessions.empty())
    subject.sessions_table = make_crossover_table(config.sessions[0], participant);
  for (std::size_t session = 1; session <= get_session_count(config); ++session) {
    std::vector<io::Table> runs;
    group.run_simulation([&] {
      runs = simulate::simulate_task(task, group.model, group.values[participant], options, random);
    });
    bids::Entities entities{{"sub", label}, {"task", bids::make_file_label(task.name)}};
    if (subject.sessions_table) entities["ses"] = std::to_string(session);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      entities["run"] = std::to_string(run + 1);
      subject.runs.push_back({entities, std::move(runs[run])});
    }
  }
  return subject;
}

}  // namespace

Random AgentGroup::make_random_stream(std::uint64_t seed, const std::string& purpose,
                                      std::size_t participant) const {
  return {seed, fmt::format("{} of {}", purpose, entry->name), participant};
}

void AgentGroup::run_simulation(const std::function<void()>& simulation) const {
  try {
    simulation();
  } catch (const std::domain_error& error) {
    throw InputError(
        "invalid_config", entry->location,
        fmt::format("{} cannot be simulated: {}", model.name, error.what()),
        "check its parameter values, and in a rules file each division, root, logarithm and n/a");
  }
}

std::vector<AgentGroup> draw_agents(const SimulationConfig& config) {
  std::vector<AgentGroup> groups;
  ErrorCollector errors;
  for (const auto& entry : config.agents) {
    errors.try_action([&] {
      AgentGroup group{&entry, declare_model(entry.value), ParameterValues(entry.value.count)};
      for (const auto& given : entry.value.parameters)
        get_parameter_index(group.model, given.name, given.location);
      for (const Parameter& parameter : group.model.parameters) {
        for (std::size_t participant = 0; participant < group.values.size(); ++participant) {
          Random random = group.make_random_stream(config.seed, parameter.name, participant);
          group.values[participant].push_back(draw_value(
              parameter, find_entry(entry.value.parameters, parameter.name), random, entry.location));
        }
      }
      groups.push_back(std::move(group));
    });
  }
  errors.throw_errors();
  return groups;
}

const simulate::Task& find_task(const SimulationConfig& config) {
  return *std::ranges::find(simulate::get_tasks(), config.task.name, &simulate::Task::name);
}

std::string format_agent_label(std::size_t index, std::size_t count) {
  return fmt::format("{:0{}}", index + 1, std::max<std::size_t>(2, std::to_string(count).size()));
}

std::vector<Subject> simulate_subjects(const SimulationConfig& config,
                                       const std::vector<AgentGroup>& groups) {
  constexpr double max_trial_count = 5e6;
  const simulate::Task& task = find_task(config);
  const simulate::TaskSize size{config.task.runs.value_or(task.size.runs),
                                config.task.trials.value_or(task.size.trials)};
  std::vector<Subject> subjects(get_agent_count(groups));
  if (double(subjects.size() * get_session_count(config)) * size.runs * size.trials > max_trial_count) {
    throw InputError("limit_exceeded", config.get_location("agents"),
                     "the simulation exceeds the limit of five million trials",
                     "simulate fewer agents, runs or trials at a time");
  }
  std::size_t first = 0;
  for (const AgentGroup& group : groups) {
    const AgentsConfig& agents = group.entry->value;
    simulate::check_task_compatibility(task, group.model, group.entry->location);
    if (agents.reset != "never" && agents.reset != "run") {
      throw InputError("unsupported", agents.get_location("reset"),
                       "the agents of a task can be reset only with each run", "write run or never");
    }
    run_parallel_loop(group.values.size(), [&](std::size_t participant) {
      subjects[first + participant] = simulate_sessions(
          config, size, group, participant, format_agent_label(first + participant, subjects.size()));
    });
    first += group.values.size();
  }
  return subjects;
}

io::Table make_agent_table(const std::vector<AgentGroup>& groups) {
  std::vector<std::string> names{"participant_id", "group", "model"};
  for (const AgentGroup& group : groups) {
    for (const Parameter& parameter : group.model.parameters) {
      if (std::ranges::count(names, "true_" + parameter.name) == 0) names.push_back("true_" + parameter.name);
    }
  }
  io::Table table(names);
  for (const AgentGroup& group : groups) {
    for (const std::vector<double>& values : group.values) {
      std::vector<io::Cell> cells{"sub-" + format_agent_label(table.get_row_count(), get_agent_count(groups)),
                                  group.entry->name, group.model.name};
      cells.resize(names.size(), not_available);
      for (std::size_t index = 0; index < values.size(); ++index)
        cells[table.find_column("true_" + group.model.parameters[index].name).value()] = values[index];
      table.add_row(std::move(cells));
    }
  }
  return table;
}

}  // namespace deltabold::pipeline
