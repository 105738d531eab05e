#include "deltabold/design/estimability.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::design {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Of a column's squared norm.
constexpr double rank_tolerance = 1e-10;
/// A column below this fraction of its typical norm is treated as constant.
constexpr double negligible_fraction = 1e-3;

VectorXd invert_norms(const VectorXd& squares) {
  return (squares.array() > 0).select(squares.array().rsqrt(), 0);
}

/// Cholesky elimination of the first `count` columns of X'X, which skips each column that the earlier ones
/// explain. `squares` has the columns' original squared norms. The trailing block becomes the cross-products
/// of the other columns' residuals.
std::vector<Index> eliminate_columns(MatrixXd& products, Index count, const VectorXd& squares) {
  std::vector<Index> independent;
  for (Index k = 0; k < count; ++k) {
    if (!(products(k, k) > rank_tolerance * squares[k])) continue;
    independent.push_back(k);
    const Index rest = products.cols() - k - 1;
    const VectorXd factor = products.col(k).tail(rest) / std::sqrt(products(k, k));
    for (Index j = 0; j < rest; ++j) products.col(k + 1 + j).tail(rest) -= factor[j] * factor;
  }
  return independent;
}

/// Centres each column over the kept scans, and sets the censored scans to 0.
MatrixXd centre_kept_scans(MatrixXd columns, const RunNuisance& nuisance) {
  for (const std::size_t scan : nuisance.censored) columns.row(Index(scan)).setZero();
  const auto kept_count = double(std::max<Index>(columns.rows() - std::ssize(nuisance.censored), 1));
  for (auto column : columns.colwise()) {
    const double mean = column.sum() / kept_count;
    column.array() -= mean;
    for (const std::size_t scan : nuisance.censored) column[Index(scan)] = 0;
    // What centring leaves of a constant is rounding error.
    if (column.squaredNorm() <= 1e-24 * mean * mean * kept_count) column.setZero();
  }
  return columns;
}

struct ColumnScales {
  /// The norm of the response to one complete event of typical height; 0 for a continuous regressor.
  VectorXd event_norms;
  /// For a modulator, the column of its event with the same basis function; otherwise -1.
  std::vector<Index> parents;
};

/// The s.d. of a modulator's values within runs.
double compute_pooled_sd(const ParticipantDesign& design, std::size_t condition, std::size_t modulator) {
  double squares = 0, count = 0;
  for (const RunDesign& run : design.runs) {
    std::vector<double> values = run.conditions[condition].modulators[modulator].values;
    centre_values(values);
    squares += std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    count += double(values.size());
  }
  return count > 0 ? std::sqrt(squares / count) : 0;
}

/// By basis function, for one event of the condition's mean duration.
VectorXd compute_event_norms(const ParticipantDesign& design, std::size_t condition) {
  double total = 0, count = 0;
  for (const RunDesign& run : design.runs) {
    const std::vector<double>& durations = run.conditions[condition].durations;
    total += std::accumulate(durations.begin(), durations.end(), 0.0);
    count += double(durations.size());
  }
  const Sampling& sampling = design.runs[0].sampling;
  const Condition event{"", {0}, {count > 0 ? total / count : 0}};
  return build_regressors(event, sampling, design.convolution).colwise().norm();
}

ColumnScales compute_column_scales(const ParticipantDesign& design,
                                   const std::map<std::string, double>& modulator_sds) {
  ColumnScales scales{VectorXd::Zero(std::ssize(design.columns)),
                      std::vector<Index>(design.columns.size(), -1)};
  Index column = 0;
  const std::vector<Condition>& conditions = design.runs[0].conditions;
  for (std::size_t c = 0; c < conditions.size(); ++c) {
    const VectorXd norms = compute_event_norms(design, c);
    const Index parent = column;
    for (const double norm : norms) scales.event_norms[column++] = norm;
    for (std::size_t m = 0; m < conditions[c].modulators.size(); ++m) {
      const auto study_sd = modulator_sds.find(conditions[c].modulators[m].name);
      const double sd =
          std::max(compute_pooled_sd(design, c, m), study_sd == modulator_sds.end() ? 0 : study_sd->second);
      for (Index basis = 0; basis < norms.size(); ++basis, ++column) {
        scales.event_norms[column] = sd * norms[basis];
        scales.parents[column] = parent + basis;
      }
    }
  }
  return scales;
}

