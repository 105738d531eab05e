#include "pipeline/load/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/load/joined_tables.hpp"
#include "pipeline/load/response_name.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/trial_order.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

using expr::no_row;

void group_rows(const Study& study, Subject& subject) {
  Trials& trials = subject.trials;
  for (const Run& run : subject.runs)
    trials.run_starts.push_back(trials.run_starts.back() + run.events.get_row_count());
  trials.row_trials.assign(trials.run_starts.back(), no_row);

  const TrialsConfig& config = study.config.trials;
  const expr::Scope scope = make_event_scope(study, subject);
  const std::vector<std::size_t> rows = expr::select_rows(config.where, scope, scope.list_all_rows());
  trials.first_row = expr::select_rows(config.starts, scope, rows);
  for (const std::size_t row : trials.first_row) trials.run.push_back(get_row_run(trials, row));
  for (const std::size_t row : rows) {
    const std::size_t opened = std::ranges::upper_bound(trials.first_row, row) - trials.first_row.begin();
    if (opened > 0 && row < trials.run_starts[trials.run[opened - 1] + 1])
      trials.row_trials[row] = opened - 1;
  }
  trials.missed.assign(trials.size(), false);
  if (trials.size() == 0) {
    throw InputError("insufficient_data", {subject.runs[0].events.get_file()},
                     fmt::format("{} has no trials", subject.get_name()),
                     "check the events, trials.where and trials.starts, or exclude the participant");
  }
}

std::vector<bool> evaluate_stated_misses(const expr::Expression& missed, const Study& study,
                                         const Subject& subject) {
  const Trials& trials = subject.trials;
  const expr::Scope scope = make_event_scope(study, subject);
  const expr::Column values = evaluate_on_trial_rows(missed, study, subject, Markers::missing_text);
  std::vector<bool> flags(trials.size(), false);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (trials.row_trials[row] == no_row) continue;
    if (!values[row].is_number()) {
      throw expr::make_row_error(
          missed, scope, row,
          fmt::format("is {}, so it is not clear whether this trial was missed", values[row].get_label()),
          "make it true or false on every trial, as in: missing(x) or x == 0");
    }
    if (values[row].number != 0) flags[trials.row_trials[row]] = true;
  }
  return flags;
}

/// Where a response is made from several columns, a marker in one of them may or may not mean a miss.
void reject_hidden_markers(const expr::Expression& response, const expr::Column& values, const Study& study,
                           const Subject& subject) {
  const expr::Column unmarked = evaluate_on_trial_rows(response, study, subject, Markers::not_available);
  std::vector<bool> has_value(values.size(), false);
  for (std::size_t row = 0; row < unmarked.size(); ++row) {
    if (!unmarked[row].is_missing()) has_value[subject.trials.row_trials[row]] = true;
  }
  for (std::size_t trial = 0; trial < values.size(); ++trial) {
    if (has_value[trial] || values[trial].is_missing()) continue;
    throw expr::make_row_error(
        response, make_trial_scope(study, subject), trial,
        "reads a marker such as None, so it is not clear whether this trial was missed",
        "say which trials were, as in trials.missed: missing(COLUMN)");
  }
}

std::vector<bool> find_misses(const Study& study, const Subject& subject) {
  const TrialsConfig& config = study.config.trials;
  if (!config.missed.empty()) return evaluate_stated_misses(config.missed, study, subject);
  std::vector<bool> flags(subject.trials.size(), false);
  const std::string name = find_response_name(study, subject);
  const std::optional<expr::Expression> response =
      name.empty() ? std::nullopt : find_trial_input(name, study, subject);
  if (!response) return flags;
  const expr::Column values = read_input_values(name, *response, study, subject);
  if (name != "go" && response->list_names().size() > 1)
    reject_hidden_markers(*response, values, study, subject);
  for (std::size_t trial = 0; trial < flags.size(); ++trial) flags[trial] = values[trial].is_missing();
  const std::size_t count = std::ranges::count(flags, true);
  if (4 * count > flags.size()) {
    throw InputError("inconsistent_data", {subject.runs[0].events.get_file()},
                     fmt::format("\"{}\" is n/a or marks no response on {} of {} trials of {}",
                                 response->get_source(), count, flags.size(), subject.get_name()),
                     fmt::format("if those are all misses, write trials.missed: missing({}); if they are "
                                 "other rows, set trials.where or "
                                 "trials.starts; if withholding is a choice, code it as one",
                                 response->get_source()));
  }
  return flags;
}

