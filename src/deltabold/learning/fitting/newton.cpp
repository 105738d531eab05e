#include "deltabold/learning/fitting/newton.hpp"

#include <Eigen/Eigenvalues>

namespace deltabold::learning {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Small relative to the local minima of a rough likelihood, and large relative to its rounding error.
constexpr double default_step = 1e-5;

/// Where a prior vanishes at a bound, the step shrinks with the distance to it.
double choose_difference_step(const Box& whole, const Point& point, Index axis) {
  double step = default_step;
  if (whole.low[axis] > 0) step = std::min(step, point[axis] / 64);
  if (whole.high[axis] < 1) step = std::min(step, (1 - point[axis]) / 64);
  return step;
}

/// A column per lane: Newton's step at several lengths, then ever more damped ones.
MatrixXd make_candidate_steps(const Box& box, const Point& point, Derivatives derivatives) {
  VectorXd& gradient = derivatives.gradient;
  MatrixXd& hessian = derivatives.hessian;
  for (Index axis = 0; axis < point.size(); ++axis) {
    // A coordinate on a bound stays there while the gradient pushes it outward.
    if (point[axis] != (gradient[axis] > 0 ? box.low[axis] : box.high[axis])) continue;
    gradient[axis] = 0;
    hessian.row(axis).setZero();
    hessian.col(axis).setZero();
  }
  const VectorXd scale = hessian.diagonal().cwiseAbs().cwiseMax(1e-2).cwiseSqrt().cwiseInverse();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(scale.asDiagonal() * hessian * scale.asDiagonal());
  const VectorXd slopes = eigen.eigenvectors().transpose() * scale.cwiseProduct(gradient);
  constexpr std::array lengths{1.0, 0.25, 0.5, 2.0, 4.0, 16.0};
  MatrixXd steps(point.size(), lane_count);
  double damping = 1e-7;
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    const double length = lane < lengths.size() ? lengths[lane] : 1;
    if (lane >= lengths.size()) damping *= 3;
    steps.col(static_cast<Index>(lane)) =
        -length * slopes.array() / (eigen.eigenvalues().array().abs() + damping);
  }
  return scale.asDiagonal() * eigen.eigenvectors().lazyProduct(steps);
}

}  // namespace

Derivatives compute_derivatives(Objective& objective, const Box& box, const Point& point) {
  std::vector<Index> free;
  Point centre = point;
  VectorXd step(point.size());
  for (Index axis = 0; axis < point.size(); ++axis) {
    if (box.is_pinned(axis)) continue;
    free.push_back(axis);
    step[axis] = choose_difference_step(objective.get_box(), point, axis);
    centre[axis] = std::clamp(point[axis], step[axis], 1 - step[axis]);
  }
  // After the centre comes a pair of opposite points for each axis and for each two axes.
  const auto for_pairs = [&](auto visit) {
    Index column = 1;
    for (std::size_t i = 0; i < free.size(); ++i) {
      for (std::size_t j = i + 1; j-- > 0; column += 2) visit(free[i], free[j], column);
    }
  };
  MatrixXd points = centre.replicate(1, static_cast<Index>(1 + free.size() * (free.size() + 1)));
  for_pairs([&](Index i, Index j, Index column) {
    for (const Index axis : {i, j}) {
      points(axis, column) = centre[axis] + step[axis];
      points(axis, column + 1) = centre[axis] - step[axis];
    }
  });
  const VectorXd values = objective.evaluate_points(points);

  Derivatives result{VectorXd::Zero(point.size()), MatrixXd::Zero(point.size(), point.size())};
  VectorXd bend(point.size());
  for_pairs([&](Index i, Index j, Index column) {
    const double second = values[column] + values[column + 1] - 2 * values[0];
    if (i == j) {
      bend[i] = second;
      result.gradient[i] = (values[column] - values[column + 1]) / (2 * step[i]);
    }
    result.hessian(i, j) = (i == j ? second : (second - bend[i] - bend[j]) / 2) / (step[i] * step[j]);
    result.hessian(j, i) = result.hessian(i, j);
  });
  result.gradient += result.hessian * (point - centre);
  return result;
}

Optimum run_newton_descent(Objective& objective, const Box& box, const Point& start, double tolerance,
                           double candidate) {
  constexpr int max_step_count = 100;
  Optimum best{box.clip_point(start)};
  if (box.low == box.high) return {best.point, objective.evaluate_points(best.point)[0]};
  for (int count = 0; count < max_step_count; ++count) {
    const Derivatives derivatives = compute_derivatives(objective, box, best.point);
    MatrixXd candidates = best.point.replicate(1, lane_count);
    if (derivatives.hessian.allFinite()) {
      const MatrixXd steps = make_candidate_steps(box, best.point, derivatives);
      // The last lane takes no step, so that the objective cannot increase.
      for (Index lane = 0; lane + 1 < lane_count; ++lane) {
        candidates.col(lane) = (best.point + steps.col(lane)).cwiseMax(box.low).cwiseMin(box.high);
      }
    }
    const VectorXd values = objective.evaluate_points(candidates);
    Index lane = 0;
    best.value = values.minCoeff(&lane);
    best.point = candidates.col(lane);
    const double gain = values[lane_count - 1] - best.value;
    if (!(gain > std::fmax(tolerance, (best.value - candidate) / max_step_count))) break;
  }
  return best;
}

MatrixXd compute_bounded_inverse(const MatrixXd& matrix, double floor) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(matrix);
  const MatrixXd scaled =
      eigen.eigenvectors() * eigen.eigenvalues().cwiseMax(floor).cwiseInverse().asDiagonal();
  return scaled.lazyProduct(eigen.eigenvectors().transpose());
}

}  // namespace deltabold::learning
