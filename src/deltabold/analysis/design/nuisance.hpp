#pragma once

#include "deltabold/design/participant_design.hpp"
#include "deltabold/glm/linear_model.hpp"

namespace deltabold::analysis {

/// `scan_count` excludes the dummy volumes.
glm::Nuisance make_nuisance(const design::RunNuisance& run, std::size_t scan_count);

/// Whether `regressors`, the constant and the run's nuisance leave at least 1 residual degree of freedom.
bool has_residual_df(const Eigen::MatrixXd& regressors, const design::RunNuisance& run);

}  // namespace deltabold::analysis
