#include "deltabold/roi/region.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace deltabold::roi {
namespace {

const io::Grid grid{{11, 11, 11}, {{{2, 0, 0, -10}, {0, 2, 0, -10}, {0, 0, 2, -10}}}};

TEST(Sphere, HoldsLatticePointsWithinItsRadius) {
  EXPECT_EQ(make_sphere(grid, {0, 0, 0}, 6).size(), 123);  // OEIS A000605
  EXPECT_TRUE(make_sphere(grid, {90, 0, 0}, 6).empty());
}

TEST(Resampling, UsesWorldCoordinatesAndPreservesLabels) {
  // Mirrored, coarser, and with its first two axes swapped.
  io::Image atlas{{{1, 2, 1}, {{{0, -8, 0, 5}, {30, 0, 0, 0}, {0, 0, 30, 0}}}}, 1, {3, 7}};
  const std::vector<float> values = resample_image(atlas, grid);
  for (std::size_t voxel = 0; voxel < grid.size(); ++voxel) {
    const double x = grid.get_centre(voxel)[0];
    EXPECT_EQ(std::isnan(values[voxel]) ? 0 : values[voxel], x > 9 || x < -7 ? 0 : x > 1 ? 3 : 7) << x;
  }
}

TEST(Sides, OmitMidline) {
  EXPECT_EQ(restrict_to_hemisphere(space::make_full_mask(grid), -1).size(), 5 * 11 * 11);
  EXPECT_EQ(compute_centroid(restrict_to_hemisphere(space::make_full_mask(grid), 1))[0], 6);
}

TEST(NearestCluster, UsesDistanceToClosestVoxel) {
  const std::vector<space::Mask> clusters{make_sphere(grid, {6, 0, 0}, 0), make_sphere(grid, {-8, 0, 0}, 4)};
  EXPECT_EQ(find_nearest_cluster(clusters, {0, 0, 0}, 10), 1);
  EXPECT_EQ(find_nearest_cluster(clusters, {0, 0, 0}, 3), std::nullopt);
}

TEST(Average, SkipsMissingVoxels) {
  const std::vector<float> map{1, not_available, 4, 100};
  const Average mean = compute_average({{.shape = {4, 1, 1}}, {0, 1, 2}}, map);
  EXPECT_EQ(mean.value, 2.5);
  EXPECT_EQ(mean.voxel_count, 2);
}

TEST(Average, WeightsVoxelsByTheirIntensity) {
  // Changes of 10, 20 and 10 in signals of 1000, 1000 and 50, as percentages.
  const std::vector<float> percent{1, 2, 20, not_available};
  const std::vector<float> intensities{1000, 1000, 50, not_available};
  EXPECT_NEAR(compute_average(space::make_full_mask({.shape = {4, 1, 1}}), percent, intensities).value,
              100 * 40 / 2050.0, 1e-12);
}

TEST(LowCoverage, IsRelativeToMedianOfThoseWithData) {
  EXPECT_TRUE(find_low_coverage(std::vector<double>{24, 24, 24, 64}).empty());
  EXPECT_EQ(find_low_coverage(std::vector<double>{64, 31, 64, 32, 64}), std::vector<std::size_t>{1});
  EXPECT_EQ(find_low_coverage(std::vector<double>{0, 0, 0, 0, 64, 64, 8}),
            (std::vector<std::size_t>{0, 1, 2, 3, 6}));
  EXPECT_TRUE(find_low_coverage(std::vector<double>{0, 0}).empty());
}

}  // namespace
}  // namespace deltabold::roi
