#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "deltabold/inference/model.hpp"

namespace deltabold::inference {

/// One summand of the covariance of the tested scores: `tested` times the sum over participants of
/// `multipliers` times their squared residual.
struct VarianceTerm {
  Eigen::VectorXd multipliers;
  Eigen::MatrixXd tested;
  /// basis' * diag(multipliers) * basis.
  Eigen::MatrixXd gram;
  /// The degrees of freedom of its group's variance.
  double df = 0;
};

/// A model's design for one set of participant weights.
struct WeightedDesign {
  /// Orthonormal, with a column of zeros for each redundant one.
  Eigen::MatrixXd basis;
  /// What the last column was divided by.
  double last_scale = 0;
  /// 0 if the test cannot be estimated.
  double residual_df = 0;
  /// Group after group.
  std::vector<VarianceTerm> terms;
  std::size_t terms_per_group = 1;
  /// For groups' slopes, the dispersion under equal variances. Without this bound, a small group whose
  /// variance is underestimated would also raise the degrees of freedom.
  double min_dispersion = 0;
};

/// `weights` multiply the design's rows, and are 0 for those who are missing.
WeightedDesign make_weighted_design(const Model& model, VarianceStructure structure,
                                    std::span<const double> weights);

/// The design's columns, once for the scores and once for each variance term.
std::size_t count_projections(const Model& model, VarianceStructure structure);

/// Mallows-type weights for a test of slopes, which limit the leverage of extreme scores. A sandwich estimate
/// alone is too small where a few participants with such scores are also the noisiest.
std::vector<double> compute_leverage_weights(const Model& model);

}  // namespace deltabold::inference
