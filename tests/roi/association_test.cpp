#include "deltabold/roi/association.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/core/random.hpp"

namespace deltabold::roi {
namespace {

// Expected values come from NumPy, by other routes: inverse correlation matrices, refitting, and all 5,040
// shuffles. Only rounding may differ.
constexpr double rounding = 1e-11;

const std::vector<double> brain{0.8, 1.9, 0.3, 2.4, 1.1, 3.0, 9.0};
const std::vector<double> behaviour{1, 2.5, 2, 4, 3, 3.5, 5};
const std::vector<double> age{30, 22, 41, 35, 28, 50, 33};

TEST(Association, PartialCorrelationsMatchNumPy) {
  const Association result =
      compute_association({brain, behaviour, {age}}, 6000, 1, inference::Variance::equal);
  EXPECT_NEAR(result.pearson.r, 0.8185920574503948, rounding);
  EXPECT_NEAR(result.pearson.p, 0.04637829980512645, rounding);
  EXPECT_NEAR(result.pearson.ci_low, 0.020945984094140214, rounding);
  EXPECT_NEAR(result.spearman.r, 0.8903424654329277, rounding);
  EXPECT_NEAR(result.p_permutation, 71.0 / 5040, rounding);
  EXPECT_NEAR(result.influence.back().cooks_distance, 1.446376710735141, rounding);
  EXPECT_NEAR(result.influence.back().r_without, 0.7340693000396223, rounding);
}

TEST(Association, InfluenceMatchesLeaveOneOutRefit) {
  Random random(1, "influence");
  for (const int n : {5, 6, 9, 40}) {
    // One subject is far out, and another is alone in a category.
    Observations data{{1e7}, {1}, {{0}, {0}}};
    for (int i = 1; i < n; ++i) {
      data.brain.push_back(random.draw_normal());
      data.behaviour.push_back(random.draw_normal());
      data.adjust[0].push_back(random.draw_normal());
      data.adjust[1].push_back(i == 1 ? 1 : 0);
    }
    const Association all = compute_association(data, 0, 1);
    for (int i = 0; i < n; ++i) {
      Observations rest = data;
      for (std::vector<double>* values : {&rest.brain, &rest.behaviour, &rest.adjust[0], &rest.adjust[1]})
        values->erase(values->begin() + i);
      EXPECT_THAT(all.influence[i].r_without,
                  testing::NanSensitiveDoubleNear(compute_association(rest, 0, 1).pearson.r, rounding))
          << i << " of " << n;
    }
  }
}

TEST(Association, DefaultIntervalHoldsRAndExcludes0OnlyWhereSignificant) {
  Random random(2, "interval");
  int significant_count = 0;
  for (int trial = 0; trial < 300; ++trial) {
    Observations data;
    for (int i = 0; i < 20; ++i) {
      data.behaviour.push_back(random.draw_gamma(1));
      data.brain.push_back(random.draw_normal(0.5 * data.behaviour.back()));
    }
    const stats::Correlation result = compute_association(data, 0, 1).pearson;
    EXPECT_NEAR(result.r, stats::compute_pearson(data.brain, data.behaviour).r, rounding);
    EXPECT_TRUE(result.ci_low <= result.r && result.r <= result.ci_high);
    EXPECT_EQ(result.ci_low > 0 || result.ci_high < 0, result.p < 0.05);
    significant_count += result.p < 0.05 ? 1 : 0;
  }
  EXPECT_THAT(significant_count, testing::AllOf(testing::Gt(50), testing::Lt(250)));
}

TEST(Association, RandomPermutationsMatchExhaustiveTest) {
  EXPECT_NEAR(
      compute_association({brain, behaviour, {age}}, 4000, 1, inference::Variance::equal).p_permutation,
      71.0 / 5040,
      0.006);  // three standard errors
}

TEST(Association, RobustCorrelationIsInvariantToOutlierMagnitude) {
  std::vector<double> additional = brain;
  additional.back() = 900;
  EXPECT_NEAR(compute_association({brain, behaviour}, 0, 1).robust.r, 0.8623836828968829, rounding);
  EXPECT_NEAR(compute_association({additional, behaviour}, 0, 1).robust.r, 0.8623836828968829, rounding);
}

TEST(Association, PerfectRankOrderOfSmallSampleHasNonzeroP) {
  // Of the 6 and the 120 orders, 2 are perfect.
  const Association three = compute_association({{1, 2, 4}, {1, 3, 9}}, 0, 1);
  EXPECT_NEAR(three.spearman.p, 2.0 / 6, rounding);
  EXPECT_NEAR(three.robust.p, 2.0 / 6, rounding);
  EXPECT_NEAR(compute_association({{1, 2, 4, 5, 9}, {9, 7, 6, 2, 1}}, 0, 1).spearman.p, 2.0 / 120, rounding);
}

TEST(Association, IsMissingWithoutResidualVariance) {
  EXPECT_TRUE(std::isnan(compute_association({brain, behaviour, {behaviour}}, 100, 1).pearson.r));
  EXPECT_TRUE(std::isnan(compute_association({{1, 2}, {3, 5}}, 100, 1).pearson.r));
  EXPECT_TRUE(std::isnan(compute_association({}, 100, 1).pearson.r));
}

}  // namespace
}  // namespace deltabold::roi