/// A modulator is measured without its event, so that the result does not depend on centring.
VectorXd compute_column_norms(const MatrixXd& centred, const std::vector<Index>& parents) {
  VectorXd norms = centred.colwise().norm();
  for (Index column = 0; column < centred.cols(); ++column) {
    if (parents[column] < 0) continue;
    const auto parent = centred.col(parents[column]);
    const double squares = parent.squaredNorm();
    if (squares > 0)
      norms[column] = (centred.col(column) - parent.dot(centred.col(column)) / squares * parent).norm();
  }
  return norms;
}

/// The precision of one run's betas under white noise of variance 1.
struct RunPrecision {
  MatrixXd covariance;
  /// Each beta's variance if the columns were orthogonal and of at least typical size; 0 if absent.
  VectorXd reference_variances;
};

/// Sets the run's fitted columns, degrees of freedom and information. `centred` is its centred `matrix`.
RunPrecision analyse_run(RunDesign& run, const MatrixXd& centred, const VectorXd& reference_norms) {
  const RunNuisance& nuisance = run.nuisance;
  const Index cosine_count = nuisance.cosines.cols(), count = centred.cols();
  MatrixXd all(centred.rows(), cosine_count + nuisance.confounds.cols() + count);
  all.leftCols(cosine_count) = centre_kept_scans(nuisance.cosines, nuisance);
  all.middleCols(cosine_count, nuisance.confounds.cols()) = centre_kept_scans(nuisance.confounds, nuisance);
  all.rightCols(count) = centred;
  MatrixXd products = stats::compute_cross_product(all, all);
  const VectorXd squares = products.diagonal();

  run.fitted_cosines = run.fitted_confounds = {};
  const std::vector<Index> nuisance_columns = eliminate_columns(products, all.cols() - count, squares);
  for (const Index column : nuisance_columns) {
    if (column < cosine_count) run.fitted_cosines.push_back(column);
    if (column >= cosine_count) run.fitted_confounds.push_back(column - cosine_count);
  }
  run.information = products.bottomRightCorner(count, count);
  MatrixXd remainder = run.information;
  run.fitted_columns = eliminate_columns(remainder, count, squares.tail(count));
  const Index kept_count = centred.rows() - std::ssize(nuisance.censored);
  run.df = std::max<Index>(kept_count - 1 - std::ssize(nuisance_columns) - std::ssize(run.fitted_columns), 0);

  // The ridge gives a variance of about 1e12 to the sums that involve an exact dependence, and to no others.
  constexpr double ridge = 1e-12;
  const VectorXd scale = invert_norms(squares.tail(count));
  const MatrixXd scales = scale * scale.transpose(), identity = MatrixXd::Identity(count, count);
  const MatrixXd correlations = run.information.cwiseProduct(scales) + ridge * identity;
  return {MatrixXd(correlations.ldlt().solve(identity)).cwiseProduct(scales),
          (scale.array() > 0).select(reference_norms.array().square().inverse(), 0)};
}

void select_runs(std::vector<RunDesign>& runs) {
  for (RunDesign& run : runs) run.is_used = run.df >= min_run_df;
  // One run alone gives an exact t test, where several would be weighted by very noisy variances.
  RunDesign& best = *std::ranges::max_element(runs, {}, &RunDesign::df);
  best.is_used = best.df >= min_best_run_df;
}

