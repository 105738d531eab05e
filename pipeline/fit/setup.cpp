#include "pipeline/fit/setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

#include "deltabold/core/text.hpp"
#include "deltabold/expr/spelling.hpp"
#include "deltabold/learning/catalogue.hpp"
#include "deltabold/learning/outcome_scale.hpp"
#include "deltabold/learning/parameter_effects.hpp"
#include "pipeline/config/model_declaration.hpp"
#include "pipeline/fit/cohorts.hpp"
#include "pipeline/fit/given_parameters.hpp"
#include "pipeline/fit/labels.hpp"
#include "pipeline/load/participants.hpp"
#include "pipeline/load/trials.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

using learning::Parameter;

/// Adapts the default priors and bounds to the scale of the outcomes. Configured values are in the data's
/// units.
void apply_outcome_scale(const Study& study, ModelSetup& setup) {
  constexpr double max_unit_ratio = 5;
  const ModelConfig& config = *setup.config;
  const double scale = learning::measure_outcome_scale(setup.model, setup.trials.by_subject);
  std::vector<std::string> rescaled_names;
  bool has_default_range = false;
  for (Parameter& parameter : setup.model.parameters) {
    const bool has_bounds = find_entry(config.bounds, parameter.name) != nullptr;
    const bool has_prior = find_entry(config.priors, parameter.name) != nullptr;
    const bool has_value = is_given(setup, parameter);
    has_default_range = has_default_range || !(has_bounds || has_value);
    if (parameter.outcome_power == 0 || scale == 1) continue;
    Parameter rescaled = learning::rescale_parameter(parameter, scale);
    if (has_prior) rescaled.prior = parameter.prior;
    if (has_bounds) {
      rescaled.low = parameter.low;
      rescaled.high = parameter.high;
    } else if (has_prior || has_value || parameter.start) {
      // A configured value or prior may lie anywhere within the declared bounds.
      rescaled.low = std::min(rescaled.low, parameter.low);
      rescaled.high = std::max(rescaled.high, parameter.high);
    }
    parameter = rescaled;
    if (!has_value && !(has_bounds && has_prior)) rescaled_names.push_back(parameter.name);
  }
  if (!rescaled_names.empty()) {
    setup.outcome_scale = scale;
    setup.trials.notes.push_back(
        fmt::format("the default bounds and priors of {} follow the outcomes' scale of {:g}",
                    join_strings(rescaled_names), scale));
  }
  if (setup.model.assumes_unit_outcomes && has_default_range && std::max(scale, 1 / scale) > max_unit_ratio) {
    study.add_warning({"outcome_scale", config.get_location(),
                       fmt::format("{} assumes outcomes of a magnitude near 1, but their scale is {:g}",
                                   setup.model.name, scale),
                       fmt::format("divide them under trials, as in reward: reward / {:g}", scale)});
  }
}

/// A parameter without effect would be reported at the mode of its prior, or at an arbitrary value.
void require_parameter_effects(const ModelSetup& setup) {
  std::vector<std::size_t> ineffective;
  for (std::size_t index = 0; index < setup.model.parameters.size(); ++index) {
    if (setup.is_free(index)) ineffective.push_back(index);
  }
  for (std::size_t subject = 0; subject < setup.given.size() && !ineffective.empty(); ++subject) {
    ineffective = learning::find_ineffective_parameters(setup.model, setup.trials.by_subject[subject],
                                                        setup.given[subject], std::move(ineffective));
  }
  ErrorCollector errors;
  for (const std::size_t index : ineffective) {
    const Parameter& parameter = setup.model.parameters[index];
    errors.add_error(
        {"ineffective_parameter", setup.location,
         fmt::format(
             "model {}: the parameter {}{} has no effect on any participant's likelihood, so it cannot "
             "be estimated",
             setup.name, parameter.name,
             parameter.description.empty() ? "" : " (" + parameter.description + ")"),
         fmt::format(
             "check the coding of the inputs under trials, and `reset`; or give it a value, as in "
             "parameters: {{{}: {:g}}}",
             parameter.name,
             parameter.levels.empty() ? std::midpoint(parameter.low, parameter.high) : parameter.low)});
  }
  errors.throw_errors();
}

