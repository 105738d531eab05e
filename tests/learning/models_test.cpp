#include <gmock/gmock.h>

#include "deltabold/learning/catalogue.hpp"
#include "deltabold/learning/fitting/objective.hpp"
#include "deltabold/learning/run.hpp"
#include "tests/learning/cases.hpp"
#include "tests/support/files.hpp"

namespace deltabold::learning {
namespace {

using testing::HasSubstr;
using testing::NanSensitiveDoubleNear;

class ReferenceModel : public testing::TestWithParam<std::string> {
 protected:
  ReferenceCase case_{GetParam()};
};

TEST_P(ReferenceModel, SignalsMatchIndependentImplementation) {
  const Signals signals = compute_signals(case_.model, case_.values, case_.trials);
  const std::vector<std::string> names = case_.model.list_signal_names();
  ASSERT_EQ(names.size() + 1, case_.latents.get_names().size());
  for (std::size_t signal = 0; signal < names.size(); ++signal) {
    const std::vector<double> expected = case_.latents.get_numbers(names[signal]);
    for (std::size_t row = 0; row < expected.size(); ++row) {
      // The same equations in double precision, stored with 14 digits.
      const double tolerance = 1e-9 * std::fmax(1, std::abs(expected[row]));
      ASSERT_THAT(signals[signal][row], NanSensitiveDoubleNear(expected[row], tolerance))
          << names[signal] << " on trial " << row + 1;
    }
  }
}

TEST_P(ReferenceModel, VectorLanesGiveReferenceLikelihood) {
  const Participant participant{"", {{case_.trials, std::vector(case_.values.size(), not_available)}}};
  Objective objective(case_.model, participant);
  Point point(objective.get_dimension_count());
  for (int axis = 0; axis < point.size(); ++axis)
    point[axis] = objective.get_axes()[axis].to_coordinate(case_.values[axis]);
  // One more than a whole pass. Fused products and the vector exponential change only the rounding.
  for (const double value : objective.evaluate_points(point.replicate(1, lane_count + 1))) {
    ASSERT_NEAR(value, -case_.log_likelihood, 1e-9);
  }
}

TEST_P(ReferenceModel, MissedTrialsDoNotAffectResults) {
  Trials padded;
  for (const Trial& trial : case_.trials) {
    padded.push_back(trial);
    padded.push_back(trial);
    padded.back().response = not_available;
  }
  EXPECT_EQ(compute_negative_log_likelihood(case_.model, case_.values, padded),
            compute_negative_log_likelihood(case_.model, case_.values, case_.trials));
}

TEST_P(ReferenceModel, ResetClearsAllState) {
  Trials twice = case_.trials;
  twice.insert(twice.end(), case_.trials.begin(), case_.trials.end());
  twice[case_.trials.size()].reset = true;
  EXPECT_NEAR(compute_negative_log_likelihood(case_.model, case_.values, twice), -2 * case_.log_likelihood,
              2e-9);
}

INSTANTIATE_TEST_SUITE_P(Models, ReferenceModel, testing::ValuesIn(list_case_names()),
                         [](const auto& test) { return test.param; });

TEST(Catalogue, SuggestsNearestModelAndSetting) {
  EXPECT_THAT(test::capture_input_error([] { make_built_in_model("q_lerning"); }), HasSubstr("q_learning"));
  EXPECT_THAT(test::capture_input_error([] {
                make_built_in_model("q_learning", Settings({GivenSetting{"rates", "seperate"}}));
              }),
              HasSubstr("separate"));
  EXPECT_THAT(test::capture_input_error([] {
                make_built_in_model("q_learning", Settings({GivenSetting{"q0", "0.5"}}));
              }),
              HasSubstr("under `parameters`"));
}

}  // namespace
}  // namespace deltabold::learning
