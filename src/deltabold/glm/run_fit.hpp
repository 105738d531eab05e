#pragma once

#include <Eigen/Core>
#include <vector>

#include "deltabold/glm/noise.hpp"

namespace deltabold::glm {

/// Trials to estimate one by one, by least squares separate (Mumford et al. 2012): each in a model of
/// its own, where it is taken out of every regressor that it is part of, including its event's modulators.
struct SingleTrials {
  /// Scans by trials: each trial's contribution to its regressor.
  Eigen::MatrixXd responses;
  /// By trial, the index of that regressor.
  std::vector<Eigen::Index> parents;
  /// Regressors by trials: the weights on the betas that give each trial's fitted amplitude.
  Eigen::MatrixXd amplitude_weights;
};

struct FitOptions {
  bool residuals = false;
  SingleTrials trials;
};

/// One design fitted to one run. Values mean nothing in voxels that are not usable.
struct RunFit {
  LinearModel model;
  /// Regressors by voxels. Only estimable sums of them mean anything.
  Series betas;
  /// By voxel, the variance of the noise.
  std::vector<float> variance;
  /// The covariance of the betas at unit variance, for each model of the noise.
  std::vector<Eigen::MatrixXd> covariances;
  /// By voxel, an index into `covariances`; empty if there is just one.
  std::vector<std::uint16_t> model_indices;

  /// Scans by voxels, on request. Under SPM's noise models they are whitened, as SPM's are.
  Series residuals;
  /// Trials by voxels, on request. NaN for a trial that the run cannot tell from the rest of the model.
  Series trials;

  std::size_t get_model_index(std::size_t voxel) const {
    return model_indices.empty() ? 0 : model_indices[voxel];
  }
};

RunFit fit_run(const PreparedRun& run, const Eigen::MatrixXd& regressors, const Noise& noise,
               const FitOptions& options = {});

}  // namespace deltabold::glm
