#pragma once

#include <optional>
#include <vector>

#include "deltabold/inference/dimensions.hpp"
#include "deltabold/inference/model.hpp"
#include "deltabold/inference/sample.hpp"
#include "deltabold/inference/smoothness.hpp"

namespace deltabold::inference {

/// What a group model gives at each voxel of `mask`. NaN where it cannot be estimated.
struct StatisticMaps {
  space::Mask mask;
  Dimensions dimensions;
  /// Of the last tested column, for a t test.
  std::vector<float> effect;
  /// t or F.
  std::vector<float> statistic;
  std::vector<float> df;
  /// Under mixed effects, from the statistic with the null model's weights, which is what is permuted.
  std::vector<float> z;
  /// Under mixed effects: a map for each variance group.
  std::vector<std::vector<float>> between_variances;
  /// Estimated only if every subject covers every voxel.
  std::optional<Fwhm> fwhm;
};

/// What relabelling needs: the data less their nuisance effects (Freedman and Lane 1983), with 0 for
/// what is missing.
struct Residuals {
  Sample sample;
  /// Orthonormal, with a row per subject.
  Eigen::MatrixXd basis;
  /// What multiplies each subject's data and design row: once, or under mixed effects voxel after voxel.
  std::vector<float> weights;
  /// For each voxel, as ClassicalStatistic::evaluate_voxel takes them.
  std::vector<float> squares;
  /// For each voxel, the subjects that lack it.
  std::vector<std::vector<int>> missing;
};

struct Fit {
  Model model;
  StatisticMaps maps;
  Residuals residuals;
};

/// Fits each voxel with the subjects that cover it. The model must have full rank. `weights` multiply
/// the subjects' data and design rows.
Fit fit_model(Sample sample, const Model& model, const std::vector<double>& weights = {});

}  // namespace deltabold::inference
