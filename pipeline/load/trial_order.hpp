#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// Whether a model has state, so that the order of the trials changes what it learns.
bool has_stateful_model(const Config& config);

/// Whether any result depends on the order of a run's trials.
bool depends_on_trial_order(const Config& config);

/// Sorts the rows of each run so that its trials are in time order, by `trials.order_by` or else by the
/// columns `trial` and `onset`. Rows outside trials stay where they are. Returns whether any row moved;
/// `subject.trials` is then stale. Throws an InputError if the columns disagree or leave the order open.
bool sort_trials(const Study& study, Subject& subject);

}  // namespace deltabold::pipeline
