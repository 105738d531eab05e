#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// A row per row of the subject's events, through all runs. Its names are the events' columns,
/// then joined columns, `trials` inputs, participants' columns, `run`, `session`, `trial` (counted
/// within the run) and `trial_total`. The prefixes `events.`, `trials.` and `participants.` pick one of
/// several meanings of a name. It refers to `study` and `subject`.
expr::Scope make_event_scope(const Study& study, const Subject& subject);

/// The same names with a row per trial. Where a trial has several rows, a column has the value
/// that they agree on; n/a does not count, and disagreement is an error.
expr::Scope make_trial_scope(const Study& study, const Subject& subject);

/// A value per trial. Where a trial has several rows, the expression is worked out on each, with
/// gaps filled from the others, and the results must agree: `if(trial_type == "a", x, n/a)` picks one.
expr::Column evaluate_trial_values(const expr::Expression& expression, const Study& study,
                                   const Subject& subject);

/// The same for the model input `name`. In a response or an option that is made from one column, a
/// no-response marker such as None is n/a, unless the expression or `trials.options` names it.
expr::Column read_input_values(const std::string& name, const expr::Expression& expression,
                               const Study& study, const Subject& subject);

/// How an expression reads no-response markers: as any text, as text that missing() is true of, or as n/a.
enum class Markers { text, missing_text, not_available };

/// The results of evaluate_trial_values() before they are brought together: a value per row, n/a outside
/// trials.
expr::Column evaluate_on_trial_rows(const expr::Expression& expression, const Study& study,
                                    const Subject& subject, Markers markers = Markers::text);

/// The expression for a model's input: its line under `trials`, or else the column of that name.
std::optional<expr::Expression> find_trial_input(const std::string& name, const Study& study,
                                                 const Subject& subject);

/// A trial's value on each of its rows, and n/a on the other rows.
expr::Column broadcast_to_rows(const expr::Column& by_trial, const Trials& trials);

/// Works out every subject's trials, and joins `trials.tables` to them. A subject with a fault is removed.
void attach_trials(Study& study, ErrorCollector& errors);

}  // namespace deltabold::pipeline
