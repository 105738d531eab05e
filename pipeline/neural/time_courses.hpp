#pragma once

#include "pipeline/neural/series.hpp"

namespace deltabold::pipeline {

void check_time_courses(SubjectRoiMasks& regions);

/// Writes time_courses/, if the config has any.
void write_time_courses(SubjectRoiMasks& regions, const RoiSeries& series, Outputs& outputs);

}  // namespace deltabold::pipeline
