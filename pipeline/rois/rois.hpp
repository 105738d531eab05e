#pragma once

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Checks the ROIs and correlations, and reads no BOLD.
void check_rois(const Study& study, const ModelValues& values);

/// Writes the ROIs' values and the brain-behaviour correlations.
void run_rois_stage(const Study& study, const ModelValues& values, Outputs& outputs);

}  // namespace deltabold::pipeline
