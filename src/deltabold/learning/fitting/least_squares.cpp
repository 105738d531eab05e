#include "deltabold/learning/fitting/least_squares.hpp"

#include <algorithm>

#include "deltabold/learning/run.hpp"

namespace deltabold::learning {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

/// Response minus prediction, over all sessions, for these values of the free parameters.
VectorXd evaluate_residuals(const Objective& objective, const VectorXd& free) {
  std::vector<double> all;
  for (std::size_t number = 0; number < objective.get_participant().sessions.size(); ++number) {
    const Session& session = objective.get_participant().sessions[number];
    std::vector<double> values = session.given;
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (objective.get_axis_index(number, index) >= 0)
        values[index] = free[objective.get_axis_index(number, index)];
    }
    std::ranges::copy(compute_residuals(objective.get_model(), values, session.trials),
                      std::back_inserter(all));
  }
  return Eigen::Map<const VectorXd>(all.data(), static_cast<Index>(all.size()));
}

}  // namespace

Point solve_least_squares(const Objective& objective) {
  const std::vector<Axis>& axes = objective.get_axes();
  const Index size = objective.get_dimension_count();
  VectorXd values = VectorXd::Zero(size);
  const VectorXd target = evaluate_residuals(objective, values);
  Eigen::MatrixXd design(target.size(), size);
  for (Index axis = 0; axis < size; ++axis) {
    design.col(axis) = target - evaluate_residuals(objective, VectorXd::Unit(size, axis));
  }
  const Eigen::MatrixXd gram = design.transpose().lazyProduct(design);
  const VectorXd moments = design.transpose().lazyProduct(target);

  // Coordinate descent reaches the minimum of a convex quadratic in a box, whatever its rank.
  const double enough = 1e-28 * target.squaredNorm();
  for (int sweep = 0; sweep < 100'000; ++sweep) {
    double gain = 0;
    for (Index axis = 0; axis < size; ++axis) {
      const double slope = moments[axis] - gram.col(axis).dot(values);
      const double unconstrained = values[axis] + (gram(axis, axis) > 0 ? slope / gram(axis, axis) : 0);
      const double value =
          std::clamp(unconstrained, axes[axis].get_parameter().low, axes[axis].get_parameter().high);
      gain += gram(axis, axis) * (value - values[axis]) * (value - values[axis]);
      values[axis] = value;
    }
    if (gain <= enough) break;
  }

  const double sd = std::sqrt((target - design * values).squaredNorm() / static_cast<double>(target.size()));
  Point point(size);
  for (Index axis = 0; axis < size; ++axis) {
    const bool is_sd = axes[axis].get_index() + 1 == objective.get_model().parameters.size();
    point[axis] = axes[axis].to_coordinate(is_sd ? sd : values[axis]);
  }
  return point;
}

}  // namespace deltabold::learning
