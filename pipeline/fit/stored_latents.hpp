#pragma once

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Compares each model's signals with the columns of the events that are named like prediction errors or
/// values. A difference shows up another coding of outcomes or options, or values taken after the update.
void compare_stored_latents(const Study& study, const ModelValues& values, Outputs& outputs);

}  // namespace deltabold::pipeline
