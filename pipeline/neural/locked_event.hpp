#pragma once

#include "deltabold/analysis/neural/locked_event.hpp"
#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Resolves the keys `event` and `by` of a time course. The result refers to the arguments.
analysis::LockedEvent make_locked_event(const TimeCourseConfig& config, const Study& study,
                                        const ModelValues& values);

}  // namespace deltabold::pipeline
