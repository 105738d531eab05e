#include <fmt/core.h>

#include <algorithm>

#include "deltabold/expr/spelling.hpp"
#include "pipeline/load/participants.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

using expr::Column;
using expr::no_row;
using expr::Value;

/// A column that one run has, all must have.
std::optional<Column> read_events_column(const Subject& subject, const std::string& name) {
  if (!has_events_column(subject, name)) return std::nullopt;
  Column column;
  column.reserve(subject.trials.row_trials.size());
  for (const Run& run : subject.runs) {
    // BIDS allows a run without events, whose file need not name the study's own columns.
    if (run.events.get_row_count() > 0 || !(run.is_excluded || run.events.find_column("onset")))
      std::ranges::transform(run.events.get_cells(name), std::back_inserter(column), Value::parse_cell);
  }
  return column;
}

/// As in any table, letter case matters only where it tells two columns apart.
const Column* find_joined_column(const Trials& trials, const std::string& name) {
  if (trials.joined.empty()) return nullptr;
  std::vector<std::string> names;
  for (const auto& joined : trials.joined) names.push_back(joined.first);
  const std::optional<std::size_t> index = io::Table(names).find_column(name);
  return index ? &trials.joined.at(names[*index]) : nullptr;
}

std::optional<Column> run_column(const Study& study, const Subject& subject, const std::string& name) {
  Column column;
  for (std::size_t i = 0; i < subject.runs.size(); ++i) {
    const Run& run = subject.runs[i];
    std::optional<Value> value =
        find_participant_value(study, subject, bids::get_entity(run.entities, "ses"), name);
    if (name == "run")
      value = run.entities.contains("run") ? Value::parse_cell(run.entities.at("run")) : Value{double(i + 1)};
    if (!value) return std::nullopt;
    column.resize(column.size() + run.events.get_row_count(), *value);
  }
  return column;
}

/// Blames the subject's file, and not the config. Two others are enough to tell, in a study of any size.
void require_if_others_have(const Study& study, const Subject& subject, const std::string& name) {
  if (!has_events_column(study.subjects.front(), name) && !has_events_column(study.subjects.back(), name))
    return;
  throw InputError("missing_column", subject.runs[0].events.get_header_location(),
                   fmt::format("no column \"{}\", which other participants have", name),
                   "add it, or list the participant under dataset.exclude with the reason");
}

Column make_trial_numbers(const Trials& trials, bool within_run) {
  Column numbers(trials.size());
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    const bool restarts = trial == 0 || (within_run && trials.run[trial] != trials.run[trial - 1]);
    numbers[trial].number = restarts ? 1 : numbers[trial - 1].number + 1;
  }
  return broadcast_to_rows(numbers, trials);
}

/// For each trial, the last answered one before it.
std::vector<std::size_t> find_previous_trials(const Trials& trials) {
  std::vector<std::size_t> previous(trials.size(), no_row);
  for (std::size_t trial = 1; trial < trials.size(); ++trial) {
    previous[trial] = trials.missed[trial - 1] ? previous[trial - 1] : trial - 1;
  }
  return previous;
}

void set_order(expr::Scope& scope, const Trials& trials) {
  for (std::size_t run = 0; run + 1 < trials.run_starts.size(); ++run) {
    scope.first.resize(trials.run_starts[run + 1], trials.run_starts[run]);
  }
  scope.previous.assign(scope.row_count, no_row);
  scope.excluded_from_summaries.assign(scope.row_count, false);
  scope.next_in_trial.assign(scope.row_count, no_row);
  std::vector<std::vector<std::size_t>> rows(trials.size());
  for (std::size_t row = 0; row < scope.row_count; ++row) {
    if (trials.row_trials[row] != no_row) rows[trials.row_trials[row]].push_back(row);
  }
  const std::vector<std::size_t> previous = find_previous_trials(trials);
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    const std::vector<std::size_t>& trial_rows = rows[trial];
    for (std::size_t i = 0; i < trial_rows.size(); ++i) {
      scope.excluded_from_summaries[trial_rows[i]] = trials.missed[trial];
      scope.next_in_trial[trial_rows[i]] = trial_rows[(i + 1) % trial_rows.size()];
      if (previous[trial] == no_row) continue;
      // The row in the same position is looked at first, if the two trials are alike.
      const std::vector<std::size_t>& before = rows[previous[trial]];
      scope.previous[trial_rows[i]] = before[before.size() == trial_rows.size() ? i : 0];
    }
  }
}

