#include "deltabold/stats/classical.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace deltabold::stats {
namespace {

using testing::NanSensitiveDoubleNear;
using testing::Pointwise;

// Expected values are SciPy's. Both sides work in double precision, so only rounding may differ.
auto is_near(const std::vector<double>& expected) {
  return Pointwise(NanSensitiveDoubleNear(1e-11), expected);
}

const std::vector<double> a{2.1, 3.4, 1.9, 5.6, 4.4, 3.4, 2.8, not_available};
const std::vector<double> b{1.2, 2.9, 2.2, 3.1, 3.3, 1.0, 2.5, 7.0};

std::vector<double> list_test_values(const TTest& test) {
  return {test.t, test.df, test.p, test.ci_low, test.ci_high};
}

TEST(TTests, MatchSciPyAndSkipMissingValues) {
  const Summary summary = summarise_values(a);
  EXPECT_THAT(list_test_values(run_t_test(summary.mean, summary.sem, summary.n - 1, summary.n)),
              is_near({6.863443076174055, 6, 0.0004711619660817894, 2.1694679176926632, 4.573389225164479}));
}

TEST(Correlations, MatchSciPyWithTies) {
  const Correlation r = compute_pearson(a, b);
  const Correlation rho = compute_spearman(a, b);
  EXPECT_EQ(r.n, 7);
  EXPECT_THAT((std::vector{r.r, r.p, r.ci_low, r.ci_high}),
              is_near({0.5963069841529054, 0.15760386843813284, -0.28451258595394435, 0.9312042686924966}));
  EXPECT_THAT((std::vector{rho.r, rho.p}), is_near({0.6486749731408026, 0.11499598135612583}));
}

TEST(Correlations, OfConstantAreMissing) {
  EXPECT_TRUE(std::isnan(compute_pearson(b, std::vector(b.size(), 0.1)).r));
}

TEST(Quantile, InterpolatesAsNumPyDoes) { EXPECT_NEAR(compute_quantile(a, 0.3), 2.66, 1e-12); }

TEST(Corrections, ExcludeMissingTestsFromFamily) {
  const std::vector<double> p{0.01, 0.04, not_available, 0.03, 0.3};
  EXPECT_THAT(adjust_bonferroni(p), is_near({0.04, 0.16, not_available, 0.12, 1}));
  EXPECT_THAT(adjust_holm(p), is_near({0.04, 0.09, not_available, 0.09, 0.3}));
  EXPECT_THAT(adjust_benjamini_hochberg(p), is_near({0.04, 0.16 / 3, not_available, 0.16 / 3, 0.3}));
}

}  // namespace
}  // namespace deltabold::stats
