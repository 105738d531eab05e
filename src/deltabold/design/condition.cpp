#include "deltabold/design/condition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace deltabold::design {

void centre_values(std::vector<double>& values) {
  if (values.empty()) return;
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
  const auto [low, high] = std::ranges::minmax(values);
  const bool constant = high - low <= 1e-12 * std::abs(mean);
  for (double& value : values) value = constant ? 0 : value - mean;
}

}  // namespace deltabold::design
