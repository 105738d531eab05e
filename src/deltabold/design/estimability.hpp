#pragma once

#include <map>

#include "deltabold/design/participant_design.hpp"

namespace deltabold::design {

/// A run with fewer residual degrees of freedom is excluded, unless it is the participant's best.
inline constexpr Eigen::Index min_run_df = 10;
/// With fewer, one over the variance estimate has no finite mean, so not even the best run is used.
inline constexpr Eigen::Index min_best_run_df = 3;
/// The limit on an estimate's standard error, relative to that of orthogonal regressors of typical size.
inline constexpr double max_error_inflation = 100;
/// The limit on an estimate's standard error, relative to that in the participant's best run.
inline constexpr double max_error_ratio = 30;

/// Decides which runs are used, which columns each fits, and which contrast rows each estimates.
/// `modulator_sds` gives, by name, the s.d. that a modulator typically has in the study.
void resolve_estimability(ParticipantDesign& design, const std::map<std::string, double>& modulator_sds = {});

/// From X'X: the columns of X that are not linear combinations of earlier ones, to 1e-5 of their norm.
std::vector<Eigen::Index> find_independent_columns(const Eigen::MatrixXd& cross_products);
std::vector<Eigen::Index> find_independent_rows(const Eigen::MatrixXd& matrix);

}  // namespace deltabold::design
