#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/neural/sample.hpp"
#include "deltabold/design/participant_design.hpp"
#include "deltabold/glm/evidence.hpp"
#include "deltabold/glm/group_evidence.hpp"

namespace deltabold::analysis {

/// Accumulates the likelihoods of several designs over one subject's runs.
class CandidateDesigns {
 public:
  /// All `designs` have the same runs.
  explicit CandidateDesigns(std::span<const design::ParticipantDesign> designs);

  /// The columns of all designs. Noise that is estimated from its residuals favours no design.
  Eigen::MatrixXd make_joint_design(std::size_t run) const;
  /// The number of values that are retained for each voxel.
  std::size_t count_retained_rows() const;
  /// Threads may add different runs concurrently.
  void add_run(std::size_t run, const glm::PreparedRun& data, const glm::Noise& noise);
  /// The maximum over runs of the rank of the design's specific columns. Requires all runs.
  Eigen::Index get_rank(std::size_t design) const;
  /// By design. Requires all runs.
  std::vector<glm::SessionLikelihood> compute_likelihoods(const std::string& participant_id) const;

 private:
  // By design, then by run.
  std::vector<std::vector<glm::CandidateColumns>> columns_;
  std::vector<std::vector<glm::RunSquares>> squares_;
  // By design.
  std::vector<std::vector<std::string>> column_names_;
};

/// For each design, subjects by ROIs; NaN for a subject that is not selected. `likelihoods` is by subject,
/// then by design.
std::vector<Eigen::MatrixXd> compute_roi_evidence(
    const NeuralSample& sample, const std::vector<std::vector<glm::SessionLikelihood>>& likelihoods);

}  // namespace deltabold::analysis
