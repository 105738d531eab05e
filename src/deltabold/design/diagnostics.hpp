#pragma once

#include <Eigen/Core>

namespace deltabold::design {

/// The collinearity of a run's regressors. All values are NaN for a regressor that is constant.
struct Diagnostics {
  /// After the high-pass filter.
  Eigen::MatrixXd correlations;
  /// The fraction of each regressor's variance that the filter removes.
  Eigen::VectorXd filtered_fraction;
  /// How much the other regressors and the confounds inflate each estimate's variance.
  /// Infinite where they explain the regressor wholly.
  Eigen::VectorXd inflation;
  /// One over each estimate's variance, under white noise of variance 1.
  Eigen::VectorXd efficiency;
};

/// The run's constant is implied; `cosines` are orthonormal.
Diagnostics diagnose_regressors(const Eigen::MatrixXd& regressors, const Eigen::MatrixXd& confounds,
                                const Eigen::MatrixXd& cosines);

}  // namespace deltabold::design
