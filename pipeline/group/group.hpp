#pragma once

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Checks the tests and conjunctions against the effects and participants, and reads no voxels.
void check_group(const Study& study, const ModelValues& values);

/// Tests the selected subjects' effects, and writes the group maps, cluster tables and conjunctions.
void run_group_stage(const Study& study, const ModelValues& values, Outputs& outputs);

}  // namespace deltabold::pipeline
