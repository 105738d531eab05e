#pragma once

#include <span>
#include <vector>

#include "deltabold/inference/test_distribution.hpp"

namespace deltabold::inference {

/// At each voxel of `mask`, the value of `map` in the component that goes least far in the direction of
/// `signs`. For both signs, that is 0 where the components' signs differ.
std::vector<float> compute_minimum_statistic(std::span<const TestDistribution* const> components,
                                             const space::Mask& mask, std::vector<float> StatisticMaps::*map,
                                             std::span<const int> signs);

/// The first component's maps, with the minimum t or F and z of all of them.
StatisticMaps combine_scaling_maps(std::span<const TestDistribution* const> components);

}  // namespace deltabold::inference
