#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "deltabold/glm/prepared_run.hpp"

namespace deltabold::glm {

/// ARMA(1,1) noise, which takes in AR(1) plus white noise: the correlation at a lag is first * decay^(lag -
/// 1).
struct Arma {
  double first = 0;
  double decay = 0;
};

/// The noise of one run: each voxel's own, or one for all voxels, or white if everything is empty.
/// Any design can be fitted under it, not only the one that it was estimated with.
struct Noise {
  std::vector<Arma> models;
  /// By voxel, an index into `models`.
  std::vector<std::uint16_t> model_indices;

  /// For all voxels: scans by scans, and 0 for those that are not kept.
  Eigen::MatrixXd covariance, whitening;
  /// The weights of the components of `covariance`, before it was scaled.
  Eigen::VectorXd hyperparameters;
};

/// Gives each voxel the ARMA(1,1) model that best explains the autocorrelations of its own and its
/// neighbours' residuals. `smoothing_mm` is what the data have had, and widens the neighbourhood.
Noise estimate_voxelwise_noise(const PreparedRun& run, const Eigen::MatrixXd& regressors,
                               const space::Mask& mask, double smoothing_mm);
/// The same for series that have no neighbours, such as the means of ROIs.
Noise estimate_series_noise(const PreparedRun& run, const Eigen::MatrixXd& regressors);

enum class SpmNoise { ar1, spm12_ar1, fast };

struct PooledNoise {
  /// By run. Empty if no voxel was pooled, or if a covariance came out indefinite.
  std::vector<Noise> runs;
  std::size_t voxel_count = 0;
};

/// SPM's estimate by restricted maximum likelihood, from the voxels that respond to the design.
/// The runs must still hold their nuisance. `regressors` is by run.
PooledNoise estimate_pooled_noise(std::span<const PreparedRun* const> runs,
                                  std::span<const Eigen::MatrixXd> regressors, SpmNoise kind);

}  // namespace deltabold::glm
