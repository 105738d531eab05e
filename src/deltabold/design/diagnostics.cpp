#include "deltabold/design/diagnostics.hpp"

#include <Eigen/Cholesky>
#include <limits>

#include "deltabold/core/missing.hpp"

namespace deltabold::design {

Diagnostics diagnose_regressors(const Eigen::MatrixXd& regressors, const Eigen::MatrixXd& confounds,
                                const Eigen::MatrixXd& cosines) {
  const Eigen::Index count = regressors.cols();
  Eigen::MatrixXd columns(regressors.rows(), count + confounds.cols());
  columns << regressors, confounds;
  const Eigen::ArrayXd raw = columns.colwise().squaredNorm();
  columns.rowwise() -= columns.colwise().mean();
  const Eigen::ArrayXd centred = columns.colwise().squaredNorm();
  columns -= cosines * (cosines.transpose() * columns);
  const Eigen::ArrayXd filtered = columns.colwise().squaredNorm();

  const Eigen::VectorXd scale = (filtered > 1e-20 * raw).select(filtered.rsqrt(), 0);
  columns *= scale.asDiagonal();
  const Eigen::MatrixXd correlations = columns.transpose() * columns;
  // The inverse's diagonal holds the inflation factors. A tiny ridge confines an exact dependence
  // to the columns that take part in it, where it gives about 1 / ridge.
  constexpr double ridge = 1e-12;
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(columns.cols(), columns.cols());
  const Eigen::MatrixXd inverse = (correlations + ridge * identity).llt().solve(identity);

  Diagnostics result{correlations.topLeftCorner(count, count), (1 - filtered / centred).head(count),
                     inverse.diagonal().head(count), Eigen::VectorXd(count)};
  for (Eigen::Index j = 0; j < count; ++j) {
    if (result.inflation[j] > 1e-3 / ridge) result.inflation[j] = std::numeric_limits<double>::infinity();
    result.efficiency[j] = filtered[j] / result.inflation[j];
    if (scale[j] != 0) continue;
    result.correlations.row(j).setConstant(not_available);
    result.correlations.col(j).setConstant(not_available);
    result.inflation[j] = result.efficiency[j] = not_available;
    if (centred[j] <= 1e-20 * raw[j]) result.filtered_fraction[j] = not_available;
  }
  return result;
}

}  // namespace deltabold::design
