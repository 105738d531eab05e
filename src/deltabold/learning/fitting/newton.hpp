#pragma once

#include "deltabold/learning/fitting/objective.hpp"

namespace deltabold::learning {

struct Derivatives {
  Eigen::VectorXd gradient;
  Eigen::MatrixXd hessian;
};

/// By central differences, all in one go: five parameters take 31 lanes. Zero along pinned axes.
Derivatives compute_derivatives(Objective& objective, const Box& box, const Point& point);

/// Projected Newton descent. Each step tries a different damping in each lane and takes the best,
/// so it needs no line search and copes with ridges and saddles. Stops on a gain below `tolerance`,
/// or on one so small that `candidate` is out of reach.
Optimum run_newton_descent(Objective& objective, const Box& box, const Point& start, double tolerance,
                           double candidate = std::numeric_limits<double>::infinity());

/// The inverse of a symmetric matrix whose eigenvalues are first raised to at least `floor`.
Eigen::MatrixXd compute_bounded_inverse(const Eigen::MatrixXd& matrix, double floor);

}  // namespace deltabold::learning
