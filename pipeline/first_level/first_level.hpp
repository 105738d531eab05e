#pragma once

#include "pipeline/first_level/pass_step.hpp"
#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Checks images' headers, grids and masks, and reads no BOLD.
void check_first_level(const Study& study, const ModelValues& values);

/// Checks that all subjects' images lie on one grid, as the group stage needs.
void check_common_grid(const Study& study);

/// Fits every design to each selected subject's images, and writes the maps. The steps of `list_other_steps`
/// use the same pass over the images.
void run_first_level_stage(const Study& study, const ModelValues& values, Outputs& outputs,
                           const PassStepFactory& list_other_steps);

}  // namespace deltabold::pipeline
