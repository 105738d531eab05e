#include "deltabold/roi/findings.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/core/random.hpp"

namespace deltabold::roi {
namespace {

TEST(CorrectWithinFamilies, CountsOnlyAvailableValuesOfEachFamily) {
  const std::vector<double> p{0.01, not_available, 0.7, 0.02};
  const std::vector<std::string> families{"a", "a", "a", "b"};
  const std::vector<CorrectedP> corrected = correct_within_families(p, families);
  EXPECT_DOUBLE_EQ(corrected[0].p, 0.02);
  EXPECT_DOUBLE_EQ(corrected[0].alpha, 0.025);
  EXPECT_TRUE(std::isnan(corrected[1].p));
  EXPECT_DOUBLE_EQ(corrected[2].p, 1);
  EXPECT_DOUBLE_EQ(corrected[3].p, 0.02);
}

TEST(CombineScalingAssociations, TakesLargestOfEachPOrOneForOppositeSigns) {
  const std::vector<Association> associations{{{20, 0.6, 0.01}, {20, 0.5, 0.04}, {20, 0.4, 0.03}, 0.02},
                                              {{20, 0.5, 0.03}, {20, 0.6, 0.01}, {20, -0.4, 0.03}, 0.05}};
  const Association combined = combine_scaling_associations(associations);
  EXPECT_EQ(combined.pearson.r, 0.6);
  EXPECT_EQ(combined.pearson.p, 0.03);
  EXPECT_EQ(combined.spearman.p, 0.04);
  EXPECT_EQ(combined.robust.p, 1);
  EXPECT_EQ(combined.p_permutation, 0.05);
}

TEST(FindDecisiveObservation, FindsOutlierOnlyInContaminatedSample) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed, "decisive observation");
    Observations data;
    // Each pair of observations is uncorrelated by construction.
    for (int pair = 0; pair < 10; ++pair) {
      const double behaviour = random.draw_uniform(-1, 1), brain = random.draw_uniform(-1, 1);
      data.behaviour.insert(data.behaviour.end(), {behaviour, behaviour});
      data.brain.insert(data.brain.end(), {brain, -brain});
    }
    const auto find_index = [&](double alpha) {
      return find_decisive_observation(data, compute_association(data, 0, seed), inference::Variance::welch,
                                       alpha);
    };
    data.behaviour.push_back(6);
    data.brain.push_back(6);
    EXPECT_EQ(find_index(0.05), 20);
    EXPECT_EQ(find_index(1e-12), 20);
    for (std::size_t i = 0; i < 20; ++i) data.brain[i] = data.behaviour[i] + data.brain[i] / 10;
    EXPECT_EQ(find_index(0.05), std::nullopt);
  }
}

}  // namespace
}  // namespace deltabold::roi
