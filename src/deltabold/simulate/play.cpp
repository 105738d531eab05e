#include "deltabold/simulate/play.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/learning/run.hpp"

namespace deltabold::simulate {
namespace {

using learning::Response;
using learning::Trial;

constexpr double first_onset = 6;

const expr::Value* find_input(const Task& task, const Fields& fields, const std::string& name) {
  const auto alias = task.aliases.find(name);
  const auto field = std::ranges::find(fields, alias == task.aliases.end() ? name : alias->second,
                                       &Fields::value_type::first);
  return field == fields.end() ? nullptr : &field->second;
}

void fill_inputs(const Task& task, const learning::Model& model, const Fields& fields, Trial& trial) {
  for (std::size_t index = 0; index < model.inputs.size(); ++index) {
    if (const expr::Value* value = find_input(task, fields, model.inputs[index].name))
      trial.inputs[index] = value->number;
  }
}

learning::Trials make_schedule(const Task& task, const std::vector<PlannedTrial>& plan,
                               const learning::Model& model, const TaskSimulationOptions& options,
                               Random& random) {
  learning::Trials schedule(plan.size());
  for (std::size_t index = 0; index < plan.size(); ++index) {
    Trial& trial = schedule[index];
    // A model of response times takes its reference point from the schedule's.
    trial.response = task.response == Response::time ? 1000 * task.timing.median_response_time : 0;
    if (task.response != Response::go && random.chance(options.missed)) trial.response = not_available;
    trial.options = plan[index].options;
    trial.reset = options.reset_runs && index > 0 && plan[index].run != plan[index - 1].run;
    for (const learning::Input& input : model.inputs)
      trial.inputs.push_back(input.fallback.value_or(not_available));
    fill_inputs(task, model, plan[index].given, trial);
  }
  return schedule;
}

/// Lays the trials of a run out in time.
class Clock {
 public:
  Clock(const Task& task, Random& random) : task_(task), random_(random) {}

  Fields time_next_trial(const Trial& trial, bool has_outcome) {
    const Timing& timing = task_.timing;
    const double onset = now_;
    const double opens = onset + draw_duration(timing.wait);
    const double response_time = draw_response_time(trial);
    const bool waits_for_deadline = task_.response == Response::go || trial.is_missed();
    const double closes = opens + (waits_for_deadline ? timing.deadline : response_time);
    const double outcome = closes + timing.delay;
    constexpr double warning = 1;
    constexpr Timing::Range gap_after_miss{1, 5};
    now_ = trial.is_missed()
               ? closes + warning + draw_duration(gap_after_miss)
               : std::max(outcome + timing.outcome, onset + timing.length) + draw_duration(timing.gap);
    return {{"onset", round_to_millisecond(onset)},
            {"duration", round_to_millisecond(closes - onset)},
            {"choice_onset", round_to_millisecond(opens + response_time)},
            {"outcome_onset", round_to_millisecond(has_outcome ? outcome : not_available)},
            {"response_time", round_to_millisecond(response_time)}};
  }

 private:
  static expr::Value round_to_millisecond(double seconds) { return {std::round(1000 * seconds) / 1000}; }
  double draw_duration(const Timing::Range& range) { return random_.draw_uniform(range.low, range.high); }

  double draw_response_time(const Trial& trial) {
    if (trial.is_missed() || (task_.response == Response::go && trial.response == 0)) return not_available;
    if (task_.response == Response::time) return trial.response / 1000;
    return std::min(task_.timing.median_response_time * std::exp(random_.draw_normal(0, 0.25)),
                    task_.timing.deadline);
  }

  const Task& task_;
  Random& random_;
  double now_ = first_onset;
};

Fields make_row(const PlannedTrial& planned, const Trial& trial, const std::string& response, Clock& clock) {
  Fields outcomes = planned.get_outcomes(trial.is_missed() ? 0 : trial.response);
  if (trial.is_missed()) {
    for (auto& outcome : outcomes) outcome.second = {};
  }
  Fields row = clock.time_next_trial(trial, !outcomes.front().second.is_missing());
  row.insert(row.end(), planned.given.begin(), planned.given.end());
  row.emplace_back(response, expr::Value{trial.response + (response == "choice" ? 1 : 0)});
  row.insert(row.end(), outcomes.begin(), outcomes.end());
  return row;
}

}  // namespace

void check_task_compatibility(const Task& task, const learning::Model& model,
                              const SourceLocation& location) {
  const auto reject = [&](const std::string& reason) {
    throw InputError("invalid_config", location,
                     fmt::format("{} cannot play the task {}: {}", model.name, task.name, reason),
                     "choose another model or task; `deltabold models NAME` lists a model's inputs");
  };
  const bool fits = model.response == task.response ||
                    (model.response == Response::any_options && task.response == Response::two_options);
  if (!fits) reject("it gives another kind of response");
  Random random(0, "example");
  const PlannedTrial example = task.plan_trials({1, 1}, random).front();
  const Fields outcomes = example.get_outcomes(0);
  for (const learning::Input& input : model.inputs) {
    const expr::Value* value =
        find_input(task, input.follows_response() ? outcomes : example.given, input.name);
    if (value == nullptr ? !input.fallback : !value->is_number())
      reject(fmt::format("it needs \"{}\"", input.name));
  }
}

std::vector<io::Table> simulate_task(const Task& task, const learning::Model& model,
                                     std::span<const double> values, const TaskSimulationOptions& options,
                                     Random& random) {
  const std::vector<PlannedTrial> plan = task.plan_trials(options.size, random);
  const learning::Environment environment = [&](std::size_t index, Trial& trial) {
    if (task.response == Response::time) {
      trial.response = std::clamp(std::round(trial.response), 0.0, 1000 * task.timing.deadline);
    }
    fill_inputs(task, model, plan[index].get_outcomes(trial.response), trial);
  };
  const learning::Trials trials = learning::simulate_trials(
      model, values, make_schedule(task, plan, model, options, random), environment, random);

  std::vector<io::Table> runs;
  for (std::size_t index = 0; index < plan.size();) {
    Clock clock(task, random);
    io::Table& table = runs.emplace_back();
    for (const int run = plan[index].run; index < plan.size() && plan[index].run == run; ++index) {
      std::vector<std::string> names;
      std::vector<io::Cell> cells;
      for (const auto& [name, value] :
           make_row(plan[index], trials[index], model.get_response_name(), clock)) {
        names.push_back(name);
        cells.emplace_back(value.get_label());
      }
      if (table.get_row_count() == 0) table = io::Table(std::move(names));
      table.add_row(std::move(cells));
    }
  }
  return runs;
}

}  // namespace deltabold::simulate
