#pragma once

#include "pipeline/neural/series.hpp"

namespace deltabold::pipeline {

void check_comparisons(SubjectRoiMasks& regions);

/// Selects among the designs across participants, on each ROI's signal.
void write_comparisons(SubjectRoiMasks& regions, const RoiSeries& series, Outputs& outputs);

}  // namespace deltabold::pipeline
