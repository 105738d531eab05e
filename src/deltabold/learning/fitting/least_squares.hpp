#pragma once

#include "deltabold/learning/fitting/objective.hpp"

namespace deltabold::learning {

/// The maximum-likelihood point of a model with a linear surface, by bounded least squares.
/// Sessions count equally, so it is exact unless they differ in their residual s.d.
Point solve_least_squares(const Objective& objective);

}  // namespace deltabold::learning