/// The rest of `name` if it starts with `qualifier` and a dot, or else empty.
std::string remove_qualifier(const std::string& name, const std::string& qualifier) {
  return name.starts_with(qualifier + ".") ? name.substr(qualifier.size() + 1) : "";
}

/// Warns if `name`, which is read as the events' column, has other values in the source `qualifier`.
void warn_if_ambiguous(const Study& study, const std::string& name, const Column& column,
                       const std::string& qualifier,
                       const std::function<std::optional<Column>()>& read_other) {
  std::optional<Column> other;
  // That source is not used here, so its errors are not reported here.
  ErrorCollector().try_action([&] { other = read_other(); });
  const auto is_consistent = [](const Value& a, const Value& b) {
    return a.is_missing() || b.is_missing() || a == b;
  };
  if (!other || std::ranges::equal(column, *other, is_consistent)) return;
  study.add_warning(
      {"ambiguous_name",
       {},
       fmt::format("an expression reads \"{}\" as the column of the events, but {}.{} has other values", name,
                   qualifier, name),
       fmt::format("write events.{0} or {1}.{0}", name, qualifier)});
}

std::optional<Column> find_source_column(const Study& study, const Subject& subject,
                                         const std::string& name) {
  const Trials& trials = subject.trials;
  if (const Column* joined = find_joined_column(trials, name)) {
    if (!has_events_column(subject, name)) return broadcast_to_rows(*joined, trials);
    throw InputError("ambiguous_name", study.config.trials.get_location("tables"),
                     fmt::format("\"{}\" is a column both of the events and of a joined table", name),
                     "give the table another name under trials.tables");
  }
  if (std::optional<Column> column = read_events_column(subject, name)) {
    if (study.participants && study.participants->find_column(name) && !is_participant_id_column(name))
      warn_if_ambiguous(study, name, *column, "participants",
                        [&] { return run_column(study, subject, name); });
    return column;
  }
  if (name == "trial" || name == "trial_total") return make_trial_numbers(trials, name == "trial");
  if (std::optional<Column> column = run_column(study, subject, name)) return column;
  if (const std::string rest = remove_qualifier(name, "events"); !rest.empty())
    return read_events_column(subject, rest);
  if (const std::string rest = remove_qualifier(name, "participants"); !rest.empty())
    return run_column(study, subject, rest);
  require_if_others_have(study, subject, name);
  return std::nullopt;
}

void clear_markers(const expr::Expression& expression, const Study& study, Column& column) {
  for (Value& value : column) {
    if (expr::is_no_response_marker(value) && !expr::has_text_literal(expression, value.text) &&
        std::ranges::count(study.config.trials.options, value.text) == 0)
      value = {};
  }
}

/// The event scope without the `trials` inputs, which therefore cannot refer to each other.
expr::Scope make_source_scope(const Study& study, const Subject& subject) {
  const Trials& trials = subject.trials;
  expr::Scope scope{.row_count = trials.row_trials.size()};
  scope.find_column = [&](const std::string& name) { return find_source_column(study, subject, name); };
  scope.list_names = [&] {
    std::vector<std::string> names = subject.runs[0].events.get_names();
    for (const auto& joined : trials.joined) names.push_back(joined.first);
    if (study.participants) std::ranges::copy(study.participants->get_names(), std::back_inserter(names));
    return names;
  };
  scope.get_location = [&subject](std::size_t row) { return get_row_location(subject, row); };
  set_order(scope, trials);
  return scope;
}

/// Each trial's first value that is not n/a. Unless `description` is empty, the others must agree with it.
Column collapse_rows(const Column& by_row, const Trials& trials, const expr::Scope& scope,
                     const std::string& description) {
  Column by_trial(trials.size());
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    if (trials.row_trials[row] == no_row || by_row[row].is_missing()) continue;
    Value& value = by_trial[trials.row_trials[row]];
    if (value.is_missing()) value = by_row[row];
    if (description.empty() || value == by_row[row]) continue;
    throw InputError("inconsistent_data", scope.get_location(row),
                     fmt::format("\"{}\" is both {} and {} within one trial", description, value.get_label(),
                                 by_row[row].get_label()),
                     "pick the row, as in if(trial_type == \"feedback\", x, n/a), and check trials.starts");
  }
  return by_trial;
}

}  // namespace

Column broadcast_to_rows(const Column& by_trial, const Trials& trials) {
  Column by_row(trials.row_trials.size());
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    if (trials.row_trials[row] != no_row) by_row[row] = by_trial[trials.row_trials[row]];
  }
  return by_row;
}

