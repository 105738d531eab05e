#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>
#include <vector>

#include "deltabold/glm/run_fit.hpp"

namespace deltabold::glm {

/// How runs' effects are averaged.
enum class Combine {
  precision,  ///< each voxel's runs by one over their variances
  mean,       ///< equally, each with its own noise variance
  one_model,  ///< equally, with one noise variance for all runs, as in SPM
};

/// By run: a row of weights on that run's regressors for each of the contrast's linearly independent rows.
/// It must be 0 where the run cannot estimate the row, which is then averaged over the other runs.
using ContrastWeights = std::vector<Eigen::MatrixXd>;

struct ContrastMaps {
  /// By row and voxel.
  std::vector<std::vector<float>> effects;
  /// The variance of the effect; only for a t test.
  std::vector<float> variance;
  /// t or F
  std::vector<float> statistic;
  std::vector<float> z;
  /// Of the error.
  double df = 0;
};

enum class Statistic { t, f };

/// Returns nullopt if a row is 0 in every run.
std::optional<ContrastMaps> test_contrast(std::span<const RunFit> fits, const ContrastWeights& weights,
                                          Statistic statistic, Combine combine);

}  // namespace deltabold::glm
