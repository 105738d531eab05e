#pragma once

#include "pipeline/regressors/events.hpp"

namespace deltabold::pipeline {

/// Checks each event's onsets and durations against its runs and trials. `events` has each subject's
/// occurrences, or none for a subject whose events have errors.
void check_event_times(const Study& study, const ModelValues& values, const DesignLayout& design,
                       const std::vector<std::vector<Occurrences>>& events, ErrorCollector& errors);

}  // namespace deltabold::pipeline
