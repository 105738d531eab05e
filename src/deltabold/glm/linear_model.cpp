#include "deltabold/glm/linear_model.hpp"

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::glm {

using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

/// Among columns of unit length, a direction shorter than this is the rounding of their source.
constexpr double rank_tolerance = 1e-7;

VectorXd compute_unit_scale(const MatrixXd& columns) {
  VectorXd scale = columns.colwise().norm();
  // A column this far below the others is what centring leaves of a constant.
  const double negligible = scale.size() == 0 ? 0 : 1e-13 * scale.maxCoeff();
  for (double& value : scale) value = value > negligible ? 1 / value : 0;
  return scale;
}

/// Appends what `columns` add to an orthonormal basis, and returns the decomposition of that part.
stats::SingularValues extend_basis(MatrixXd& basis, MatrixXd columns) {
  for (int pass = 0; pass < 2; ++pass)
    columns -= stats::compute_product(basis, stats::compute_cross_product(basis, columns));
  stats::SingularValues added = stats::compute_singular_values(std::move(columns), rank_tolerance);
  basis = stats::concatenate_columns({basis, added.left});
  return added;
}

}  // namespace

std::vector<Eigen::Index> Nuisance::list_kept_scans() const {
  std::vector<Eigen::Index> indices;
  for (Eigen::Index scan = 0; scan < get_scan_count(); ++scan) {
    if (kept[scan] != 0) indices.push_back(scan);
  }
  return indices;
}

MatrixXd Nuisance::censor_scans(MatrixXd columns) const {
  if (columns.cols() == 0) return MatrixXd::Zero(get_scan_count(), 0);
  for (Eigen::Index scan = 0; scan < get_scan_count(); ++scan) {
    if (kept[scan] == 0) columns.row(scan).setZero();
  }
  return columns;
}

LinearModel::LinearModel(const MatrixXd& regressors, const Nuisance& nuisance, const MatrixXd& whitening)
    : basis_(nuisance.get_scan_count(), 0),
      kept_count_(static_cast<Eigen::Index>(nuisance.list_kept_scans().size())) {
  const auto whiten_columns = [&](const MatrixXd& columns) {
    return whitening.size() == 0 ? nuisance.censor_scans(columns)
                                 : stats::compute_product(whitening, nuisance.censor_scans(columns));
  };
  const auto add_columns = [&](const MatrixXd& columns) {
    extend_basis(basis_, columns * compute_unit_scale(columns).asDiagonal());
  };
  add_columns(whiten_columns(MatrixXd::Ones(nuisance.get_scan_count(), 1)));
  add_columns(nuisance.censor_scans(nuisance.cosines));
  drift_rank_ = get_rank();
  add_columns(whiten_columns(nuisance.confounds));

  const MatrixXd columns = whiten_columns(regressors);
  scale_ = compute_unit_scale(columns);
  const stats::SingularValues decomposition = extend_basis(basis_, columns * scale_.asDiagonal());
  to_betas_ = scale_.asDiagonal() * decomposition.right * decomposition.values.cwiseInverse().asDiagonal();
  row_space_ = decomposition.right;
  basis_ = nuisance.censor_scans(std::move(basis_));  // exactly 0, not just to rounding
}

bool LinearModel::is_estimable(const VectorXd& weights) const {
  if (!weights.allFinite() || weights.isZero(0) || (weights.array() != 0 && scale_.array() == 0).any())
    return false;
  const VectorXd scaled = scale_.cwiseProduct(weights);
  return (scaled - stats::compute_product(row_space_, stats::compute_cross_product(row_space_, scaled)))
             .norm() < 1e-5 * scaled.norm();
}

}  // namespace deltabold::glm
