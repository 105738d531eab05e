#pragma once

#include "pipeline/regressors/events.hpp"

namespace deltabold::pipeline {

/// Checks the order in which the models learn against the onsets of the designs' events. `events` has, for
/// each subject, the occurrences of all designs. Does nothing if no model has state, or if `trials.order_by`
/// is set.
void check_trial_order(const Study& study, const std::vector<std::vector<Occurrences>>& events,
                       ErrorCollector& errors);

}  // namespace deltabold::pipeline
