#include "deltabold/design/participant_design.hpp"

#include <algorithm>
#include <set>

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::design {

using Eigen::Index;
using Eigen::MatrixXd;

void NamedColumns::append_columns(const NamedColumns& other) {
  std::set<std::string> used(names.begin(), names.end());
  for (std::string name : other.names) {
    while (!used.insert(name).second) name.insert(0, "confound_");
    names.push_back(std::move(name));
  }
  if (!other.names.empty()) values = stats::concatenate_columns({values, other.values});
}

NamedColumns get_confound_columns(const RunNuisance& nuisance) {
  MatrixXd indicators = MatrixXd::Zero(nuisance.confounds.rows(), std::ssize(nuisance.censored));
  for (Index i = 0; i < indicators.cols(); ++i) indicators(Index(nuisance.censored[i]), i) = 1;
  NamedColumns columns{nuisance.names, nuisance.confounds};
  columns.append_columns({nuisance.censored_names, indicators});
  return columns;
}

bool RunDesign::is_fitted(Index column) const { return std::ranges::binary_search(fitted_columns, column); }

MatrixXd RunDesign::get_fitted_matrix() const {
  MatrixXd fitted = MatrixXd::Zero(matrix.rows(), matrix.cols());
  for (const Index column : fitted_columns) fitted.col(column) = matrix.col(column);
  return fitted;
}

std::size_t Contrast::count_runs(Index row) const {
  return std::ranges::count_if(estimability,
                               [row](const auto& rows) { return rows[row] == Estimability::estimable; });
}

bool Contrast::is_estimable() const {
  return !tested_rows.empty() &&
         std::ranges::all_of(tested_rows, [&](Index row) { return count_runs(row) > 0; });
}

MatrixXd Contrast::get_mean_weights(std::size_t run) const {
  MatrixXd mean(std::ssize(tested_rows), weights.cols());
  for (Index i = 0; i < mean.rows(); ++i) {
    const Index row = tested_rows[i];
    mean.row(i) = run_weights[run].row(row) / double(std::max<std::size_t>(count_runs(row), 1));
  }
  return mean;
}

std::vector<std::size_t> ParticipantDesign::get_used_runs() const {
  std::vector<std::size_t> used;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (runs[run].is_used) used.push_back(run);
  }
  return used;
}

}  // namespace deltabold::design
