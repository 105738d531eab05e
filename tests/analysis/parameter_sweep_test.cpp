#include "deltabold/analysis/neural/parameter_sweep.hpp"

#include <gmock/gmock.h>

#include "deltabold/learning/catalogue.hpp"
#include "tests/analysis/neural_inputs.hpp"

namespace deltabold::test::neural {
namespace {

using testing::ElementsAre;
using testing::IsNan;

/// The delta rule for one option, written independently of the model.
design::ParticipantDesign make_value_design(double learning_rate) {
  std::vector<double> values;
  double value = 0;
  for (const double reward : draw_modulator("reward", 0)) {
    values.push_back(value);
    value += learning_rate * (reward - value);
  }
  return make_modulated_design("value", values);
}

class ParameterSweep : public testing::Test {
 protected:
  ParameterSweep() {
    for (const double reward : draw_modulator("reward", 0)) trials.push_back({0, {1, 2}, {reward, 1}});
  }

  const learning::Model model = learning::make_built_in_model("q_learning");
  learning::Trials trials;
  const analysis::SweepSpec spec{"rate", config_location,    "q.alpha", &model,
                                 0,      {0, 0.2, 0.5, 0.9}, "d",       "value"};
  analysis::SweepSubject subject{
      0.2,
      {0.2, 1, 0},
      &trials,
      [](double, const learning::Signals& signals) { return make_modulated_design("value", signals[0]); },
      [] { return make_value_design(0.2); }};
};

TEST_F(ParameterSweep, PeaksAtSimulatedValueAndOmitsConstantRegressor) {
  const analysis::NeuralSample sample = make_sample(4);
  const auto series = make_series(sample, 0.05, [](std::size_t) -> Eigen::VectorXd {
    return 2 * make_value_design(0.5).runs[0].matrix.col(1);
  });
  Diagnostics diagnostics;
  const auto result = analysis::run_parameter_sweep(
      spec, sample, [&](std::size_t) { return subject; }, series, diagnostics);
  ASSERT_EQ(result.peaks.size(), 8U);
  for (std::size_t index = 0; index < 4; ++index) {
    EXPECT_EQ(result.peaks[index].peak, 0.5);
    EXPECT_EQ(result.peaks[index].fitted, 0.2);
    EXPECT_THAT(result.peaks[4 + index].peak, IsNan());
  }
  ASSERT_EQ(result.group.size(), 10U);
  EXPECT_EQ(result.group[0].n, 0);
  EXPECT_EQ(result.group[2].n, 4);
  EXPECT_NEAR(result.group[2].effect, 2, 0.03);
  // The last row is the fitted design, whose learning rate equals the second value of the grid.
  EXPECT_THAT(result.group[4].value, IsNan());
  EXPECT_NEAR(result.group[4].effect, result.group[1].effect, 1e-4);
  EXPECT_THAT(list_warning_kinds(diagnostics), ElementsAre("roi_coverage"));
}

TEST_F(ParameterSweep, RejectsValueWithNonFiniteDesign) {
  subject.build_design = [](double value, const learning::Signals&) {
    design::ParticipantDesign result = make_value_design(0.5);
    if (value == 0.9) result.runs[0].matrix(3, 1) = not_available;
    return result;
  };
  expect_error([&] { analysis::build_sweep_designs(spec, subject); }, "invalid_value", config_location);
}

TEST(SweepGrid, UsesValuesThenRangeThenLevelsThenBounds) {
  learning::Parameter parameter{.low = 0, .high = 1};
  EXPECT_THAT(analysis::make_sweep_grid({}, parameter),
              ElementsAre(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1));
  parameter.levels = {0, 1};
  EXPECT_THAT(analysis::make_sweep_grid({}, parameter), ElementsAre(0, 1));
  EXPECT_THAT(analysis::make_sweep_grid({{}, {0.2, 0.6}, 3}, parameter), ElementsAre(0.2, 0.4, 0.6));
  EXPECT_THAT(analysis::make_sweep_grid({{0.7, 0.1}}, parameter), ElementsAre(0.1, 0.7));
}

}  // namespace
}  // namespace deltabold::test::neural
