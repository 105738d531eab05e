#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "deltabold/core/missing.hpp"
#include "deltabold/inference/weighted_design.hpp"

namespace deltabold::inference {

/// A group model's fit to one voxel, or to any other value per participant.
struct VoxelFit {
  /// The last tested coefficient, for a t test.
  double effect = not_available;
  double standard_error = not_available;
  /// t or F. NaN if it cannot be estimated.
  double statistic = not_available;
  double df = not_available;
  /// Under mixed effects, for each variance group.
  std::vector<double> between_variances;

  std::vector<int> missing;
  /// What multiplied each participant's values and design row: 0 for the missing.
  std::vector<double> weights;
  WeightedDesign design;
  /// Of the nuisance columns alone, and of all columns. Each component has a sum of squares of 1.
  Eigen::MatrixXd null_residuals, residuals;
};

/// Under mixed effects, the model whose residuals give the between-participant variance.
enum class VarianceSource {
  full_model,
  /// Without the tested columns. Flipping signs does not change this estimate, so the weights can stay fixed
  /// in a permutation test. With the full model's weights, that test rejects 9 to 14% of null studies.
  null_model,
};

/// The weights that every voxel of a test starts from: `given` if not empty.
std::vector<double> resolve_weights(const Model& model, const Dimensions& size,
                                    std::vector<double> given = {});

/// `values` has a row per participant, NaN where missing. `fit` is reused between calls with the same model,
/// so that an unchanged design is not built again.
void fit_voxel(const Model& model, const Dimensions& size, std::span<const double> weights,
               const Eigen::MatrixXd& values, std::span<const double> variances, VoxelFit& fit,
               VarianceSource source = VarianceSource::full_model);

}  // namespace deltabold::inference
