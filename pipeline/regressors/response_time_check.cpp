#include "pipeline/regressors/response_time_check.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <regex>
#include <set>

#include "deltabold/analysis/design/event_checks.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/load/trials.hpp"
#include "pipeline/regressors/diagnostics.hpp"

namespace deltabold::pipeline {
namespace {

/// True for `response_time`, `RT`, `key_resp.rt`, `choiceRT`, `rt2` and `ReactionTime`.
bool is_response_time_name(const std::string& name) {
  static const std::regex word_boundary("([a-z])([A-Z])");
  static const std::regex pattern(
      "(^|[^a-z])(rts?|rtms|logrt|latency|(resp|response|reaction|decision)[^a-z]?times?)($|[^a-z])");
  return std::regex_search(to_lower(std::regex_replace(name, word_boundary, "$1_$2")), pattern);
}

/// NaN where the cell is not a number. A row without a value takes that of another row of its trial.
std::vector<double> read_response_times(const Study& study, const Subject& subject, const std::string& name) {
  const Trials& trials = subject.trials;
  expr::Column column(trials.row_trials.size());
  // A name that is ambiguous is an error only where the config uses it.
  ErrorCollector().try_action(
      [&] { column = make_event_scope(study, subject).find_column(name).value_or(column); });
  std::vector<double> by_trial(trials.size(), not_available);
  std::vector<double> by_row(column.size());
  std::ranges::transform(column, by_row.begin(), &expr::Value::number);
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    if (trials.row_trials[row] != expr::no_row && !std::isnan(by_row[row]))
      by_trial[trials.row_trials[row]] = by_row[row];
  }
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    if (trials.row_trials[row] != expr::no_row && std::isnan(by_row[row]))
      by_row[row] = by_trial[trials.row_trials[row]];
  }
  return by_row;
}

bool uses_only_response_times(const ModulatorLayout& modulator) {
  const std::vector<std::string> names = modulator.values[0].list_names();
  return !names.empty() && std::ranges::all_of(names, is_response_time_name);
}

}  // namespace

void check_response_times(const Study& study, const DesignLayout& design,
                          std::span<const std::vector<Occurrences>> events) {
  if (std::ranges::all_of(design.events, [](const EventLayout& event) { return event.modulators.empty(); }))
    return;
  std::set<std::string> names;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs)
      names.insert(run.events.get_names().begin(), run.events.get_names().end());
    for (const auto& column : subject.trials.joined) names.insert(column.first);
  }
  std::erase_if(names, std::not_fn(is_response_time_name));
  // An input under trials is computed from a column, which has then been found already.
  for (const auto& input : study.config.trials.inputs) {
    if (names.empty() && is_response_time_name(input.name)) names.insert(input.name);
  }
  std::vector<analysis::EventSpec> specs(design.events.size());
  std::vector<analysis::StudyOccurrences> occurrences(design.events.size());
  for (std::size_t e = 0; e < design.events.size(); ++e) {
    if (std::ranges::any_of(design.events[e].modulators, uses_only_response_times)) return;
    specs[e] = design.events[e].make_spec();
    occurrences[e] = select_event(events, e);
  }
  for (const std::string& name : names) {
    analysis::ResponseTimes times{name};
    for (const Subject& subject : study.subjects)
      times.values.push_back(read_response_times(study, subject, name));
    analysis::check_response_times(design.name, specs, occurrences, times, list_subject_names(study),
                                   *study.options.diagnostics);
  }
}

}  // namespace deltabold::pipeline
