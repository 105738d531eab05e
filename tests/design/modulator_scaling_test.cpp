#include "deltabold/design/modulator_scaling.hpp"

#include <gmock/gmock.h>

#include "deltabold/core/random.hpp"
#include "deltabold/design/estimability.hpp"
#include "tests/support/designs.hpp"

namespace deltabold::design {
namespace {

using testing::ElementsAre;

TEST(ModulatorScaling, FactorsRecoverConstantGainUnderEitherCoding) {
  const std::vector<double> sds{0.5, 2, 4}, projections{0.25, 1, 2};
  const ScalingFactors raw = compute_scaling_factors(sds, projections, false);
  EXPECT_THAT(raw.per_unit, ElementsAre(4, 1, 0.5));
  EXPECT_THAT(raw.per_sd, ElementsAre(2, 2, 2));
  const ScalingFactors standardised = compute_scaling_factors(sds, std::vector(3, 1.0), true);
  EXPECT_THAT(standardised.per_unit, ElementsAre(2, 0.5, 0.25));
  EXPECT_THAT(standardised.per_sd, ElementsAre(1, 1, 1));
}

TEST(ModulatorScaling, UndefinedFactorsAreMedian) {
  const std::vector<double> sds{1, 0, 3, not_available, 5}, projections{1, 1, 1, 1, -1};
  EXPECT_THAT(compute_scaling_factors(sds, projections, false).per_sd, ElementsAre(1, 2, 3, 2, 2));
}

TEST(ModulatorScaling, ProportionalFactorsAreEquivalent) {
  const std::vector<double> factors{1, 2, 3};
  EXPECT_TRUE(are_proportional(factors, std::vector{10.0, 20.01, 30.0}));
  EXPECT_FALSE(are_proportional(factors, std::vector{10.0, 21.0, 30.0}));
}

TEST(ModulatorScaling, ProjectionIgnoresOtherColumnsAndDrift) {
  Random random(1, "projection");
  Condition cue{"cue", {}, std::vector(20, 0.0), {{"x"}, {"y"}}};
  for (int trial = 0; trial < 20; ++trial) {
    cue.onsets.push_back(4 + 9 * trial + random.draw_normal());
    for (Modulator& modulator : cue.modulators) modulator.values.push_back(random.draw_normal());
  }
  ParticipantDesign fitted = test::make_design({test::make_run("run", {2, 100, 1}, {cue})});
  resolve_estimability(fitted, {});
  ParticipantDesign individual = fitted;
  const RunDesign& run = fitted.runs[0];
  individual.runs[0].raw_matrix.col(1) =
      0.4 * run.matrix.col(1) + 3 * run.matrix.col(2) + 5 * run.nuisance.cosines.col(0);
  EXPECT_NEAR(compute_projection(fitted, individual, 1), 0.4, 1e-10);
}

}  // namespace
}  // namespace deltabold::design
