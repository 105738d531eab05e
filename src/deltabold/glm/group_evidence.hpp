#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

namespace deltabold::glm {

/// The minimum number of participants with data for which each gets a prior from the others.
inline constexpr std::size_t min_prior_participants = 3;

/// The likelihood of one design's specific betas in one session.
struct SessionLikelihood {
  std::string participant;
  /// Betas are matched between sessions by these names.
  std::vector<std::string> columns;
  /// A column for each voxel or ROI, packed as compute_likelihoods() returns it.
  Eigen::MatrixXf terms;
};

/// Sessions by voxels or ROIs, in nats: the marginal likelihood of a design against betas of 0, under a
/// normal prior whose mean and covariance are estimated from the other participants. With fewer than
/// `min_prior_participants`, it is the maximum log likelihood ratio minus its expectation under pure noise.
/// NaN where a session has no data.
Eigen::MatrixXd compute_log_evidence(std::span<const SessionLikelihood> sessions);

}  // namespace deltabold::glm
