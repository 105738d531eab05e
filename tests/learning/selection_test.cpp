#include "deltabold/learning/selection.hpp"

#include <gmock/gmock.h>

namespace deltabold::learning {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

TEST(ModelSelection, MatchesPublishedEquationsInSciPy) {
  const ModelSelection result =
      select_models({{0, -2, -1}, {0, -3, -0.5}, {-1, 0, -2}, {0, -1.5, -4}, {0, -0.2, 0.3}, {0, -5, -3}});
  EXPECT_THAT(result.frequency, Pointwise(DoubleNear(1e-6), {0.68404463, 0.16698247, 0.14897291}));
  EXPECT_THAT(result.exceedance, Pointwise(DoubleNear(1e-6), {0.94722584, 0.02970131, 0.02307285}));
  EXPECT_NEAR(result.omnibus_risk, 0.44444355, 1e-6);
  EXPECT_NEAR(result.protected_exceedance[0], 0.94722584 * (1 - 0.44444355) + 0.44444355 / 3, 1e-6);
}

TEST(ModelSelection, FrequenciesMatchCountsUnderDecisiveEvidence) {
  std::vector<std::vector<double>> two(7, {0, -1000});
  two.resize(10, {-1000, 0});
  // Beta(8, 4) exceeds a half as often as 11 fair coins show at most 7 heads.
  EXPECT_THAT(select_models(two).exceedance, Pointwise(DoubleNear(1e-12), {1816.0 / 2048, 232.0 / 2048}));

  std::vector<std::vector<double>> three(500, {0, -1000, -1000});
  three.resize(1000, {-1000, 0, -1000});
  EXPECT_THAT(select_models(three).exceedance, Pointwise(DoubleNear(1e-9), {0.5, 0.5, 0.0}));
}

}  // namespace
}  // namespace deltabold::learning
