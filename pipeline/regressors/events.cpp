#include "pipeline/regressors/events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/design/convolution.hpp"
#include "pipeline/load/subjects.hpp"

namespace deltabold::pipeline {
namespace {

using Rows = std::vector<std::size_t>;

/// The rows of the runs that get a design: those of missed trials, or all the others.
Rows list_candidate_rows(const Subject& subject, bool missed) {
  const Trials& trials = subject.trials;
  Rows rows;
  for (std::size_t run = 0; run < subject.runs.size(); ++run) {
    if (subject.runs[run].is_excluded) continue;
    for (std::size_t row = trials.run_starts[run]; row < trials.run_starts[run + 1]; ++row) {
      const std::size_t trial = trials.row_trials[row];
      if (missed == (trial != expr::no_row && trials.missed[trial])) rows.push_back(row);
    }
  }
  return rows;
}

/// The row that opens each missed trial.
Rows list_missed_trial_starts(const Subject& subject) {
  Rows rows = list_candidate_rows(subject, true);
  std::erase_if(
      rows, [&](std::size_t row) { return subject.trials.first_row[subject.trials.row_trials[row]] != row; });
  return rows;
}

/// A declared "missed" event takes the missed trials or, with a `where`, any rows that it names.
Rows select_missed_event_rows(const EventPart& part, const Subject& subject) {
  if (part.where.empty()) return list_missed_trial_starts(subject);
  Rows rows = list_candidate_rows(subject, true);
  std::ranges::copy(list_candidate_rows(subject, false), std::back_inserter(rows));
  return rows;
}

void add_times(Occurrences& event, const EventPart& part, const Rows& rows, const expr::Scope& scope) {
  const bool is_default_miss = event.layout == nullptr && event.name == missed_event;
  const std::vector<double> onsets = expr::evaluate_numbers(part.onset, scope, rows);
  const std::vector<double> durations = expr::evaluate_numbers(part.duration, scope, rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double duration = is_default_miss && std::isnan(durations[i]) ? 0 : durations[i];
    if (std::isnan(onsets[i])) {
      throw expr::make_row_error(
          part.onset, scope, rows[i], fmt::format("is n/a, so \"{}\" has no onset here", event.name),
          is_default_miss
              ? "give the design an event \"missed\" with an onset that missed trials have"
              : "exclude such rows with the event's where or, if the trial was missed, set trials.missed");
    }
    if (std::isnan(duration) || duration < 0) {
      throw expr::make_row_error(
          part.duration, scope, rows[i],
          fmt::format("is {}, so \"{}\" has no duration here", expr::Value{duration}.get_label(), event.name),
          "set the event's duration (0 for an impulse), or exclude such rows with its where");
    }
    event.rows.push_back(rows[i]);
    event.onsets.push_back(onsets[i]);
    event.durations.push_back(duration);
  }
}

/// Adds one part's rows to `event`, or to `incomplete` where a modulator is n/a.
void add_part(Occurrences& event, Occurrences& incomplete, std::size_t index, const Rows& candidates,
              const expr::Scope& scope) {
  const EventLayout& layout = *event.layout;
  const EventPart& part = layout.parts[index];
  const Rows rows = expr::select_rows(part.where, scope, candidates);
  std::vector<std::vector<double>> values;
  values.reserve(layout.modulators.size());
  for (const ModulatorLayout& modulator : layout.modulators)
    values.push_back(expr::evaluate_numbers(modulator.values[index], scope, rows));
  Rows complete;
  Rows missing;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto gap = std::ranges::find_if(
        values, [i](const std::vector<double>& modulator_values) { return std::isnan(modulator_values[i]); });
    if (gap != values.end() && !layout.separate_missing) {
      throw expr::make_row_error(layout.modulators[gap - values.begin()].values[index], scope, rows[i],
                                 fmt::format("is n/a, and it modulates \"{}\"", event.name),
                                 "set if_missing: separate to model such rows as a separate event, exclude "
                                 "them with where, or set trials.missed");
    }
    (gap == values.end() ? complete : missing).push_back(rows[i]);
    for (std::size_t m = 0; gap == values.end() && m < values.size(); ++m)
      event.values[m].push_back(values[m][i]);
  }
  add_times(event, part, complete, scope);
  add_times(incomplete, part, missing, scope);
}

bool uses_first(const expr::Node& node) {
  return node.op == expr::Op::first || std::ranges::any_of(node.arguments, uses_first);
}

/// Whether the event mostly falls within a minute after its row's `onset`, and so shares that column's clock.
bool follows_onset_column(const Occurrences& event, const expr::Column& column) {
  // A clock that starts at the first row is another one, however little they differ.
  if (uses_first(event.layout->parts[0].onset.get_root())) return false;
  std::size_t following = 0;
  for (std::size_t i = 0; i < event.rows.size(); ++i) {
    const double lag = event.onsets[i] - column[event.rows[i]].number;
    following += lag >= 0 && lag < 60 ? 1 : 0;
  }
  return following > 0 && 2 * following >= event.rows.size();
}

const EventPart* find_part(const DesignLayout& design,
                           const std::function<bool(const EventPart&)>& predicate) {
  for (const EventLayout& event : design.events) {
    if (const auto part = std::ranges::find_if(event.parts, predicate); part != event.parts.end())
      return &*part;
  }
  return nullptr;
}

/// Missed trials are placed at their `onset`, on the same clock as the design's events.
EventPart make_missed_timing(const DesignLayout& design, const std::vector<Occurrences>& events,
                             const expr::Scope& scope) {
  const SourceLocation& location = design.config->get_location("events");
  const expr::Expression onset("onset", location), impulse("0", location);
  if (events.empty()) return {onset, impulse};
  const std::optional<expr::Column> column = scope.find_column("onset");
  if (!column) return {design.events[0].parts[0].onset, impulse};

  const auto is_column = [](const EventPart& part) { return part.onset.get_root().op == expr::Op::name; };
  const auto is_at_onset = [&](const EventPart& part) { return is_column(part) && part.starts_at_onset(); };
  if (const EventPart* part = find_part(design, is_at_onset)) return *part;

  // An expression such as "onset + 3" converts the clock, unless another column is used unconverted.
  const EventPart* converted = find_part(design, &EventPart::starts_at_onset);
  const bool may_be_unconverted = converted == nullptr || find_part(design, is_column) != nullptr;
  const auto is_on_onset_clock = [&](const Occurrences& event) {
    return follows_onset_column(event, *column);
  };
  if (may_be_unconverted && std::ranges::any_of(events, is_on_onset_clock)) return {onset, impulse};
  if (converted != nullptr) return *converted;
  throw InputError("invalid_timing", location,
                   "there are missed trials, and these events are not timed on the clock of the onset column",
                   "add the event missed: {onset: EXPRESSION, duration: 0}, with an expression for when a "
                   "missed trial began, in seconds from the first volume");
}

}  // namespace

