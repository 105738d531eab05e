#pragma once

#include "deltabold/glm/prepared_run.hpp"

namespace deltabold::glm {

/// The median, over an even sample of the usable voxels, of the correlation between the least-squares
/// residuals of neighbouring scans.
double compute_residual_autocorrelation(const PreparedRun& run, const Eigen::MatrixXd& regressors);

}  // namespace deltabold::glm
