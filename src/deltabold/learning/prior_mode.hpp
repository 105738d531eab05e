#pragma once

#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

/// The value toward which the prior shrinks an estimate, to within 0.05% of the range. It is exactly 0 if 0
/// is within the bounds and no value has a higher density.
double find_prior_mode(const Parameter& parameter);

}  // namespace deltabold::learning
