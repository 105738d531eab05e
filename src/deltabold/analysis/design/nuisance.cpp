#include "deltabold/analysis/design/nuisance.hpp"

namespace deltabold::analysis {

glm::Nuisance make_nuisance(const design::RunNuisance& run, std::size_t scan_count) {
  glm::Nuisance nuisance{std::vector<std::uint8_t>(scan_count, 1), run.cosines, run.confounds};
  for (const std::size_t scan : run.censored) nuisance.kept[scan] = 0;
  return nuisance;
}

bool has_residual_df(const Eigen::MatrixXd& regressors, const design::RunNuisance& run) {
  const Eigen::Index column_count = regressors.cols() + run.cosines.cols() + run.confounds.cols() + 1;
  // The rank is at most the column count, so the decomposition is seldom needed.
  return regressors.rows() - std::ssize(run.censored) > column_count ||
         glm::LinearModel(regressors, make_nuisance(run, regressors.rows())).get_df() > 0;
}

}  // namespace deltabold::analysis
