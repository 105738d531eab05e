#include "pipeline/simulate/simulated_study.hpp"

#include <algorithm>

#include "deltabold/learning/replay.hpp"
#include "deltabold/learning/run.hpp"
#include "pipeline/config/model_declaration.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

using learning::Input;
using learning::Model;
using learning::Trial;

/// The agents' distinct models, named by type, with the default fitting settings.
Named<ModelConfig> list_distinct_models(const std::vector<AgentGroup>& groups) {
  Named<ModelConfig> models;
  std::vector<std::string> known;
  for (const AgentGroup& group : groups) {
    ModelConfig config;
    static_cast<ModelChoiceConfig&>(config) = static_cast<const ModelChoiceConfig&>(group.entry->value);
    const std::string identity = to_yaml(config.get_resolved_node(), ".");
    if (std::ranges::count(known, identity) > 0) continue;
    known.push_back(identity);
    const bool is_taken = find_entry(models, group.model.name) != nullptr;
    models.push_back({is_taken ? group.entry->name : group.model.name, group.entry->location, config});
  }
  return models;
}

void add_aliases(const simulate::Task& task, Config& config) {
  for (const auto& entry : config.models) {
    for (const Input& input : declare_model(entry.value).inputs) {
      const auto alias = task.aliases.find(input.name);
      if (alias == task.aliases.end() || find_entry(config.trials.inputs, input.name) != nullptr) continue;
      config.trials.inputs.push_back(
          {input.name, entry.location, expr::Expression::make_column_reference(alias->second)});
    }
  }
}

/// A model with the union of the inputs, so that one simulation provides outcomes for every model.
Model merge_model_inputs(const Model& agent, const std::vector<ModelSetup>& setups) {
  Model all = agent;
  for (const ModelSetup& setup : setups) {
    for (const Input& input : setup.model.inputs) {
      if (std::ranges::count(all.inputs, input.name, &Input::name) == 0) all.inputs.push_back(input);
    }
  }
  return all;
}

void copy_response(const Trial& from, const Model& all, Trial& to, const Model& model) {
  to.options = from.options;
  to.response = from.response;
  for (std::size_t index = 0; index < model.inputs.size(); ++index) {
    if (!model.inputs[index].follows_response()) continue;
    to.inputs[index] = from.inputs[std::ranges::find(all.inputs, model.inputs[index].name, &Input::name) -
                                   all.inputs.begin()];
  }
}

/// The agent's responses to one subject's trials, with the outcomes that any of the models reads.
learning::Trials replay_subject(const AgentGroup& group, std::size_t participant, const Model& all,
                                const learning::Trials& observed, Random& random) {
  learning::Trials agent_trials = observed;
  for (Trial& trial : agent_trials) trial.inputs.resize(group.model.inputs.size());
  learning::Trials result = observed;
  const learning::Replay replay(all, observed);
  const auto assign_outcomes = [&](std::size_t index, Trial& trial) {
    result[index].response = trial.response;
    replay.assign_outcomes(index, result[index], random);
    copy_response(result[index], all, trial, group.model);
  };
  group.run_simulation([&] {
    learning::simulate_trials(all, group.values[participant], agent_trials, assign_outcomes, random);
  });
  return result;
}

/// Adds a real subject's trials to `setup`, with the simulated responses and outcomes in place of the
/// observed ones.
void add_agent(const ModelSetup& real, std::size_t subject, const Model& all,
               const learning::Trials& simulated, ModelSetup& setup) {
  if (real.model.get_response_name() != all.get_response_name()) {
    throw InputError("invalid_config", real.config->get_location(),
                     "the model's response type differs from that of the agents", "remove the model");
  }
  setup.given.push_back(real.given[subject]);
  learning::Trials& trials = setup.trials.by_subject.emplace_back(real.trials.by_subject[subject]);
  for (std::size_t trial = 0; trial < trials.size(); ++trial)
    copy_response(simulated[trial], all, trials[trial], real.model);
}

}  // namespace

SimulatedStudy::SimulatedStudy(const SimulationConfig& config, const std::vector<AgentGroup>& groups) {
  if (!config.sessions.empty())
    throw InputError("invalid_config", config.get_location("sessions"),
                     "only `deltabold simulate` accepts the key sessions", "remove this key");
  Config& analysis = study_.config;
  analysis.seed = config.seed;
  analysis.dataset = config.dataset;
  analysis.trials = config.trials;
  analysis.models = config.models.empty() ? list_distinct_models(groups) : config.models;
  if (config.has_key("dataset")) {
    replay_dataset(config, groups);
    return;
  }
  add_aliases(find_task(config), analysis);
  study_.subjects = simulate_subjects(config, groups);
  study_.participants = make_agent_table(groups);
  for (std::size_t index = 0; index < study_.subjects.size(); ++index)
    study_.subjects[index].participants_row = index;
  ErrorCollector errors;
  attach_trials(study_, errors);
  errors.throw_errors();
  setups_ = prepare_models(study_);
}

void SimulatedStudy::replay_dataset(const SimulationConfig& config, const std::vector<AgentGroup>& groups) {
  study_.config.check_inputs();
  study_ = load_study(study_.config, {}, LoadLevel::behaviour);
  std::vector<Model> agent_models;
  agent_models.reserve(groups.size());
  for (const AgentGroup& group : groups) agent_models.push_back(group.model);
  const std::vector<ModelSetup> real = prepare_models(study_, agent_models);
  setups_ = real;
  for (ModelSetup& setup : setups_) {
    setup.trials.by_subject.clear();
    setup.given.clear();
  }

  std::size_t count = 0;
  for (const AgentGroup& group : groups) {
    Model all = merge_model_inputs(group.model, real);
    const ModelTrials observed = read_model_trials(study_, all, group.entry->value, group.entry->location);
    for (std::size_t participant = 0; participant < group.values.size(); ++participant, ++count) {
      const std::size_t subject = participant % study_.subjects.size();
      Random random = group.make_random_stream(config.seed, "trials", participant);
      const learning::Trials simulated =
          replay_subject(group, participant, all, observed.by_subject[subject], random);
      for (std::size_t index = 0; index < real.size(); ++index)
        add_agent(real[index], subject, all, simulated, setups_[index]);
    }
  }
  study_.subjects.assign(count, {});
  for (std::size_t index = 0; index < count; ++index)
    study_.subjects[index].label = format_agent_label(index, count);
}

}  // namespace deltabold::pipeline
