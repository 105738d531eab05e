#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "deltabold/glm/noise.hpp"
#include "deltabold/glm/projection.hpp"

namespace deltabold::glm {

/// Generalised least squares for one design in one run, a tile at a time, under any kind of noise.
class TileSolver {
 public:
  /// One thread's tiles. `solve_tile` leaves its results in the first three members.
  struct Workspace {
    explicit Workspace(const TileSolver& solver);

    /// Of the columns of the model's basis that are not already projected out.
    space::AlignedFloats coefficients;
    /// Whitened under a noise that all voxels share, and otherwise in the data's own terms.
    space::AlignedFloats residuals;
    /// The weighted sum of the squared residuals.
    Lanes squares{};

    space::AlignedFloats weighted, gains, gradient, step;
    Lanes first{}, decay{};
    std::array<const float*, tile_width> inverses{};
  };

  /// Keeps references to `run` and `noise`.
  TileSolver(const PreparedRun& run, const Eigen::MatrixXd& regressors, const Noise& noise);

  const LinearModel& get_model() const { return model_; }
  /// What the sum of squares is divided by to estimate the variance without bias.
  double get_variance_divisor() const { return variance_divisor_; }
  /// For each model of the noise, the covariance of the betas at unit variance. Empty for one that no voxel
  /// has.
  const std::vector<Eigen::MatrixXd>& get_covariances() const { return covariances_; }

  /// `models` gives each lane's index into the noise's models, if it has any. Without
  /// `with_residuals` the residuals are left unfinished.
  void solve_tile(const float* tile, std::span<const std::uint16_t> models, bool with_residuals,
                  Workspace& work) const;
  /// After `solve_tile`, a tile with a row per regressor.
  void compute_betas(const Workspace& work, float* result) const;

  /// Further columns in the form in which the run's series are.
  Eigen::MatrixXd transform_columns(const Eigen::MatrixXd& columns) const;
  /// After `solve_tile` with residuals: the inverse of the noise's covariance times the unwhitened residuals.
  const float* get_weighted_residuals(Workspace& work) const;

 private:
  /// A few rows of the whitening matrix, and the columns outside which they are 0.
  struct Band {
    Eigen::Index row = 0, column = 0;
    Eigen::MatrixXf values;
  };

  void tabulate_shared_noise();
  void tabulate_arma();
  const float* whiten_tile(const float* tile, Workspace& work) const;
  const float* apply_precision(const float* tile, Workspace& work) const;
  /// Fits `tile` under the lanes' ARMA models, into `step` and `squares`. False if the model explains over
  /// half of some lane, so that `squares` is a difference that has lost digits.
  bool solve_weighted_step(const float* tile, Workspace& work) const;
  void add_covariance(std::size_t index, const Eigen::MatrixXd& coefficient_covariance);

  const PreparedRun& run_;
  const Noise& noise_;
  LinearModel model_;
  Projection whole_, remaining_;
  Eigen::MatrixXf to_betas_;
  double variance_divisor_;
  std::vector<Band> bands_;
  std::vector<Eigen::MatrixXf> inverse_information_;  // of the basis, for each ARMA model; rows are padded
  std::vector<Eigen::MatrixXd> covariances_;
};

/// Columns laid out as if they were voxels.
Series to_tiles(const Eigen::MatrixXd& columns);

}  // namespace deltabold::glm
