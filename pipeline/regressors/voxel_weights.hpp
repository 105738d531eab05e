#pragma once

#include "pipeline/config/first_level.hpp"

namespace deltabold::pipeline {

/// Whether an ROI's voxels are weighted by their mean intensity; see roi::compute_voxel_weights.
inline bool has_intensity_weights(const FirstLevelConfig& config) { return config.scaling == "percent"; }

}  // namespace deltabold::pipeline
