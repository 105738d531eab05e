#pragma once

#include <vector>

#include "deltabold/learning/fitting/search.hpp"

namespace deltabold::learning {

struct Interval {
  double low = not_available;
  double high = not_available;
};

/// A 95% interval per axis, in the parameter's units: as far as the objective, minimised over
/// the other parameters, stays within 1.92 of its minimum. Unlike an interval from the curvature,
/// it holds at a bound and along a ridge. It includes every other optimum within that threshold.
/// It is NaN for an axis that `is_requested` leaves out.
std::vector<Interval> compute_profile_intervals(Objective& objective, const SearchResult& search_result,
                                                const std::vector<bool>& is_requested);

}  // namespace deltabold::learning
