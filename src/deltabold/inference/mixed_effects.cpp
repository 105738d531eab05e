#include "deltabold/inference/mixed_effects.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <limits>

namespace deltabold::inference {
namespace {

using Eigen::Index;

class RestrictedLikelihood {
 public:
  RestrictedLikelihood(const Eigen::MatrixXd& basis, const Eigen::VectorXd& values,
                       std::span<const double> variances, std::span<const int> groups)
      : basis_(basis),
        variances_(variances),
        groups_(groups),
        between_(groups.empty() ? 1 : std::ranges::max(groups) + 1),
        // The likelihood depends only on these residuals, and they lose no digits to a large mean.
        values_(values - basis.lazyProduct(basis.transpose().lazyProduct(values).eval())),
        weights_(values.size()) {}

  /// Coordinate ascent. Without shared covariates the groups are independent, and one pass converges.
  std::vector<double> maximise_likelihood() && {
    for (int pass = 0; pass < 200; ++pass) {
      bool has_changed = false;
      for (group_ = 0; group_ < std::ssize(between_); ++group_) {
        const double previous = between_[group_];
        between_[group_] = maximise_group();
        has_changed |= std::abs(between_[group_] - previous) > 1e-8 * previous;
      }
      if (!has_changed || between_.size() == 1) break;
    }
    return std::move(between_);
  }

 private:
  int get_group(Index participant) const { return groups_.empty() ? 0 : groups_[participant]; }

  /// Weighted least squares, with this between-participant variance for the current group.
  void fit_weighted(double between) {
    between_[group_] = between;
    for (Index i = 0; i < weights_.size(); ++i)
      weights_[i] = std::isnan(variances_[i]) ? 0 : 1 / (variances_[i] + between_[get_group(i)]);
    weighted_ = basis_.transpose() * weights_.asDiagonal();
    gram_ = weighted_.lazyProduct(basis_);
    for (Index j = 0; j < gram_.rows(); ++j) gram_(j, j) = gram_(j, j) == 0 ? 1 : gram_(j, j);
    factor_.compute(gram_);
    for (Index j = 0; j < gram_.rows();
         ++j) {  // forward substitution, cheaper than a blocked solve at this size
      for (Index k = 0; k < j; ++k) weighted_.row(j) -= factor_.matrixLLT()(j, k) * weighted_.row(k);
      weighted_.row(j) /= factor_.matrixLLT()(j, j);
    }
    scores_ = weighted_.lazyProduct(values_);
    residuals_ = weights_.cwiseProduct(values_) - weighted_.transpose().lazyProduct(scores_);
  }

  /// Twice the derivative of the log likelihood (Harville 1977).
  double compute_score(double between) {
    fit_weighted(between);
    double score = 0;
    for (Index i = 0; i < weights_.size(); ++i) {
      if (get_group(i) == group_)
        score += residuals_[i] * residuals_[i] - weights_[i] + weighted_.col(i).squaredNorm();
    }
    return score;
  }

  double compute_deviance(double between) {
    fit_weighted(between);
    double deviance = residuals_.dot(values_) + 2 * factor_.matrixLLT().diagonal().array().log().sum();
    for (const double weight : weights_) deviance -= weight > 0 ? std::log(weight) : 0;
    return deviance;
  }

  /// Variances that span orders of magnitude can give several maxima, so all are bracketed on a grid.
  double maximise_group() {
    double min_variance = std::numeric_limits<double>::max(), upper_limit = values_.squaredNorm();
    for (const double variance : variances_) {
      if (variance < min_variance) min_variance = variance;
      if (variance > upper_limit) upper_limit = variance;
    }
    std::vector<double> maxima;
    double low = 0, low_score = compute_score(0);
    if (!(low_score > 0)) maxima.push_back(0);
    double high = std::max(min_variance / 4, upper_limit * 1e-30);
    for (; low < upper_limit || (low_score > 0 && low < 1e6 * upper_limit); high *= 3) {
      const double high_score = compute_score(high);
      if (low_score > 0 && high_score <= 0) {
        std::uintmax_t max_iterations = 100;
        const auto [left, right] = boost::math::tools::toms748_solve(
            [&](double between) { return compute_score(between); }, low, high, low_score, high_score,
            boost::math::tools::eps_tolerance<double>(34), max_iterations);
        maxima.push_back((left + right) / 2);
      }
      low = high;
      low_score = high_score;
    }
    if (maxima.size() < 2) return maxima.empty() ? 0 : maxima[0];
    return std::ranges::min(maxima, {}, [&](double between) { return compute_deviance(between); });
  }

  const Eigen::MatrixXd& basis_;
  std::span<const double> variances_;
  std::span<const int> groups_;
  std::vector<double> between_;
  int group_ = 0;
  Eigen::VectorXd values_, weights_, scores_;
  /// Each times its weight.
  Eigen::VectorXd residuals_;
  Eigen::MatrixXd weighted_, gram_;
  Eigen::LLT<Eigen::MatrixXd> factor_;
};

}  // namespace

std::vector<double> estimate_between_variances(const Eigen::MatrixXd& basis, const Eigen::VectorXd& values,
                                               std::span<const double> variances,
                                               std::span<const int> groups) {
  return RestrictedLikelihood(basis, values, variances, groups).maximise_likelihood();
}

}  // namespace deltabold::inference
