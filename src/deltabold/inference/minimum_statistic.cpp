#include "deltabold/inference/minimum_statistic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace deltabold::inference {

std::vector<float> compute_minimum_statistic(std::span<const TestDistribution* const> components,
                                             const space::Mask& mask, std::vector<float> StatisticMaps::*map,
                                             std::span<const int> signs) {
  const auto select_weaker = [&](float a, float b) {
    if (std::isnan(a) || std::isnan(b)) return a + b;
    const float low = std::min(a, b), high = std::max(a, b);
    if (signs.size() == 2) return std::clamp(0.0F, low, high);
    return signs.front() > 0 ? low : high;
  };
  std::vector<float> result;
  for (const TestDistribution* component : components) {
    const StatisticMaps& maps = component->maps;
    std::vector<float> values = mask.gather_values(maps.mask.scatter_values(maps.*map, not_available));
    if (!result.empty()) std::ranges::transform(values, result, values.begin(), select_weaker);
    result = std::move(values);
  }
  return result;
}

StatisticMaps combine_scaling_maps(std::span<const TestDistribution* const> components) {
  StatisticMaps maps = components.front()->maps;
  for (const auto map : {&StatisticMaps::statistic, &StatisticMaps::z})
    maps.*map = compute_minimum_statistic(components, maps.mask, map, std::array{1, -1});
  return maps;
}

}  // namespace deltabold::inference
