#pragma once

#include <optional>
#include <vector>

#include "deltabold/inference/model.hpp"
#include "deltabold/inference/sample.hpp"

namespace deltabold::inference {

/// SPM's treatment of unequal variances: one variance for each group, by ReML on the voxels where the
/// whole model is significant at p < 0.001. Gives the weight that whitens each subject, or nothing if
/// there is no such voxel or a variance is not positive.
std::optional<std::vector<double>> estimate_pooled_weights(const Sample& sample, const Model& model);

}  // namespace deltabold::inference
