#include "pipeline/fit/resets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/expr/spelling.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

using expr::Value;

std::vector<bool> find_changes(const expr::Column& labels) {
  std::vector<bool> changes(labels.size(), false);
  Value last;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    if (labels[index].is_missing()) continue;
    changes[index] = !(labels[index] == last);
    last = labels[index];
  }
  return changes;
}

/// Whether the values are 1 on single trials and 0 on the others, as `trial == 1` is.
bool is_first_trial_indicator(const expr::Column& values) {
  for (std::size_t index = 1; index < values.size(); ++index) {
    const bool is_mark = values[index].number == 1 && values[index - 1].number == 0;
    if (values[index].number != 0 && !is_mark) return false;
  }
  return true;
}

std::vector<bool> find_column_resets(const Study& study, const Subject& subject,
                                     const ModelChoiceConfig& config) {
  const SourceLocation& location = config.get_location("reset");
  const expr::Expression expression = has_events_column(subject, config.reset)
                                          ? expr::Expression::make_column_reference(config.reset, location)
                                          : expr::Expression(config.reset, location);
  const expr::Scope scope = make_trial_scope(study, subject);
  const expr::Column values = expr::evaluate_expression(expression, scope);
  expr::SpellingIndex().check_column(expression, values, scope.get_location);
  if (!is_first_trial_indicator(values)) return find_changes(values);
  std::vector<bool> resets(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) resets[index] = values[index].number == 1;
  return resets;
}

/// For `reset: run` and `reset: session`, which an events column of that name must not contradict.
std::vector<bool> find_entity_resets(const Study& study, const Subject& subject,
                                     const ModelChoiceConfig& config) {
  expr::Column labels;
  for (const std::size_t run : subject.trials.run) {
    labels.push_back(config.reset == "run"
                         ? Value{double(run)}
                         : Value{not_available, bids::get_entity(subject.runs[run].entities, "ses")});
  }
  std::vector<bool> resets = find_changes(labels);
  const auto has_column = [&](const Run& run) { return run.events.find_column(config.reset).has_value(); };
  if (!std::ranges::all_of(subject.runs, has_column)) return resets;
  const std::vector<bool> column_resets = find_column_resets(study, subject, config);
  for (std::size_t index = 1; index < resets.size(); ++index) {
    if (resets[index] || !column_resets[index]) continue;
    throw InputError(
        "ambiguous_name", get_row_location(subject, subject.trials.first_row[index]),
        fmt::format("reset: {0} is ambiguous, as the column \"{0}\" changes within a {0}", config.reset),
        fmt::format("write reset: events.{} for the column, or rename the column", config.reset));
  }
  return resets;
}

}  // namespace

void mark_resets(const Study& study, const ModelChoiceConfig& config, ModelTrials& trials) {
  if (config.reset == "never") return;
  const bool is_entity = config.reset == "run" || config.reset == "session";
  // Separate sessions are always reset, which satisfies `reset: session` and `reset: run`.
  bool has_effect = is_entity && study.has_separate_sessions();
  for (std::size_t subject = 0; subject < study.subjects.size(); ++subject) {
    const std::vector<bool> resets =
        (is_entity ? find_entity_resets : find_column_resets)(study, study.subjects[subject], config);
    for (std::size_t index = 0; index < resets.size(); ++index) {
      trials.by_subject[subject][index].reset = resets[index];
      has_effect = has_effect || (resets[index] && index > 0);
    }
  }
  if (has_effect) return;
  study.add_warning(
      {"ineffective_reset", config.get_location("reset"),
       fmt::format("reset: {0} never restarts learning, since {0} does not change within any participant",
                   config.reset),
       "name the column that marks the blocks, as in reset: block, or remove reset"});
}

}  // namespace deltabold::pipeline
