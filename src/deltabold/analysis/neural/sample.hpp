#pragma once

#include <Eigen/Core>
#include <functional>
#include <string>
#include <vector>

#include "deltabold/study/cohort.hpp"

namespace deltabold::analysis {

/// The subjects of a comparison, sweep or time course. A subject is a participant, or one session of a
/// participant, and is identified by its index into `participant_ids`.
struct NeuralSample {
  /// By subject: "sub-01".
  std::vector<std::string> participant_ids;
  /// By subject: "sub-01" or "sub-01_ses-a".
  std::vector<std::string> subject_names;
  /// The subjects to analyse, ascending.
  std::vector<std::size_t> selected_subjects;
  /// Each has one cell, which lists selected subjects.
  std::vector<Participant> participants;

  std::size_t get_subject_count() const { return participant_ids.size(); }
};

/// Calls `process_subject` for each of `subjects`, in parallel.
void for_each_subject(const std::vector<std::size_t>& subjects,
                      const std::function<void(std::size_t subject)>& process_subject);

/// By participant, then by candidate: log evidence summed over sessions. `evidence` is by candidate, each
/// subjects by columns. A session that is NaN for all candidates is omitted; any other NaN propagates.
template <class Matrix>
std::vector<std::vector<double>> sum_session_evidence(const std::vector<Participant>& participants,
                                                      const std::vector<Matrix>& evidence,
                                                      Eigen::Index column);

/// The value at `index` of each row.
std::vector<double> extract_column(const std::vector<std::vector<double>>& rows, std::size_t index);

}  // namespace deltabold::analysis
