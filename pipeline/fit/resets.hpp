#pragma once

#include "pipeline/fit/inputs.hpp"

namespace deltabold::pipeline {

/// Sets Trial::reset. Warns if `reset` is set but resets no trial.
void mark_resets(const Study& study, const ModelChoiceConfig& config, ModelTrials& trials);

}  // namespace deltabold::pipeline
