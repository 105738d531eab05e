#include "deltabold/space/smoothing.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/io/nifti.hpp"
#include "tests/support/files.hpp"

namespace deltabold::space {
namespace {

using testing::FloatNear;
using testing::NanSensitiveFloatNear;
using testing::Pointwise;

const io::Grid grid{{13, 9, 7}, {{{2, 0, 0, 0}, {0, 2.5, 0, 0}, {0, 0, 3.5, 0}}}};

/// The definition: a weighted mean of the finite voxels within four s.d. along each axis.
float compute_weighted_mean(const std::vector<float>& values, std::size_t centre, double fwhm) {
  if (!std::isfinite(values[centre])) return not_available;
  double sum = 0, total = 0;
  for (std::size_t other = 0; other < values.size(); ++other) {
    double weight = std::isfinite(values[other]) ? 1 : 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double sd = fwhm / 2.354820045 / grid.get_voxel_mm()[axis];
      const int steps = std::abs(grid.get_voxel(centre)[axis] - grid.get_voxel(other)[axis]);
      weight *= steps > std::round(4 * sd) ? 0 : std::exp(-steps * steps / (2 * sd * sd));
    }
    if (weight > 0) sum += weight * values[other];
    total += weight;
  }
  return static_cast<float>(sum / total);
}

TEST(Smoothing, SpmKernelMatchesSpmUpToFacesOfGrid) {
  const io::Image input =
      io::read_image(test::get_reference_path("spm/first_level/smoothing/input_float32.nii.gz"));
  const io::Image spm =
      io::read_image(test::get_reference_path("spm/first_level/smoothing/smoothed_float32.nii.gz"));
  Smoother smoother(make_full_mask(input.grid), {6, Kernel::spm});
  // A few roundings in single precision, relative to the largest value.
  EXPECT_THAT(smoother.smooth_volume(input.values),
              Pointwise(FloatNear(1e-6F * std::ranges::max(spm.values)), spm.values));
}

TEST(Smoothing, GaussianIsWeightedMeanOfVoxelsThatExistForAnyMask) {
  for (int trial = 0; trial < 12; ++trial) {
    Random random(1, "smoothing", trial);
    std::vector<float> values(grid.size());
    random.fill_normal(values);
    for (int hole = 0; hole < trial % 3 * 20; ++hole) {
      values[random.draw_index(values.size())] = random.chance(0.5) ? NAN : INFINITY;
    }
    const double fwhm = random.draw_uniform(1, 12), density = trial % 2 == 0 ? 0.004 : 0.1;
    const Mask mask = make_mask(grid, [&](std::size_t) { return random.chance(density); });
    std::vector<float> expected;
    for (const std::size_t voxel : mask.voxels)
      expected.push_back(compute_weighted_mean(values, voxel, fwhm));
    // Single-precision sums of values near 1.
    EXPECT_THAT(Smoother(mask, {fwhm}).smooth_volume(values),
                Pointwise(NanSensitiveFloatNear(2e-6), expected))
        << trial;
  }
}

TEST(Smoothing, ZeroWidthCopiesMaskedValues) {
  std::vector<float> values(grid.size());
  Random(2, "gather").fill_normal(values);
  const Mask mask = make_positive_mask(grid, values);
  EXPECT_EQ(Smoother(mask, {}).smooth_volume(values), mask.gather_values(values));
}

TEST(Smoothing, ReadsOnlyDeclaredVoxelRange) {
  Smoother smoother({grid, {static_cast<std::uint32_t>(grid.get_index({6, 4, 3}))}}, {3});
  std::vector<float> result(1);
  smoother.smooth_volume(
      [&](std::size_t first, std::span<float> values) {
        EXPECT_GE(first, smoother.get_source_begin());
        EXPECT_LE(first + values.size(), smoother.get_source_end());
        std::ranges::fill(values, 5.0F);
      },
      result);
  EXPECT_FLOAT_EQ(result[0], 5);
  EXPECT_LT(smoother.get_source_end() - smoother.get_source_begin(), grid.size() / 2);
}

}  // namespace
}  // namespace deltabold::space