Column evaluate_on_trial_rows(const expr::Expression& expression, const Study& study, const Subject& subject,
                              Markers markers) {
  const Trials& trials = subject.trials;
  expr::Scope scope = make_source_scope(study, subject);
  scope.has_response_markers = markers != Markers::text;
  if (markers == Markers::not_available && expression.get_root().op != expr::Op::exact) {
    scope.find_column = [&, read_column = scope.find_column](const std::string& name) {
      std::optional<Column> column = read_column(name);
      if (column) clear_markers(expression, study, *column);
      return column;
    };
  }
  if (!study.config.trials.starts.empty()) {
    scope.find_column = [&trials, source = scope](const std::string& name) {
      std::optional<Column> column = source.find_column(name);
      if (!column) return column;
      const Column filling = broadcast_to_rows(collapse_rows(*column, trials, source, ""), trials);
      for (std::size_t row = 0; row < filling.size(); ++row) {
        if ((*column)[row].is_missing()) (*column)[row] = filling[row];
      }
      return column;
    };
  }
  std::vector<std::size_t> rows = scope.list_all_rows();
  std::erase_if(rows, [&](std::size_t row) { return trials.row_trials[row] == no_row; });
  Column values = expr::evaluate_expression(expression, scope, rows);
  Column by_row(scope.row_count);
  for (std::size_t i = 0; i < rows.size(); ++i) by_row[rows[i]] = std::move(values[i]);
  return by_row;
}

Column evaluate_trial_values(const expr::Expression& expression, const Study& study, const Subject& subject) {
  return collapse_rows(evaluate_on_trial_rows(expression, study, subject), subject.trials,
                       make_source_scope(study, subject), expression.get_source());
}

Column read_input_values(const std::string& name, const expr::Expression& expression, const Study& study,
                         const Subject& subject) {
  const bool is_option =
      name.starts_with("option") && name.find_first_not_of("0123456789", 6) == std::string::npos;
  Markers markers = name == "go" ? Markers::missing_text : Markers::text;
  if (is_option || name == "choice" || name == "chosen" || name == "rt_ms")
    markers = expression.list_names().size() == 1 ? Markers::not_available : Markers::missing_text;
  return collapse_rows(evaluate_on_trial_rows(expression, study, subject, markers), subject.trials,
                       make_source_scope(study, subject), expression.get_source());
}

expr::Scope make_event_scope(const Study& study, const Subject& subject) {
  const Named<expr::Expression>& inputs = study.config.trials.inputs;
  return make_source_scope(study, subject)
      .add_names(list_entry_names(inputs), [&](const std::string& name) -> std::optional<Column> {
        const auto* input = find_entry(inputs, name);
        if (input == nullptr) input = find_entry(inputs, remove_qualifier(name, "trials"));
        if (input == nullptr) return std::nullopt;
        const auto read_input = [&] {
          return broadcast_to_rows(read_input_values(input->name, input->value, study, subject),
                                   subject.trials);
        };
        const auto is_column = [&](const Run& run) {
          return std::ranges::count(run.events.get_names(), name) > 0;
        };
        if (std::ranges::none_of(subject.runs, is_column)) return read_input();
        std::optional<Column> column = read_events_column(subject, name);
        if (column) warn_if_ambiguous(study, name, *column, "trials", read_input);
        return column;
      });
}

expr::Scope make_trial_scope(const Study& study, const Subject& subject) {
  const Trials& trials = subject.trials;
  const expr::Scope events = make_event_scope(study, subject);
  expr::Scope scope{.row_count = trials.size(),
                    .list_names = events.list_names,
                    .previous = find_previous_trials(trials),
                    .excluded_from_summaries = trials.missed};
  scope.find_column = [&trials, events](const std::string& name) -> std::optional<Column> {
    const std::optional<Column> column = events.find_column(name);
    if (!column) return std::nullopt;
    return collapse_rows(*column, trials, events, name);
  };
  scope.get_location = [&trials, get_row_location = events.get_location](std::size_t trial) {
    return get_row_location(trials.first_row[trial]);
  };
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    scope.first.push_back(trial > 0 && trials.run[trial] == trials.run[trial - 1] ? scope.first.back()
                                                                                  : trial);
  }
  return scope;
}

std::optional<expr::Expression> find_trial_input(const std::string& name, const Study& study,
                                                 const Subject& subject) {
  const TrialsConfig& config = study.config.trials;
  if (const auto* input = find_entry(config.inputs, name)) return input->value;
  if (!has_events_column(subject, name)) return std::nullopt;
  return expr::Expression::make_column_reference(name);
}

}  // namespace deltabold::pipeline