/// Sets `setup.shared`, and rejects the keys about fitting that would have no effect.
void read_fitting_keys(const Study& study, ModelSetup& setup) {
  const ModelConfig& config = *setup.config;
  const auto require_free = [&](const std::string& name, const SourceLocation& location) {
    const std::size_t index = get_parameter_index(setup.model, name, location);
    if (setup.is_free(index)) return index;
    throw InputError("invalid_config", location,
                     fmt::format("{} is not fitted, so this key has no effect", name),
                     fmt::format("remove the key, or fit the parameter with free: [{}] and no value", name));
  };
  for (const auto& prior : config.priors) require_free(prior.name, prior.location);
  for (const auto& start : config.start)
    check_value(setup.model.parameters[require_free(start.name, start.location)], start.value,
                start.location);
  for (const std::string& name : config.shared)
    setup.shared.push_back(require_free(name, config.get_location("shared")));
  for (const auto& bounds : config.bounds) {
    const std::size_t index = get_parameter_index(setup.model, bounds.name, bounds.location);
    if (!setup.is_free(index))
      check_value(setup.model.parameters[index], setup.given.front()[index], bounds.location);
  }
  if (!config.shared.empty() && !study.has_separate_sessions()) {
    throw InputError("invalid_config", config.get_location("shared"),
                     "shared requires separate sessions, but each participant is fitted as one session",
                     "set dataset.sessions: separate, or remove shared");
  }
  if (config.method == learning::Method::hierarchical && study.subjects.size() < 3 &&
      !setup.list_free_names().empty()) {
    throw InputError("insufficient_data", config.get_location("method"),
                     "a hierarchical fit needs at least three participants", "use method: map");
  }
}

void mark_scored(const Study& study, ModelSetup& setup) {
  ErrorCollector errors;
  for (std::size_t index = 0; index < study.subjects.size(); ++index) {
    const Subject& subject = study.subjects[index];
    learning::Trials& trials = setup.trials.by_subject[index];
    std::vector<std::size_t> answered;
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      if (trials[trial].is_missed() || !trials[trial].scored) continue;
      answered.push_back(trial);
      trials[trial].scored = false;
    }
    const std::vector<std::size_t> scored =
        expr::select_rows(setup.config->scored, make_trial_scope(study, subject), answered);
    for (const std::size_t trial : scored) trials[trial].scored = true;
    if (scored.size() > 1 || setup.list_free_names().empty()) continue;
    errors.add_error(
        {"insufficient_data",
         {subject.runs.front().events.get_file()},
         fmt::format("{} has {} trials to fit {} to", subject.get_name(), scored.size(), setup.name),
         "list the participant under dataset.exclude with the reason"});
  }
  errors.throw_errors();
}

void make_prior_groups(const Study& study, ModelSetup& setup) {
  const expr::Expression& by = setup.config->prior_by;
  if (by.empty()) return;
  std::map<expr::Value, std::vector<std::size_t>, decltype(&is_ordered_before)> groups(&is_ordered_before);
  const expr::Scope scope = make_participant_scope(study);
  const expr::Column labels = expr::evaluate_expression(by, scope);
  expr::SpellingIndex().check_column(by, labels, scope.get_location);
  for (std::size_t subject = 0; subject < labels.size(); ++subject) {
    if (!labels[subject].is_missing()) groups[labels[subject]].push_back(subject);
  }
  for (const auto& [label, subjects] : groups) {
    if (const int count = analysis::count_participants(list_subject_ids(study), subjects); count < 3) {
      throw InputError(
          "insufficient_data", by.get_location(),
          fmt::format("{} is {} for only {} participants", by.get_source(), label.get_label(), count),
          "define groups of at least three participants; participants for whom prior_by is n/a are omitted");
    }
    setup.prior_groups.emplace_back(label.get_label(), subjects);
  }
  if (groups.size() < 2 || setup.list_free_names().empty()) {
    throw InputError("invalid_config", by.get_location(),
                     "prior_by requires at least two groups and a free parameter", "remove prior_by");
  }
}

