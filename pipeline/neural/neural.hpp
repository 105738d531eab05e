#pragma once

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Whether there is any comparison, sweep or time course.
bool has_neural_analyses(const Config& config);

/// Checks the comparisons, sweeps and time courses, and reads no BOLD.
void check_neural_analyses(const Study& study, const ModelValues& values);

/// Writes the comparisons' maps from the first level's likelihoods, and all results in ROIs from one more
/// pass over the images.
void run_neural_stage(const Study& study, const ModelValues& values, Outputs& outputs);

}  // namespace deltabold::pipeline
