#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace deltabold::inference {

/// The ReML estimate of each group's between-participant variance, where participant i's value has that
/// variance plus `variances[i]`. A variance of NaN marks a missing participant. `basis` is the design, with
/// orthonormal or zero columns. `groups` is empty for one variance.
std::vector<double> estimate_between_variances(const Eigen::MatrixXd& basis, const Eigen::VectorXd& values,
                                               std::span<const double> variances,
                                               std::span<const int> groups);

}  // namespace deltabold::inference
