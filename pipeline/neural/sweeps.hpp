#pragma once

#include "pipeline/neural/series.hpp"

namespace deltabold::pipeline {

void check_sweeps(SubjectRoiMasks& regions);

/// Writes sweeps/, if the config has any.
void write_sweeps(SubjectRoiMasks& regions, const RoiSeries& series, Outputs& outputs);

}  // namespace deltabold::pipeline