std::vector<Occurrences> find_occurrences(const DesignLayout& design, const Subject& subject,
                                          const expr::Scope& scope, ErrorCollector& errors) {
  const Rows answered = list_candidate_rows(subject, false);
  std::vector<Occurrences> events;
  std::vector<Occurrences> implicit_events;
  bool is_complete = true;
  for (const EventLayout& layout : design.events) {
    Occurrences& event = events.emplace_back(Occurrences{{layout.name}, &layout});
    event.values.resize(layout.modulators.size());
    Occurrences& incomplete = implicit_events.emplace_back(Occurrences{{layout.name + "_missing"}});
    for (std::size_t part = 0; part < layout.parts.size(); ++part) {
      is_complete &= errors.try_action([&] {
        add_part(
            event, incomplete, part,
            layout.name == missed_event ? select_missed_event_rows(layout.parts[part], subject) : answered,
            scope);
      });
    }
  }
  const Rows missed = list_missed_trial_starts(subject);
  if (is_complete && !missed.empty() && find_entry(design.config->events, missed_event) == nullptr) {
    Occurrences& event = implicit_events.emplace_back(Occurrences{{std::string(missed_event)}});
    errors.try_action([&] { add_times(event, make_missed_timing(design, events, scope), missed, scope); });
  }
  std::ranges::copy_if(implicit_events, std::back_inserter(events),
                       [](const Occurrences& event) { return !event.rows.empty(); });
  return events;
}

std::vector<Occurrences> find_occurrences(const DesignLayout& design, const Subject& subject,
                                          const expr::Scope& scope) {
  ErrorCollector errors;
  std::vector<Occurrences> events = find_occurrences(design, subject, scope, errors);
  errors.throw_errors();
  return events;
}

Occurrences find_run_occurrences(const EventLayout& layout, const Subject& subject, std::size_t run_index,
                                 const expr::Scope& scope) {
  Occurrences event{{layout.name}, &layout}, incomplete{{layout.name}};
  event.values.resize(layout.modulators.size());
  for (std::size_t part = 0; part < layout.parts.size(); ++part) {
    Rows rows = layout.name == missed_event ? select_missed_event_rows(layout.parts[part], subject)
                                            : list_candidate_rows(subject, false);
    std::erase_if(rows, [&](std::size_t row) { return get_row_run(subject.trials, row) != run_index; });
    add_part(event, incomplete, part, rows, scope);
  }
  return event;
}

std::vector<std::size_t> select_run_occurrences(const Occurrences& event, const Study& study,
                                                const Subject& subject, std::size_t run) {
  const Run& run_data = subject.runs[run];
  return analysis::select_occurrences(
      event, get_run_rows(subject, run), {run_data.tr, run_data.scan_count},
      study.config.first_level.convolution == RegressorsConfig::Convolution::spm);
}

design::Condition make_condition(const Occurrences& event, const std::vector<std::size_t>& kept) {
  return analysis::make_condition(event.layout == nullptr ? analysis::EventSpec() : event.layout->make_spec(),
                                  event, kept);
}

analysis::StudyOccurrences select_event(std::span<const std::vector<Occurrences>> events,
                                        std::size_t event_index) {
  analysis::StudyOccurrences occurrences;
  for (const std::vector<Occurrences>& subject_events : events) {
    if (!subject_events.empty()) occurrences.push_back(&subject_events[event_index]);
  }
  return occurrences;
}

analysis::RowRange get_run_rows(const Subject& subject, std::size_t run) {
  return {subject.trials.run_starts[run], subject.trials.run_starts[run + 1]};
}

}  // namespace deltabold::pipeline
