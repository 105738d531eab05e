#include "deltabold/design/modulator_scaling.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::design {
namespace {

void impute_median(std::vector<double>& factors) {
  const double median = stats::compute_quantile(factors, 0.5);
  std::ranges::replace_if(
      factors, [](double factor) { return std::isnan(factor); }, std::isnan(median) ? 1 : median);
}

double fit_coefficient(const RunDesign& run, const Eigen::MatrixXd& series, Eigen::Index column) {
  Eigen::MatrixXd predictors =
      stats::concatenate_columns({run.get_fitted_matrix(), run.nuisance.confounds, run.nuisance.cosines,
                                  Eigen::MatrixXd::Ones(series.rows(), 1)});
  for (const std::size_t row : run.nuisance.censored) predictors.row(Eigen::Index(row)).setZero();
  const double tolerance = 1e-12 * predictors.norm();
  const stats::SingularValues svd = stats::compute_singular_values(predictors, tolerance);
  const Eigen::VectorXd scores = stats::compute_cross_product(svd.left, series);
  return svd.right.row(column).dot(scores.cwiseQuotient(svd.values));
}

}  // namespace

ScalingFactors compute_scaling_factors(std::span<const double> sds, std::span<const double> projections,
                                       bool is_standardised) {
  ScalingFactors factors{std::vector(sds.size(), not_available), std::vector(sds.size(), not_available)};
  for (std::size_t i = 0; i < sds.size(); ++i) {
    if (!(sds[i] > 0 && projections[i] > 0)) continue;
    factors.per_unit[i] = (is_standardised ? 1 / sds[i] : 1) / projections[i];
    factors.per_sd[i] = (is_standardised ? 1 : sds[i]) / projections[i];
  }
  impute_median(factors.per_unit);
  impute_median(factors.per_sd);
  return factors;
}

double compute_projection(const ParticipantDesign& fitted, const ParticipantDesign& individual,
                          Eigen::Index column) {
  std::vector<double> coefficients;
  for (const std::size_t run : fitted.get_used_runs()) {
    if (fitted.runs[run].estimability[column] != Estimability::estimable) continue;
    coefficients.push_back(
        fit_coefficient(fitted.runs[run], individual.runs[run].raw_matrix.col(column), column));
  }
  return stats::summarise_values(coefficients).mean;
}

bool are_proportional(std::span<const double> a, std::span<const double> b, double max_log_sd) {
  std::vector<double> log_ratios(a.size());
  std::ranges::transform(a, b, log_ratios.begin(), [](double x, double y) { return std::log(x / y); });
  return !(stats::summarise_values(log_ratios).sd >= max_log_sd);
}

}  // namespace deltabold::design
