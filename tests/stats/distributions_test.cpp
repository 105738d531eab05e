#include "deltabold/stats/distributions.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/random.hpp"

namespace deltabold::stats {
namespace {

// Expected values are SciPy's. Both sides work in double precision, so only rounding may differ.
constexpr double rounding = 1e-11;

TEST(Distributions, TailsAndCriticalValuesMatchSciPy) {
  EXPECT_NEAR(compute_normal_critical(0.001), 3.090232306167813, rounding);
  EXPECT_NEAR(compute_normal_tail(3.090232306167813), 0.001, rounding);
  EXPECT_NEAR(compute_t_tail(2.5, 7), 0.020496109292876444, rounding);
  EXPECT_NEAR(compute_t_tail(-2.5, 7), 1 - 0.020496109292876444, rounding);
  EXPECT_NEAR(compute_t_critical(0.001, 19), 3.579400148954716, rounding);
  EXPECT_NEAR(compute_t_critical(0.999, 19), -3.579400148954716, rounding);
  EXPECT_NEAR(compute_f_tail(3.2, 3, 17), 0.04985801504489658, rounding);
  EXPECT_NEAR(compute_f_critical(0.001, 2, 18), 10.389912210286951, rounding);
  EXPECT_NEAR(compute_chi_squared_critical(0.05, 3), 7.814727903251178, rounding);
  EXPECT_NEAR(compute_beta_cdf(0.3, 2, 5), 0.579825, rounding);
  EXPECT_NEAR(compute_gamma_cdf(4, 6), 0.2148696129695948, rounding);
}

TEST(ZScores, MatchSciPyFarIntoBothTails) {
  EXPECT_NEAR(convert_t_to_z(-12, 200), -10.402223737090996, rounding);
  EXPECT_NEAR(convert_f_to_z(40, 3, 100), 8.316545386382845, rounding);
  EXPECT_NEAR(convert_f_to_z(0.01, 3, 100), -2.9933917376272734, rounding);
  // This tail, 1e-523, underflows; the reference integrates the density numerically.
  EXPECT_NEAR(convert_t_to_z(100, 1000), 48.9584072627201, 1e-8);
  EXPECT_EQ(convert_t_to_z(0, 10), 0);
  EXPECT_TRUE(std::isfinite(convert_t_to_z(1e300, 5)));
  EXPECT_TRUE(std::isfinite(convert_f_to_z(0, 30, 100)));
}

TEST(Distributions, PropagateMissingValues) {
  for (const double value :
       {convert_t_to_z(not_available, 5), convert_t_to_z(1, not_available), convert_t_to_z(1, 0),
        convert_f_to_z(not_available, 2, 5), compute_t_tail(not_available, 3), compute_t_critical(0.1, 0),
        compute_f_tail(not_available, 1, 2), compute_normal_critical(not_available)}) {
    EXPECT_TRUE(std::isnan(value));
  }
  EXPECT_TRUE(std::isnan(convert_t_to_z(std::vector{static_cast<float>(not_available)}, 5).front()));
}

TEST(ZScores, OfMapEqualThoseOfItsVoxels) {
  Random random(1, "z");
  for (const double df : {1.0, 7.5, 19.0, 900.0}) {
    std::vector<float> t(500);
    std::vector<float> f(t.size());
    for (std::size_t i = 0; i < t.size(); ++i) {
      f[i] = static_cast<float>(std::exp(random.draw_uniform(-14, 12)));
      t[i] = random.chance(0.5) ? f[i] : -f[i];
    }
    const std::vector<float> from_t = convert_t_to_z(t, df);
    const std::vector<float> from_f = convert_f_to_z(f, 3, df);
    for (std::size_t i = 0; i < t.size(); ++i) {  // to a few steps of single precision
      EXPECT_NEAR(from_t[i], convert_t_to_z(t[i], df), 3e-7 * (1 + std::abs(from_t[i])));
      EXPECT_NEAR(from_f[i], convert_f_to_z(f[i], 3, df), 3e-7 * (1 + std::abs(from_f[i])));
    }
  }
}

}  // namespace
}  // namespace deltabold::stats