/// By run.
std::vector<Estimability> assess_weights(const VectorXd& weights, const std::vector<RunDesign>& runs,
                                         const std::vector<RunPrecision>& precisions) {
  std::vector<Estimability> results(runs.size(), Estimability::estimable);
  std::vector<double> variances(runs.size(), std::numeric_limits<double>::infinity());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const RunPrecision& precision = precisions[run];
    double variance = 0;
    for (Index j = 0; j < weights.size(); ++j) {
      if (weights[j] != 0) variance += weights[j] * precision.covariance.col(j).dot(weights);
    }
    const double limit =
        std::pow(max_error_inflation, 2) * precision.reference_variances.dot(weights.cwiseAbs2());
    if (!runs[run].is_used) {
      results[run] = Estimability::insufficient_df;
    } else if ((weights.array() != 0 && precision.reference_variances.array() == 0).any()) {
      results[run] = Estimability::absent;
    } else if (!(variance > 0 && variance <= limit)) {
      results[run] = Estimability::confounded;
    } else {
      variances[run] = variance;
    }
  }
  const double limit = std::pow(max_error_ratio, 2) * std::ranges::min(variances);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (results[run] == Estimability::estimable && variances[run] > limit)
      results[run] = Estimability::imprecise;
  }
  return results;
}

void resolve_contrast(Contrast& contrast, const std::vector<RunDesign>& runs,
                      const std::vector<RunPrecision>& precisions) {
  const MatrixXd& weights = contrast.weights;
  contrast.tested_rows = find_independent_rows(weights);
  contrast.estimability.assign(runs.size(), {});
  contrast.run_weights.assign(runs.size(), MatrixXd::Zero(weights.rows(), weights.cols()));
  for (Index row = 0; row < weights.rows(); ++row) {
    const std::vector<Estimability> results = assess_weights(weights.row(row), runs, precisions);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      contrast.estimability[run].push_back(results[run]);
      if (results[run] != Estimability::estimable) continue;
      // An estimable sum is the same in every least-squares solution, so also where the other betas are 0.
      for (const Index column : runs[run].fitted_columns)
        contrast.run_weights[run](row, column) = weights(row, column);
    }
  }
}

}  // namespace

std::vector<Index> find_independent_columns(const MatrixXd& cross_products) {
  MatrixXd remainder = cross_products;
  return eliminate_columns(remainder, remainder.cols(), cross_products.diagonal());
}

std::vector<Index> find_independent_rows(const MatrixXd& matrix) {
  return find_independent_columns(matrix.lazyProduct(matrix.transpose()));
}

void resolve_estimability(ParticipantDesign& design, const std::map<std::string, double>& modulator_sds) {
  std::vector<RunDesign>& runs = design.runs;
  if (runs.empty()) return;
  const ColumnScales scales = compute_column_scales(design, modulator_sds);
  std::vector<MatrixXd> centred;
  std::vector<VectorXd> norms;
  VectorXd typical_norms = scales.event_norms;
  for (const RunDesign& run : runs) {
    centred.push_back(centre_kept_scans(run.matrix, run.nuisance));
    typical_norms =
        typical_norms.cwiseMax(norms.emplace_back(compute_column_norms(centred.back(), scales.parents)));
  }

  std::vector<RunPrecision> precisions;
  precisions.reserve(runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (Index column = 0; column < typical_norms.size(); ++column) {
      if (centred[run].col(column).norm() > negligible_fraction * typical_norms[column]) continue;
      centred[run].col(column).setZero();
      runs[run].matrix.col(column).setZero();
    }
    precisions.push_back(analyse_run(runs[run], centred[run], norms[run].cwiseMax(scales.event_norms)));
    runs[run].estimability.clear();
  }
  select_runs(runs);

  for (Index column = 0; column < typical_norms.size(); ++column) {
    const std::vector<Estimability> results =
        assess_weights(VectorXd::Unit(typical_norms.size(), column), runs, precisions);
    for (std::size_t run = 0; run < runs.size(); ++run) runs[run].estimability.push_back(results[run]);
  }
  for (Contrast& contrast : design.contrasts) resolve_contrast(contrast, runs, precisions);
}

}  // namespace deltabold::design
