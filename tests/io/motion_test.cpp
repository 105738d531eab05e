#include "deltabold/io/motion.hpp"

#include <cmath>
#include <numbers>

#include "deltabold/core/random.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using io::MotionColumns;
using io::MotionFormat;

/// Random walks in mm and radians.
MotionColumns simulate_motion(Random& random) {
  const double step_mm = random.draw_uniform(0.01, 0.2),
               step_radians = step_mm / random.draw_uniform(25, 100);
  MotionColumns motion;
  for (std::size_t column = 0; column < motion.size(); ++column) {
    double value = 0;
    for (int scan = 0; scan < 100; ++scan)
      motion.at(column).push_back(value += random.draw_normal(0, column < 3 ? step_mm : step_radians));
  }
  return motion;
}

/// 3dvolreg's order: roll (z), pitch (x), yaw (y), dS (z), dL (x), dP (y).
MotionColumns write_as_afni(const MotionColumns& motion) {
  MotionColumns columns{motion[5], motion[3], motion[4], motion[2], motion[0], motion[1]};
  for (std::size_t column = 0; column < 3; ++column) {
    for (double& value : columns.at(column)) value *= 180 / std::numbers::pi;
  }
  return columns;
}

TEST(Motion, EachFormatIsIdentifiedAndConvertsToTheSameParameters) {
  Random random(1, "motion");
  for (int repetition = 0; repetition < 30; ++repetition) {
    const MotionColumns spm = simulate_motion(random), afni = write_as_afni(spm);
    const MotionColumns fsl{spm[3], spm[4], spm[5], spm[0], spm[1], spm[2]};
    EXPECT_EQ(io::infer_motion_format("motion.txt", spm), MotionFormat::spm);
    EXPECT_EQ(io::infer_motion_format("motion.txt", fsl), MotionFormat::fsl);
    EXPECT_EQ(io::infer_motion_format("dfile.1D", afni), MotionFormat::afni);
    EXPECT_FALSE(io::infer_motion_format("motion.txt", afni));
    EXPECT_FALSE(io::infer_motion_format("renamed.1D", spm));
    EXPECT_EQ(io::convert_motion(fsl, MotionFormat::fsl), spm);
    for (std::size_t column = 0; column < spm.size(); ++column)
      EXPECT_THAT(io::convert_motion(afni, MotionFormat::afni).at(column),
                  is_close_to(spm.at(column), 1e-12));
    EXPECT_FALSE(io::describe_implausible_motion(spm));
    EXPECT_TRUE(io::describe_implausible_motion(fsl));
    EXPECT_TRUE(io::describe_implausible_motion(afni));
  }
}

TEST(Motion, DisplacementCountsRotationsOnSphereOfFiftyMillimetres) {
  const MotionColumns motion{{{0, 1, 1}, {0, -2, -2}, {0, 0, 0}, {0, 0, 0.01}, {0, 0, 0}, {0, 0, -0.02}}};
  EXPECT_THAT(io::compute_framewise_displacement(motion), is_close_to({0, 3, 1.5}, 1e-12));
}

}  // namespace
}  // namespace deltabold::test
