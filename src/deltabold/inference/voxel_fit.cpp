#include "deltabold/inference/voxel_fit.hpp"

#include <cmath>

#include "deltabold/inference/classical_statistic.hpp"
#include "deltabold/inference/mixed_effects.hpp"
#include "deltabold/inference/robust_statistic.hpp"

namespace deltabold::inference {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Single = Eigen::Array<double, 1, 1>;

void set_weights(const Model& model, const Dimensions& size, std::vector<double> weights, VoxelFit& fit) {
  if (weights == fit.weights) return;
  fit.weights = std::move(weights);
  fit.design = make_weighted_design(model, size.structure, fit.weights);
}

void weight_by_precision(const Model& model, const Dimensions& size, const MatrixXd& values,
                         std::span<const double> given_variances, VarianceSource source, VoxelFit& fit) {
  std::vector<double> variances(given_variances.begin(), given_variances.end());
  for (const int participant : fit.missing) variances[participant] = not_available;
  const bool is_by_group = size.structure == VarianceStructure::by_group;
  const MatrixXd basis = fit.design.basis.leftCols(
      source == VarianceSource::full_model ? size.column_count : model.get_nuisance_count());
  fit.between_variances = estimate_between_variances(
      basis, values.col(0), variances, is_by_group ? std::span(model.groups) : std::span<const int>());
  std::vector<double> weights = fit.weights;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0)
      weights[i] = 1 / std::sqrt(variances[i] + fit.between_variances[is_by_group ? model.groups[i] : 0]);
  }
  set_weights(model, size, std::move(weights), fit);
}

/// Removes the orthonormal `columns` from `data`, and returns the last score of the first component.
double regress_out(const Eigen::Ref<const MatrixXd>& columns, MatrixXd& data) {
  double score = 0;
  for (Index component = data.cols() - 1; component >= 0; --component) {
    for (Index j = 0; j < columns.cols(); ++j) {
      score = columns.col(j).dot(data.col(component));
      data.col(component) -= score * columns.col(j);
    }
  }
  return score;
}

void normalise_columns(MatrixXd& data) {
  for (Index component = 0; component < data.cols(); ++component) data.col(component).normalize();
}

/// Returns t or the square root of F, and the degrees of freedom.
std::pair<double, double> compute_statistic(const Dimensions& size, const VoxelFit& fit) {
  const MatrixXd& data = fit.null_residuals;
  const MatrixXd& basis = fit.design.basis;
  if (size.is_classical()) {
    const MatrixXd products = basis.transpose().lazyProduct(data),
                   squares = data.transpose().lazyProduct(data);
    const std::vector<Single> scores(products.data(), products.data() + products.size());
    ClassicalStatistic<Single> statistic(size, fit.design.residual_df);
    statistic.evaluate_voxel(scores.data(), squares.data());
    return {statistic.value[0], statistic.df[0]};
  }
  const RobustStatistic<Single>::Data view(data.data(), data.rows(), data.cols());
  MatrixXd projections(data.rows(), data.cols() * basis.cols() * (1 + std::ssize(fit.design.terms)));
  RobustStatistic<Single> statistic(size);
  statistic.write_projections(fit.design, view, projections.data());
  std::vector<Single> products(projections.cols());
  for (Index j = 0; j < projections.cols(); ++j) products[j][0] = projections.col(j).sum();
  statistic.evaluate_voxel(fit.design, view, products.data());
  return {statistic.value[0], statistic.df[0]};
}

}  // namespace

std::vector<double> resolve_weights(const Model& model, const Dimensions& size, std::vector<double> given) {
  if (size.structure == VarianceStructure::by_participant) return compute_leverage_weights(model);
  if (given.empty()) given.assign(model.get_subject_count(), 1);
  return given;
}

void fit_voxel(const Model& model, const Dimensions& size, std::span<const double> weights,
               const MatrixXd& values, std::span<const double> variances, VoxelFit& fit,
               VarianceSource source) {
  MatrixXd& data = fit.null_residuals = values;
  std::vector<double> present_weights(weights.begin(), weights.end());
  fit.missing.clear();
  for (Index i = 0; i < data.rows(); ++i) {
    if (!std::isnan(data(i, 0))) continue;
    fit.missing.push_back(static_cast<int>(i));
    data.row(i).setZero();
    present_weights[i] = 0;
  }
  set_weights(model, size, std::move(present_weights), fit);
  fit.between_variances.clear();
  if (size.is_mixed && fit.design.residual_df > 0)
    weight_by_precision(model, size, data, variances, source, fit);
  for (Index i = 0; i < data.rows(); ++i) data.row(i) *= fit.weights[i];

  const double length = data.col(0).norm();
  regress_out(fit.design.basis.leftCols(model.get_nuisance_count()), data);
  fit.residuals = data;
  const double score = regress_out(fit.design.basis.rightCols(model.tested_count), fit.residuals);
  const double residual_length = fit.residuals.col(0).norm();
  normalise_columns(data);
  normalise_columns(fit.residuals);
  fit.effect =
      size.get_df1() == 1 && fit.design.last_scale > 0 ? score / fit.design.last_scale : not_available;
  fit.statistic = fit.df = fit.standard_error = not_available;
  // What is left of a perfect fit is the rounding of single-precision maps, not noise.
  if (!(residual_length > 1e-7 * length) || fit.design.residual_df <= 0) return;
  const auto [value, df] = compute_statistic(size, fit);
  if (!(df > 0)) return;
  fit.statistic = size.get_df1() == 1 ? value : value * value;
  fit.df = df;
  if (size.get_df1() > 1) return;
  // Not effect / t, which is undefined for an effect of exactly 0.
  double variance = 0;
  for (const VarianceTerm& term : fit.design.terms)
    variance += term.tested(0, 0) * term.multipliers.dot(fit.residuals.col(0).cwiseAbs2());
  fit.standard_error = std::sqrt(variance) * residual_length / fit.design.last_scale;
}

}  // namespace deltabold::inference
