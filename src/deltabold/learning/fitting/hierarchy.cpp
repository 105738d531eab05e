#include "deltabold/learning/fitting/hierarchy.hpp"

#include <algorithm>
#include <utility>

#include "deltabold/core/parallel.hpp"
#include "deltabold/learning/fitting/newton.hpp"

namespace deltabold::learning {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A weak prior on the population, with the weight of one participant. It keeps an s.d. from collapsing to 0,
/// which would make all estimates equal, and a mean from diverging.
constexpr double prior_participants = 1;
constexpr double prior_variance_of_mean = 25;

/// That pseudo-participant lies 1 from the mean on the logit scale. For a weight, whose bounds are far wider
/// than its values, that would undo all shrinkage, so there it is half the s.d. of its usual prior.
Eigen::ArrayXd compute_prior_variances(const Model& model) {
  Eigen::ArrayXd variances = Eigen::ArrayXd::Ones(std::ssize(model.parameters));
  for (Index index = 0; index < variances.size(); ++index) {
    const Parameter& parameter = model.parameters[index];
    if (parameter.low >= 0 || parameter.high <= 0) continue;
    const bool is_normal = parameter.prior.family == Distribution::Family::normal;
    const double sd =
        is_normal ? parameter.prior.b * parameter.prior.scale : (parameter.high - parameter.low) / 10;
    const double slope_at_zero = 1 / parameter.high - 1 / parameter.low;
    variances[index] = std::min(1.0, std::pow(sd / 2 * slope_at_zero, 2));
  }
  return variances;
}

/// By parameter of the model.
struct Population {
  VectorXd mean;
  VectorXd variance;
};

/// A participant's posterior on the logit scale, by axis. Axes with levels have no prior and take no part.
struct Posterior {
  std::vector<Index> parameters;
  VectorXd mode;
  MatrixXd covariance;
};

void set_prior(ParticipantState& member, const Population& population) {
  std::vector<Distribution> priors;
  for (const Axis& axis : member.objective.get_axes()) {
    const auto index = static_cast<Index>(axis.get_index());
    const Distribution prior{Distribution::Family::logitnormal, population.mean[index],
                             std::sqrt(population.variance[index])};
    priors.push_back(axis.get_parameter().levels.empty() ? prior : Distribution());
  }
  member.objective.set_priors(std::move(priors));
}

/// The normal approximation at the mode, with the Hessian carried from the unit cube to the logit scale.
Posterior approximate_posterior(ParticipantState& member, const Population& population) {
  Objective& objective = member.objective;
  const Point& point = member.search_result.get_best_optimum().point;
  const MatrixXd hessian = compute_derivatives(objective, make_pinned_box(objective, point), point).hessian;
  std::vector<Index> axes;
  Posterior posterior;
  for (int axis = 0; axis < objective.get_dimension_count(); ++axis) {
    if (!objective.get_axes()[axis].get_parameter().levels.empty()) continue;
    axes.push_back(axis);
    posterior.parameters.push_back(static_cast<Index>(objective.get_axes()[axis].get_index()));
  }
  const auto size = static_cast<Index>(axes.size());
  if (size == 0) return posterior;
  // In units of the prior's s.d., the curvature is at least 1 wherever the likelihood is concave.
  const VectorXd sd = population.variance(posterior.parameters).cwiseSqrt();
  VectorXd stretch(size);
  posterior.mode.resize(size);
  for (Index position = 0; position < size; ++position) {
    constexpr double step = 1e-3;
    const Axis& axis = objective.get_axes()[axes[position]];
    const Parameter& parameter = axis.get_parameter();
    const double mode = posterior.mode[position] =
        to_logit(axis.to_value(point[axes[position]]), parameter.low, parameter.high);
    const auto to_coordinate = [&](double z) {
      return axis.to_coordinate(invert_logit(z, parameter.low, parameter.high));
    };
    stretch[position] = sd[position] * (to_coordinate(mode + step) - to_coordinate(mode - step)) / (2 * step);
  }
  MatrixXd curvature = stretch.asDiagonal() * hessian(axes, axes) * stretch.asDiagonal();
  if (!curvature.allFinite()) curvature.setIdentity();
  posterior.covariance = sd.asDiagonal() * compute_bounded_inverse(curvature, 1) * sd.asDiagonal();
  return posterior;
}

/// The M step of expectation-maximisation.
Population run_m_step(const std::vector<Posterior>& posteriors, const Population& last,
                      const Eigen::ArrayXd& prior_variance) {
  const Index size = last.mean.size();
  Eigen::ArrayXd count = Eigen::ArrayXd::Zero(size);
  Eigen::ArrayXd sum = count;
  Eigen::ArrayXd squares = count;
  for (const Posterior& posterior : posteriors) {
    for (Index position = 0; position < posterior.mode.size(); ++position) {
      const Index parameter = posterior.parameters[position];
      count[parameter] += 1;
      sum[parameter] += posterior.mode[position];
      squares[parameter] +=
          posterior.mode[position] * posterior.mode[position] + posterior.covariance(position, position);
    }
  }
  const Eigen::ArrayXd mean = sum / (count + last.variance.array() / prior_variance_of_mean);
  const Eigen::ArrayXd spread = squares - 2 * mean * sum + count * mean.square();
  return {mean, (spread + prior_participants * prior_variance) / (count + prior_participants)};
}

/// From the observed information, which subtracts each participant's posterior uncertainty (Louis, 1982).
std::vector<Hyperparameter> estimate_hyperparameters(const std::vector<Posterior>& posteriors,
                                                     const Population& population) {
  const Index size = population.mean.size();
  MatrixXd information = MatrixXd::Identity(size, size) / prior_variance_of_mean;
  std::vector<bool> is_fitted(size);
  for (const Posterior& posterior : posteriors) {
    const VectorXd precision = population.variance(posterior.parameters).cwiseInverse();
    for (Index i = 0; i < precision.size(); ++i) {
      is_fitted[posterior.parameters[i]] = true;
      for (Index j = 0; j < precision.size(); ++j) {
        information(posterior.parameters[i], posterior.parameters[j]) +=
            (i == j ? precision[i] : 0) - precision[i] * posterior.covariance(i, j) * precision[j];
      }
    }
  }
  const MatrixXd covariance = compute_bounded_inverse(information, 1 / prior_variance_of_mean);
  std::vector<Hyperparameter> result;
  for (Index index = 0; index < size; ++index) {
    if (!is_fitted[index]) continue;
    result.push_back({static_cast<std::size_t>(index), population.mean[index],
                      std::sqrt(covariance(index, index)), std::sqrt(population.variance[index])});
  }
  return result;
}

/// The mean of the first estimates, shrunk away from the bounds, with a large s.d..
Population initialise_population(const std::vector<ParticipantState*>& members) {
  const auto size = static_cast<Index>(members.front()->objective.get_model().parameters.size());
  VectorXd sum = VectorXd::Zero(size);
  VectorXd count = sum;
  for (const ParticipantState* member : members) {
    for (int index = 0; index < member->objective.get_dimension_count(); ++index) {
      const Axis& axis = member->objective.get_axes()[index];
      const double value =
          axis.to_value(std::clamp(member->search_result.get_best_optimum().point[index], 0.1, 0.9));
      sum[static_cast<Index>(axis.get_index())] +=
          to_logit(value, axis.get_parameter().low, axis.get_parameter().high);
      count[static_cast<Index>(axis.get_index())] += 1;
    }
  }
  const VectorXd mean = sum.cwiseQuotient(count);
  return {mean.unaryExpr([](double z) { return std::isfinite(z) ? z : 0; }), VectorXd::Constant(size, 2)};
}

/// Moves to the best of the optima that descent reaches from the last mode, on every level.
void update_mode(ParticipantState& member) {
  const Point from = member.search_result.get_best_optimum().point;
  std::vector<Optimum> optima;
  for (const Box& box : make_level_boxes(member.objective))
    optima.push_back(run_newton_descent(member.objective, box, from, 1e-5));
  member.search_result.optima.front() = std::ranges::min(optima, {}, &Optimum::value);
}

}  // namespace

