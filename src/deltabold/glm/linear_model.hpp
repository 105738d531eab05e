#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

namespace deltabold::glm {

/// What all designs of a run share. Matrices have a row per scan. A constant is implied.
struct Nuisance {
  /// 0 for censored scans, which take no part in anything.
  std::vector<std::uint8_t> kept;
  Eigen::MatrixXd cosines;
  Eigen::MatrixXd confounds;

  Eigen::Index get_scan_count() const { return static_cast<Eigen::Index>(kept.size()); }
  std::vector<Eigen::Index> list_kept_scans() const;
  /// `columns` with 0 in the scans that are not kept.
  Eigen::MatrixXd censor_scans(Eigen::MatrixXd columns) const;
};

/// One design in one run, as an orthonormal basis. Columns that add nothing, because they are empty,
/// constant or a mix of others, cost no degree of freedom and only make some contrasts inestimable.
class LinearModel {
 public:
  /// With a `whitening` matrix, the model of the whitened data. As in SPM, the high-pass filter comes
  /// after the whitening, so the cosines stay as they are.
  LinearModel(const Eigen::MatrixXd& regressors, const Nuisance& nuisance,
              const Eigen::MatrixXd& whitening = {});

  /// Scans by rank: first for the constant and the cosines, then for what the confounds add to them,
  /// then for what the regressors add.
  const Eigen::MatrixXd& get_basis() const { return basis_; }
  Eigen::Index get_rank() const { return basis_.cols(); }
  Eigen::Index get_drift_rank() const { return drift_rank_; }
  Eigen::Index get_regressor_rank() const { return to_betas_.cols(); }
  Eigen::Index get_df() const { return kept_count_ - get_rank(); }

  /// Takes the coefficients of the last `get_regressor_rank` columns of the basis to the regressors' betas.
  const Eigen::MatrixXd& get_beta_transform() const { return to_betas_; }
  /// Whether the run determines this weighted sum of the betas. False for all zeros, and for NaN.
  bool is_estimable(const Eigen::VectorXd& weights) const;

 private:
  Eigen::MatrixXd basis_, to_betas_;
  Eigen::Index drift_rank_ = 0, kept_count_ = 0;
  Eigen::VectorXd scale_;      // takes each regressor to unit length; 0 for an empty one
  Eigen::MatrixXd row_space_;  // of the scaled regressors
};

}  // namespace deltabold::glm
