#pragma once

#include <Eigen/Core>
#include <vector>

namespace deltabold::stats {

struct RemlFit {
  /// One per component; 0 for those that were pruned.
  Eigen::VectorXd weights;
  /// The weighted sum of the components. Check that it is positive definite before using it.
  Eigen::MatrixXd covariance;
};

/// The components that start with a weight of 1. SPM12 starts only those that add to the diagonal in a new
/// place.
enum class RemlStart { every_variance, first_variance };

/// Restricted maximum likelihood for a covariance that is a weighted sum of `components`, given the
/// mean outer product of the data and the fixed effects `design`, which may be rank deficient.
/// It takes SPM's steps and stops and prunes where SPM does, since SPM's numbers depend on that.
RemlFit fit_reml(const Eigen::MatrixXd& sample_covariance, const Eigen::MatrixXd& design,
                 const std::vector<Eigen::MatrixXd>& components, RemlStart start = RemlStart::every_variance);

}  // namespace deltabold::stats