Hierarchy fit_hierarchy(const std::vector<ParticipantState*>& members, int min_search_count) {
  constexpr int rounds = 2;
  constexpr int max_iteration_count = 200;
  const Eigen::ArrayXd prior_variance = compute_prior_variances(members.front()->objective.get_model());
  Population population = initialise_population(members);
  std::vector<Posterior> posteriors(members.size());
  const auto run_e_step = [&](bool restart_search) {
    run_parallel_loop(members.size(), [&](std::size_t index) {
      ParticipantState& member = *members[index];
      set_prior(member, population);
      if (restart_search) {
        member.search_result =
            find_global_minimum(member.objective, {member.search_result.get_best_optimum().point},
                                min_search_count, member.random);
      } else {
        update_mode(member);
      }
      posteriors[index] = approximate_posterior(member, population);
    });
  };

  // Local descent would keep each participant in the initial basin, so it alternates with global searches.
  bool converged = false;
  run_e_step(true);
  for (int round = 0; round < rounds; ++round) {
    converged = false;
    for (int iteration = 0; iteration < max_iteration_count && !converged; ++iteration) {
      const Population last = std::exchange(population, run_m_step(posteriors, population, prior_variance));
      const VectorXd sd = population.variance.cwiseSqrt();
      const VectorXd change =
          (population.mean - last.mean).cwiseAbs() + (sd - last.variance.cwiseSqrt()).cwiseAbs();
      converged = change.cwiseQuotient(sd).maxCoeff() < 2e-3;
      run_e_step(false);
    }
    run_e_step(true);
  }
  return {estimate_hyperparameters(posteriors, population), converged};
}

}  // namespace deltabold::learning