/// Trial numbers that are counted here would change with the sorting, and might no longer be those of the
/// table.
void require_stored_keys(const Study& study, const Subject& subject) {
  for (const auto& table : study.config.trials.tables) {
    for (const std::string& key : table.value.by) {
      if ((key != "trial" && key != "trial_total") || has_events_column(subject, key)) continue;
      throw InputError(
          "ambiguous_order", table.value.get_location("by"),
          fmt::format("the rows of the events are not in time order, so it is not clear what {} counts", key),
          "join by a column of the events, such as onset; or write trials.order_by: onset if it counts "
          "in time order",
          {subject.get_name()});
    }
  }
}

/// Returns whether the rows had to be sorted.
bool read_trials(const Study& study, Subject& subject, bool needs_order) {
  const auto read_rows = [&] {
    subject.trials = {};
    group_rows(study, subject);
    subject.trials.missed = find_misses(study, subject);
  };
  read_rows();
  if (!needs_order || !sort_trials(study, subject)) return false;
  if (study.config.trials.order_by.empty()) require_stored_keys(study, subject);
  read_rows();
  return true;
}

void log_trials(const Study& study, std::vector<std::string> sorted) {
  std::erase(sorted, "");
  std::size_t total = 0;
  std::size_t missed = 0;

  for (const Subject& subject : study.subjects) {
    const std::size_t missed_count = std::ranges::count(subject.trials.missed, true);
    log_detail(fmt::format("{}: {} runs, {} trials, {} missed", subject.get_name(), subject.runs.size(),
                           subject.trials.size(), missed_count));
    total += subject.trials.size();
    missed += missed_count;
  }
  log_info(fmt::format("{} {}, {} trials, {} missed", study.subjects.size(),
                       study.has_separate_sessions() ? "sessions" : "participants", total, missed));
  if (!sorted.empty())
    log_info(fmt::format("the trials of {} were sorted into time order", format_truncated_list(sorted, 4)));
}

}  // namespace

void attach_trials(Study& study, ErrorCollector& errors) {
  std::vector<JoinedTable> tables;
  ErrorCollector unreadable;
  for (const auto& table : study.config.trials.tables)
    unreadable.try_action([&] { tables.emplace_back(table, study); });
  unreadable.throw_errors();

  const bool needs_order = !study.config.trials.order_by.empty() || depends_on_trial_order(study.config);
  std::vector<std::string> sorted(study.subjects.size());
  std::vector used(tables.size(), std::vector<std::vector<std::size_t>>(study.subjects.size()));
  run_parallel_loop(study.subjects.size(), [&](std::size_t i) {
    Subject& subject = study.subjects[i];
    const bool is_valid = errors.try_action([&] {
      if (read_trials(study, subject, needs_order)) sorted[i] = subject.get_name();
      for (std::size_t t = 0; t < tables.size(); ++t) used[t][i] = tables[t].join_columns(study, subject);
    });
    if (!is_valid) subject.trials = {};
  });
  if (std::erase_if(study.subjects, [](const Subject& subject) { return subject.trials.size() == 0; }) > 0)
    return;
  for (std::size_t t = 0; t < tables.size(); ++t)
    errors.try_action([&] { tables[t].require_all_rows_used(study, used[t]); });
  log_trials(study, std::move(sorted));
}

}  // namespace deltabold::pipeline
