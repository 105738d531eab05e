#pragma once

#include <optional>

#include "deltabold/learning/fit.hpp"
#include "deltabold/learning/fitting/profile.hpp"

namespace deltabold::learning {

/// Fills in the measures and flags that follow from a session's estimates and `nll_ml`.
void assess_fit(const Model& model, const Trials& trials, SessionFit& fit);

/// The bound that `value` lies on or, under a prior, which keeps estimates off a bound, close to.
/// Parameter::regular_limits do not count.
std::optional<double> find_nearby_bound(const Parameter& parameter, double value, Method method);

/// Whether the estimate's interval extends to `bound`, as far as a prior that vanishes there lets it.
bool reaches_bound(const Parameter& parameter, double value, const Interval& interval, double bound);

}  // namespace deltabold::learning
