#include "deltabold/analysis/neural/sample.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/parallel.hpp"

namespace deltabold::analysis {

void for_each_subject(const std::vector<std::size_t>& subjects,
                      const std::function<void(std::size_t)>& process_subject) {
  run_parallel_loop(subjects.size(), [&](std::size_t index) { process_subject(subjects[index]); });
}

template <class Matrix>
std::vector<std::vector<double>> sum_session_evidence(const std::vector<Participant>& participants,
                                                      const std::vector<Matrix>& evidence,
                                                      Eigen::Index column) {
  std::vector sums(participants.size(), std::vector<double>(evidence.size()));
  std::vector<double> values(evidence.size());
  for (std::size_t participant = 0; participant < participants.size(); ++participant) {
    bool has_evidence = false;
    for (const std::size_t subject : participants[participant].cells[0]) {
      std::ranges::transform(evidence, values.begin(), [&](const Matrix& candidate) {
        return candidate(Eigen::Index(subject), column);
      });
      if (std::ranges::all_of(values, [](double value) { return std::isnan(value); })) continue;
      std::ranges::transform(values, sums[participant], sums[participant].begin(), std::plus());
      has_evidence = true;
    }
    if (!has_evidence) std::ranges::fill(sums[participant], not_available);
  }
  return sums;
}

template std::vector<std::vector<double>> sum_session_evidence(const std::vector<Participant>&,
                                                               const std::vector<Eigen::MatrixXf>&,
                                                               Eigen::Index);
template std::vector<std::vector<double>> sum_session_evidence(const std::vector<Participant>&,
                                                               const std::vector<Eigen::MatrixXd>&,
                                                               Eigen::Index);

std::vector<double> extract_column(const std::vector<std::vector<double>>& rows, std::size_t index) {
  std::vector<double> column(rows.size());
  std::ranges::transform(rows, column.begin(), [&](const std::vector<double>& row) { return row[index]; });
  return column;
}

}  // namespace deltabold::analysis
