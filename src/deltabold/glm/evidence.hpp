#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "deltabold/glm/noise.hpp"

// Evidence for rival designs. What the rivals have in common is fitted afresh in each run, like the
// confounds. Only the columns that set a design apart count toward its evidence.
namespace deltabold::glm {

/// One design's columns in one run.
struct CandidateColumns {
  Eigen::MatrixXd shared;
  Eigen::MatrixXd specific;
  /// The index of each column of `specific` in the design.
  std::vector<Eigen::Index> specific_indices;
};

/// Both are by design, then by run. A column is shared if every design has its values in every run.
std::vector<std::vector<CandidateColumns>> partition_candidate_columns(
    const std::vector<std::vector<Eigen::MatrixXd>>& designs);

/// A run's weighted sum of squares in each voxel, as a function of the betas of a design's specific columns.
class RunSquares {
 public:
  /// A constant - 2 beta' gradient + beta' curvature beta, which is `minimum` at its lowest.
  struct Quadratic {
    const Eigen::MatrixXd* curvature = nullptr;
    Eigen::VectorXd gradient;
    double minimum = 0;
  };

  RunSquares() = default;
  /// `noise` is white or each voxel's own. The design must leave a degree of freedom.
  RunSquares(const PreparedRun& run, const CandidateColumns& columns, const Noise& noise);

  std::size_t get_voxel_count() const { return minima_.size(); }
  Eigen::Index get_column_count() const { return columns_; }
  Eigen::Index get_rank() const { return coefficients_.rows(); }
  /// The scans that are kept, less the rank of the nuisance and the shared columns.
  double get_observation_count() const { return observations_; }

  /// Fills `result`, whose memory is reused.
  void compute_quadratic(std::size_t voxel, Quadratic& result) const;

 private:
  /// Under one model of the noise.
  struct Weights {
    Eigen::MatrixXd information, to_gradient, curvature;
  };

  Eigen::Index columns_ = 0;
  double observations_ = 0;
  Eigen::MatrixXf coefficients_;  // on an orthonormal basis of the specific columns, by voxel
  std::vector<float> minima_;
  std::vector<Weights> weights_;
  std::vector<std::uint16_t> model_indices_;
};

/// The rows of a packed likelihood of `column_count` betas. In order: its log at betas of 0, which is 0, or
/// NaN without data; the gradient there; and the lower triangle of the information, row by row.
constexpr Eigen::Index count_likelihood_terms(Eigen::Index column_count) {
  return 1 + column_count + column_count * (column_count + 1) / 2;
}

/// For each design, the packed likelihood of its specific betas over all runs, by voxel. `designs` is by
/// design, then by run. They share each run's noise variance, which is the smallest that any of them leaves.
std::vector<Eigen::MatrixXf> compute_likelihoods(const std::vector<std::vector<RunSquares>>& designs);

/// Specific columns by voxels: the betas that fit all runs best. NaN where the runs do not determine one.
Eigen::MatrixXd compute_pooled_betas(std::span<const RunSquares> runs);

}  // namespace deltabold::glm
