#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "deltabold/io/nifti.hpp"
#include "deltabold/space/mask.hpp"

/// Regions of interest as masks on the grid of the data. Coordinates are in millimetres.
namespace deltabold::roi {

/// The voxels whose centre is within `radius` of `centre`.
space::Mask make_sphere(const io::Grid& grid, const io::Point& centre, double radius);

/// The value of the voxel nearest to a point. NaN outside the image.
float sample_value(const io::Image& image, const io::Point& point);

/// An image's values on another grid, by nearest neighbour, so that no label is invented.
std::vector<float> resample_image(const io::Image& image, const io::Grid& grid);
space::Mask resample_mask(const space::Mask& region, const io::Grid& grid);

/// The part left (-1) or right (1) of the midline, which belongs to neither.
space::Mask restrict_to_hemisphere(space::Mask region, int side);
/// The part where an image on any grid is above 0.
space::Mask restrict_to_image(space::Mask region, const io::Image& image);

/// NaN for an empty region.
io::Point compute_centroid(const space::Mask& region);

/// Which of the clusters has a voxel closest to `point`, if any has one within `radius`.
std::optional<std::size_t> find_nearest_cluster(std::span<const space::Mask> clusters, const io::Point& point,
                                                double radius);

struct Average {
  double value = not_available;
  /// Those of the region that are not missing.
  std::size_t voxel_count = 0;
};

/// A weight for each of `voxels`, which index `intensities`. The weights sum to 1, and are equal if
/// `intensities` is empty. Percent scaling divides a voxel's noise by its mean intensity, so weights
/// proportional to that intensity keep dropout voxels from dominating: the result is a percentage of the
/// region's mean signal.
std::vector<double> compute_voxel_weights(std::span<const std::uint32_t> voxels,
                                          std::span<const float> intensities);

/// The mean of the finite values of `volume` in `region`, weighted by compute_voxel_weights.
Average compute_average(const space::Mask& region, std::span<const float> volume,
                        std::span<const float> intensities = {});

/// The indices of the counts that are under half of the median of the positive counts.
std::vector<std::size_t> find_low_coverage(std::span<const double> voxel_counts);

}  // namespace deltabold::roi
