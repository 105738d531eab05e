#include "deltabold/learning/prior_mode.hpp"

#include <algorithm>
#include <cmath>

namespace deltabold::learning {

double find_prior_mode(const Parameter& parameter) {
  constexpr int step_count = 2000;
  const auto get_log_density = [&](double value) {
    return parameter.prior.compute_log_density(value, parameter.low, parameter.high);
  };
  double mode = std::clamp(0.0, parameter.low, parameter.high);
  for (int step = 1; step < step_count; ++step) {
    const double value = std::lerp(parameter.low, parameter.high, double(step) / step_count);
    if (std::isnan(get_log_density(mode)) || get_log_density(value) > get_log_density(mode)) mode = value;
  }
  return mode;
}

}  // namespace deltabold::learning
