#include "deltabold/roi/region.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "deltabold/io/distance.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::roi {
namespace {

// Headers store affines in single precision, and must not decide a voxel that lies exactly on a border.
constexpr double tolerance = 1e-4;

}  // namespace

space::Mask make_sphere(const io::Grid& grid, const io::Point& centre, double radius) {
  return space::make_mask(grid, [&](std::size_t voxel) {
    return io::compute_distance(grid.get_centre(voxel), centre) <= radius + tolerance;
  });
}

float sample_value(const io::Image& image, const io::Point& point) {
  const io::Point position = image.grid.to_voxel(point);
  io::Voxel at{};
  for (int axis = 0; axis < 3; ++axis) {
    const double index = std::floor(position[axis] + 0.5 + tolerance);
    if (!(index >= 0 && index < image.grid.shape[axis])) return not_available;
    at[axis] = static_cast<int>(index);
  }
  return image.values[image.grid.get_index(at)];
}

std::vector<float> resample_image(const io::Image& image, const io::Grid& grid) {
  std::vector<float> values(grid.size());
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel)
    values[voxel] = sample_value(image, grid.get_centre(voxel));
  return values;
}

space::Mask resample_mask(const space::Mask& region, const io::Grid& grid) {
  if (region.empty() || region.grid.is_same_grid(grid)) return {grid, region.voxels};
  return space::make_positive_mask(grid, resample_image({region.grid, 1, region.make_indicator()}, grid));
}

space::Mask restrict_to_hemisphere(space::Mask region, int side) {
  std::erase_if(region.voxels,
                [&](std::size_t voxel) { return side * region.grid.get_centre(voxel)[0] <= tolerance; });
  return region;
}

space::Mask restrict_to_image(space::Mask region, const io::Image& image) {
  std::erase_if(region.voxels,
                [&](std::size_t voxel) { return !(sample_value(image, region.grid.get_centre(voxel)) > 0); });
  return region;
}

io::Point compute_centroid(const space::Mask& region) {
  io::Point sum{};
  for (const std::uint32_t voxel : region.voxels) {
    const io::Point centre = region.grid.get_centre(voxel);
    for (int axis = 0; axis < 3; ++axis) sum[axis] += centre[axis];
  }
  for (double& coordinate : sum) coordinate /= static_cast<double>(region.size());
  return sum;
}

std::optional<std::size_t> find_nearest_cluster(std::span<const space::Mask> clusters, const io::Point& point,
                                                double radius) {
  std::optional<std::size_t> best;
  double closest = radius + tolerance;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    for (const std::uint32_t voxel : clusters[i].voxels) {
      const double distance = io::compute_distance(clusters[i].grid.get_centre(voxel), point);
      if (distance >= closest) continue;
      closest = distance;
      best = i;
    }
  }
  return best;
}

std::vector<double> compute_voxel_weights(std::span<const std::uint32_t> voxels,
                                          std::span<const float> intensities) {
  std::vector<double> weights(voxels.size(), 1);
  if (!intensities.empty())
    std::ranges::transform(voxels, weights.begin(), [&](std::uint32_t voxel) { return intensities[voxel]; });
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

Average compute_average(const space::Mask& region, std::span<const float> volume,
                        std::span<const float> intensities) {
  std::vector<std::uint32_t> voxels;
  std::ranges::copy_if(region.voxels, std::back_inserter(voxels),
                       [&](std::uint32_t voxel) { return std::isfinite(volume[voxel]); });
  if (voxels.empty()) return {};
  const std::vector<double> weights = compute_voxel_weights(voxels, intensities);
  // Summing deviations keeps the mean of a constant exact, although the weights are rounded.
  const double origin = volume[voxels[0]];
  double deviation = 0;
  for (std::size_t i = 0; i < voxels.size(); ++i) deviation += weights[i] * (volume[voxels[i]] - origin);
  return {origin + deviation, voxels.size()};
}

std::vector<std::size_t> find_low_coverage(std::span<const double> voxel_counts) {
  std::vector<double> positive_counts;
  std::ranges::copy_if(voxel_counts, std::back_inserter(positive_counts),
                       [](double count) { return count > 0; });
  const double median = stats::compute_quantile(positive_counts, 0.5);
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < voxel_counts.size(); ++i) {
    if (2 * voxel_counts[i] < median) indices.push_back(i);
  }
  return indices;
}

}  // namespace deltabold::roi
