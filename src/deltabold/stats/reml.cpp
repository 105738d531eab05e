#include "deltabold/stats/reml.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::stats {

using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

constexpr int max_step_count = 32;
constexpr int max_pass_count = 32;

struct Problem {
  const MatrixXd& sample;
  MatrixXd basis;
  const std::vector<MatrixXd>& components;
  std::vector<int> active;
  RemlStart start;
  double prior_precision = std::exp(-8.0);
  double log_rate = 4;  // larger is nearer to a full Fisher-scoring step

  MatrixXd compute_covariance(const VectorXd& weights) const {
    MatrixXd sum = MatrixXd::Zero(sample.rows(), sample.cols());
    for (int i = 0; i < weights.size(); ++i) sum += weights[i] * components[active[i]];
    return sum;
  }
};

struct Posterior {
  VectorXd mean;
  VectorXd gradient;
  MatrixXd information;
};

void compute_derivatives(const Problem& message, Posterior& at) {
  const MatrixXd precision = invert_matrix(message.compute_covariance(at.mean));
  const MatrixXd weighted = compute_product(precision, message.basis);
  const MatrixXd projector =
      precision -
      compute_product(
          compute_product(weighted, invert_matrix(compute_cross_product(message.basis, weighted))),
          weighted.transpose());
  const MatrixXd projected_sample = compute_product(projector, message.sample);

  // With the projector P, the gradient is tr(P Qi (P S - I)) / 2, and the information tr(P Qi P Qj) / 2.
  const Eigen::Index count = at.mean.size();
  at.gradient = -message.prior_precision * at.mean;
  at.information = message.prior_precision * MatrixXd::Identity(count, count);
  std::vector<MatrixXd> projected;
  for (int i = 0; i < count; ++i) {
    projected.push_back(compute_banded_product(projector, message.components[message.active[i]]));
    const MatrixXd transposed = projected.back().transpose();
    at.gradient[i] += (transposed.cwiseProduct(projected_sample).sum() - transposed.trace()) / 2;
    for (int j = 0; j <= i; ++j) {
      at.information(i, j) += transposed.cwiseProduct(projected[j]).sum() / 2;
      at.information(j, i) = at.information(i, j);
    }
  }
}

/// Follows the gradient flow of the local quadratic for a limited time.
VectorXd compute_regularised_step(const Posterior& at, double log_rate) {
  const Spectrum curvature = compute_spectrum(at.information);
  const double time = std::exp(log_rate - curvature.values.array().abs().log().mean());
  const VectorXd gains =
      curvature.values.unaryExpr([time](double value) { return -std::expm1(-time * value) / value; });
  return compute_product(curvature.reconstruct_matrix(gains), at.gradient);
}

Posterior maximise_posterior(Problem& message) {
  Posterior at{VectorXd(message.active.size())};
  VectorXd covered = VectorXd::Zero(message.sample.rows());
  for (int i = 0; i < at.mean.size(); ++i) {
    const VectorXd diagonal = message.components[message.active[i]].diagonal().cwiseAbs();
    at.mean[i] = (diagonal.array() > 0 && covered.array() == 0).any() ? 1 : 0;
    if (message.start == RemlStart::first_variance) covered += diagonal;
  }
  double last_gain = std::numeric_limits<double>::infinity();
  for (int steps = 0; steps < max_step_count && last_gain >= 0.1; ++steps) {
    compute_derivatives(message, at);
    if (!at.information.allFinite()) break;
    const VectorXd step = compute_regularised_step(at, message.log_rate);
    at.mean += step;
    const double gain = at.gradient.dot(step);
    message.log_rate = std::clamp(message.log_rate + (gain > last_gain ? -1 : 0.25), -8.0, 8.0);
    last_gain = gain;
  }
  return at;
}

double compute_one_norm(const MatrixXd& a) { return a.cwiseAbs().colwise().sum().maxCoeff(); }

/// Bayesian model reduction: the components whose removal does not raise the log evidence by over 2.
std::vector<int> select_retained_components(const Problem& message, VectorXd mean, MatrixXd covariance) {
  std::vector<int> kept;
  for (int i = 0; i < mean.size(); ++i) {
    const double variance = covariance(i, i);
    const double evidence =
        -(std::log(variance * message.prior_precision) + mean[i] * mean[i] / variance) / 2;
    if (evidence > 2) {
      const VectorXd link = covariance.col(i);
      mean -= link * (mean[i] / variance);
      covariance -= link * link.transpose() / variance;
    } else {
      kept.push_back(message.active[i]);
    }
  }
  return kept;
}

}  // namespace

RemlFit fit_reml(const MatrixXd& sample_covariance, const MatrixXd& design,
                 const std::vector<MatrixXd>& components, RemlStart start) {
  Problem message{sample_covariance, compute_singular_values(design, 1e-12 * design.norm()).left, components,
                  std::vector<int>(components.size()), start};
  std::iota(message.active.begin(), message.active.end(), 0);
  RemlFit fit;
  for (int pass = 0; pass < max_pass_count && !message.active.empty(); ++pass) {
    const Posterior posterior = maximise_posterior(message);
    fit = {VectorXd::Zero(components.size()), message.compute_covariance(posterior.mean)};
    for (int i = 0; i < posterior.mean.size(); ++i) fit.weights[message.active[i]] = posterior.mean[i];

    const MatrixXd uncertainty = invert_matrix(posterior.information);
    const double condition = compute_one_norm(posterior.information) * compute_one_norm(uncertainty);
    if (condition <= std::exp(16.0) && is_positive_definite(fit.covariance)) break;
    message.active = select_retained_components(message, posterior.mean, uncertainty);
    message.prior_precision *= 2;
  }
  return fit;
}

}  // namespace deltabold::stats
