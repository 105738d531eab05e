#include "deltabold/analysis/neural/candidate_designs.hpp"

#include <algorithm>

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::analysis {

CandidateDesigns::CandidateDesigns(std::span<const design::ParticipantDesign> designs)
    : squares_(designs.size(), std::vector<glm::RunSquares>(designs[0].runs.size())),
      column_names_(designs.size()) {
  std::vector matrices(designs.size(), std::vector<Eigen::MatrixXd>(designs[0].runs.size()));
  for (std::size_t index = 0; index < designs.size(); ++index)
    std::ranges::transform(designs[index].runs, matrices[index].begin(), &design::RunDesign::matrix);
  columns_ = glm::partition_candidate_columns(matrices);
  for (std::size_t index = 0; index < designs.size(); ++index) {
    for (const Eigen::Index column : columns_[index][0].specific_indices)
      column_names_[index].push_back(designs[index].columns[column]);
  }
}

Eigen::MatrixXd CandidateDesigns::make_joint_design(std::size_t run) const {
  Eigen::MatrixXd joint = columns_[0][run].shared;
  for (const auto& runs : columns_) joint = stats::concatenate_columns({joint, runs[run].specific});
  return joint;
}

std::size_t CandidateDesigns::count_retained_rows() const {
  std::size_t row_count = 0;
  for (const auto& runs : columns_)
    row_count +=
        runs.size() * (runs[0].specific.cols() + 2) + glm::count_likelihood_terms(runs[0].specific.cols());
  return row_count;
}

void CandidateDesigns::add_run(std::size_t run, const glm::PreparedRun& data, const glm::Noise& noise) {
  for (std::size_t design = 0; design < columns_.size(); ++design)
    squares_[design][run] = {data, columns_[design][run], noise};
}

Eigen::Index CandidateDesigns::get_rank(std::size_t design) const {
  return std::ranges::max_element(squares_[design], {}, &glm::RunSquares::get_rank)->get_rank();
}

std::vector<glm::SessionLikelihood> CandidateDesigns::compute_likelihoods(
    const std::string& participant_id) const {
  std::vector<Eigen::MatrixXf> terms = glm::compute_likelihoods(squares_);
  std::vector<glm::SessionLikelihood> likelihoods(terms.size());
  for (std::size_t design = 0; design < terms.size(); ++design)
    likelihoods[design] = {participant_id, column_names_[design], std::move(terms[design])};
  return likelihoods;
}

std::vector<Eigen::MatrixXd> compute_roi_evidence(
    const NeuralSample& sample, const std::vector<std::vector<glm::SessionLikelihood>>& likelihoods) {
  const std::vector<std::size_t>& subjects = sample.selected_subjects;
  std::vector<Eigen::MatrixXd> evidence(likelihoods[subjects[0]].size());
  std::vector<glm::SessionLikelihood> sessions(subjects.size());
  for (std::size_t design = 0; design < evidence.size(); ++design) {
    std::ranges::transform(subjects, sessions.begin(),
                           [&](std::size_t subject) { return likelihoods[subject][design]; });
    evidence[design].setConstant(Eigen::Index(sample.get_subject_count()), sessions[0].terms.cols(),
                                 not_available);
    evidence[design](subjects, Eigen::all) = glm::compute_log_evidence(sessions);
  }
  return evidence;
}

}  // namespace deltabold::analysis
