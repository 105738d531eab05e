#include "deltabold/inference/pooled_variances.hpp"

#include <cmath>

#include "deltabold/stats/distributions.hpp"
#include "deltabold/stats/linear_algebra.hpp"
#include "deltabold/stats/reml.hpp"

namespace deltabold::inference {
namespace {

/// The mean outer product of the subjects' values, each voxel's over its own variance, in the voxels where
/// the whole model is significant. Nothing if there are none.
std::optional<Eigen::MatrixXd> compute_pooled_covariance(const Sample& sample, const Eigen::MatrixXd& basis) {
  constexpr Eigen::Index block_size = 512;  // voxels in one matrix product
  const Eigen::Index n = basis.rows();
  const auto columns = static_cast<double>(basis.cols());
  const double df = static_cast<double>(n) - columns;
  const double critical = stats::compute_f_critical(0.001, columns, df);
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(n, n);
  Eigen::MatrixXd block(n, block_size);
  Eigen::Index pooled = 0;
  for (std::size_t start = 0; start < sample.values.size(); start += n) {
    const Eigen::VectorXd data = Eigen::Map<const Eigen::VectorXf>(&sample.values[start], n).cast<double>();
    const double explained = basis.transpose().lazyProduct(data).squaredNorm();
    const double variance = (data.squaredNorm() - explained) / df;
    if (!(variance > 0 && explained / columns > critical * variance)) continue;  // nor if anyone is missing
    block.col(pooled % block_size) = data / std::sqrt(variance);
    if (++pooled % block_size == 0) sum += stats::compute_outer_products(block);
  }
  if (pooled == 0) return std::nullopt;
  return (sum + stats::compute_outer_products(block.leftCols(pooled % block_size))) /
         static_cast<double>(pooled);
}

}  // namespace

std::optional<std::vector<double>> estimate_pooled_weights(const Sample& sample, const Model& model) {
  const Eigen::MatrixXd basis = make_orthonormal_basis(model).columns;
  const std::optional<Eigen::MatrixXd> covariance = compute_pooled_covariance(sample, basis);
  if (!covariance) return std::nullopt;

  const Eigen::Index n = basis.rows();
  std::vector<Eigen::MatrixXd> components(model.group_count, Eigen::MatrixXd::Zero(n, n));
  for (Eigen::Index i = 0; i < n; ++i) components[model.groups[i]](i, i) = 1;
  const Eigen::VectorXd variances = stats::fit_reml(*covariance, basis, components).weights;
  if (!(variances.minCoeff() > 0)) return std::nullopt;
  std::vector<double> weights(n);
  for (Eigen::Index i = 0; i < n; ++i) weights[i] = 1 / std::sqrt(variances[model.groups[i]]);
  return weights;
}

}  // namespace deltabold::inference
