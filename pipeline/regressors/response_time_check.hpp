#pragma once

#include <span>
#include <vector>

#include "pipeline/regressors/events.hpp"

namespace deltabold::pipeline {

/// Warns of each modulator that correlates with a response time that the design does not model. `events` has
/// the design's occurrences for each subject.
void check_response_times(const Study& study, const DesignLayout& design,
                          std::span<const std::vector<Occurrences>> events);

}  // namespace deltabold::pipeline
