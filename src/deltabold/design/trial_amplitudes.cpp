#include "deltabold/design/trial_amplitudes.hpp"

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::design {

using Eigen::MatrixXd;

MatrixXd compute_amplitude_weights(const Condition& condition, const Sampling& sampling,
                                   const Convolution& convolution) {
  Condition unorthogonalised = condition;
  unorthogonalised.orthogonalise = false;
  const MatrixXd heights = compute_event_heights(unorthogonalised);
  const auto basis_count = std::ssize(convolution.basis.get_suffixes());
  MatrixXd weights = MatrixXd::Zero(heights.cols() * basis_count, heights.rows());
  for (Eigen::Index index = 0; index < heights.cols(); ++index)
    weights.row(index * basis_count) = heights.col(index).transpose();
  if (!condition.orthogonalise || heights.rows() == 0) return weights;

  // Orthogonalising multiplies the columns by some matrix T, so it multiplies these weights by T'.
  const MatrixXd columns = build_regressors(unorthogonalised, sampling, convolution);
  const Eigen::ArrayXd norms = columns.colwise().norm();
  const Eigen::VectorXd scales = (norms > 0).select(norms.inverse(), 0);
  const stats::SingularValues svd = stats::compute_singular_values(columns * scales.asDiagonal(), 1e-9);
  if (svd.values.size() == 0) return weights;
  const MatrixXd transform = stats::compute_product(
      scales.asDiagonal() * svd.right * svd.values.cwiseInverse().asDiagonal(),
      stats::compute_cross_product(svd.left, build_regressors(condition, sampling, convolution)));
  return stats::compute_cross_product(transform, weights);
}

}  // namespace deltabold::design