/// Without the members that depend on the study's data.
analysis::ModelSpec make_model_spec(const Entry<ModelConfig>& entry, std::uint64_t seed) {
  const ModelConfig& config = entry.value;
  return {.name = entry.name,
          .location = config.get_location(),
          .model = declare_fitted_model(config),
          .method = config.method,
          .seed = seed,
          .min_search_count = config.searches,
          .has_intervals = config.intervals,
          .uses_group_mean = config.use == ModelConfig::Use::group_mean,
          .simulation_count = config.simulations};
}

void complete_setup(const Study& study, ModelSetup& setup) {
  setup.trials = read_model_trials(study, setup.model, *setup.config, setup.location);
  apply_outcome_scale(study, setup);
  read_given_parameters(study, setup);
  read_fitting_keys(study, setup);
  mark_scored(study, setup);
  require_parameter_effects(setup);
  make_prior_groups(study, setup);
}

}  // namespace

analysis::FitProgressFactory ModelSetup::make_progress_factory() const {
  return [label = "fitting " + name](std::size_t participant_count) {
    const auto progress = std::make_shared<Progress>(label, double(participant_count));
    return [progress] { progress->add_progress(); };
  };
}

Fingerprint ModelSetup::compute_fingerprint(const Study& study) const {
  Node settings = config->get_resolved_node();
  std::erase_if(settings.items,
                [](const Node& item) { return item.key == "use" || item.key == "simulations"; });
  Fingerprint result;
  result.add_settings(settings).add_text(std::to_string(study.config.seed));
  result.add_numbers(std::vector<double>{outcome_scale, double(imported_parameter_count)});
  if (!config->rules.empty()) {
    result.add_file(config->rules);
    for (const learning::LabelSet& set : trials.label_sets)
      result.add_text(join_strings(format_labels(set.values), "\t"));
  }
  for (const auto& [label, subjects] : prior_groups)
    result.add_text(label).add_numbers(std::vector<double>(subjects.begin(), subjects.end()));
  for (std::size_t subject = 0; subject < given.size(); ++subject) {
    std::vector<double> numbers = given[subject];
    for (const learning::Trial& trial : trials.by_subject[subject]) {
      numbers.insert(numbers.end(), {trial.response, double(trial.reset), double(trial.scored)});
      numbers.insert(numbers.end(), trial.options.begin(), trial.options.end());
      numbers.insert(numbers.end(), trial.inputs.begin(), trial.inputs.end());
    }
    result.add_text(study.subjects[subject].get_name()).add_numbers(numbers);
  }
  return result;
}

std::vector<ModelSetup> prepare_models(const Study& study, std::vector<learning::Model> readers) {
  std::vector<ModelSetup> setups;
  ErrorCollector errors;
  for (const auto& entry : study.config.models) {
    errors.try_action([&] {
      setups.push_back({make_model_spec(entry, study.config.seed), &entry.value});
      readers.push_back(setups.back().model);
    });
  }
  errors.throw_errors();
  // Without models, a line under `trials` can still name the response or serve the designs.
  if (readers.empty()) {
    for (const std::string& name : learning::list_built_in_names())
      readers.push_back(learning::make_built_in_model(name));
  }
  check_input_names(study.config.trials, readers);
  for (ModelSetup& setup : setups) errors.try_action([&] { complete_setup(study, setup); });
  errors.throw_errors();
  return setups;
}

}  // namespace deltabold::pipeline
