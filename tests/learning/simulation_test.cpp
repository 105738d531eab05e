#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "deltabold/inference/participant_test.hpp"
#include "deltabold/learning/catalogue.hpp"
#include "deltabold/learning/fit.hpp"
#include "deltabold/learning/replay.hpp"
#include "deltabold/learning/run.hpp"
#include "deltabold/simulate/tasks.hpp"
#include "deltabold/stats/classical.hpp"
#include "tests/learning/cases.hpp"

namespace deltabold::learning {
namespace {

class SimulatedData : public testing::TestWithParam<std::string> {
 protected:
  SimulatedData() {
    // By default the reference point is the mean of all responses, which an agent cannot know beforehand.
    if (case_.model.response == Response::time)
      case_.model = make_built_in_model(GetParam(), Settings({GivenSetting{"mean_rt", "2000"}}));
  }

  Trials simulate_case(Random& random) const {
    const Replay replay(case_.model, case_.trials);
    const auto assign_outcomes = [&](std::size_t index, Trial& trial) {
      // Clipping would narrow the response times.
      if (case_.model.response != Response::time) replay.assign_outcomes(index, trial, random);
    };
    return simulate_trials(case_.model, case_.values, case_.trials, assign_outcomes, random);
  }

  ReferenceCase case_{GetParam()};
};

TEST_P(SimulatedData, FittedNllDoesNotExceedGeneratingNll) {
  Random random(1, GetParam());
  const Trials trials = simulate_case(random);
  const Participant participant{"", {{trials, std::vector(case_.values.size(), not_available)}}};
  const SessionFit fit = fit_study(case_.model, {participant}, {.method = Method::ml}).people[0][0];
  EXPECT_LE(fit.nll, compute_negative_log_likelihood(case_.model, case_.values, trials));
  for (const Estimate& estimate : fit.parameters) {
    if (!estimate.is_free) continue;
    EXPECT_LE(estimate.low, estimate.value);
    EXPECT_GE(estimate.high, estimate.value);
  }
}

TEST_P(SimulatedData, ResponsesFollowLikelihood) {
  // If responses are drawn from the likelihood, its slope at the generating values averages 0.
  Random random(2, GetParam());
  std::vector<double> above = case_.values;
  std::vector<double> below = case_.values;
  for (std::size_t index = 0; index < above.size(); ++index) {
    above[index] *= 1 + 1e-6;
    below[index] *= 1 - 1e-6;
  }
  std::vector<double> slopes;
  for (int count = 0; count < 200; ++count) {
    const Trials trials = simulate_case(random);
    slopes.push_back(compute_negative_log_likelihood(case_.model, above, trials) -
                     compute_negative_log_likelihood(case_.model, below, trials));
  }

  EXPECT_LT(std::abs(inference::test_mean(slopes).statistic), 4);
}

INSTANTIATE_TEST_SUITE_P(Models, SimulatedData, testing::ValuesIn(list_built_in_names()),
                         [](const auto& test) { return test.param; });

/// What another response is paid on one trial, over many draws.
std::set<double> sample_outcomes(const Model& model, const Trials& observed, std::size_t index,
                                 double response) {
  const Replay replay(model, observed);
  Random random(1, "payouts");
  std::set<double> paid;
  for (int count = 0; count < 200; ++count) {
    Trial trial = observed[index];
    trial.response = response;
    replay.assign_outcomes(index, trial, random);
    paid.insert(trial.inputs[0]);
  }
  return paid;
}

TEST(Replay, SamplesOutcomesFromEightNearestMatchingTrials) {
  // Each trial pays its own index.
  Model model{.inputs = {{"reward", Input::Kind::outcome}}};
  Trials trials;
  for (int index = 0; index < 60; ++index) trials.push_back({double(index % 2), {1, 2}, {double(index)}});
  EXPECT_THAT(sample_outcomes(model, trials, 30, 1), testing::ElementsAre(23, 25, 27, 29, 31, 33, 35, 37));
  EXPECT_THAT(sample_outcomes(model, trials, 59, 0), testing::ElementsAre(44, 46, 48, 50, 52, 54, 56, 58));

  model.response = Response::time;
  for (int index = 0; index < 60; ++index) trials[index].response = 1000 * (index % 3);
  EXPECT_THAT(sample_outcomes(model, trials, 0, 1100), testing::ElementsAre(1, 4, 7, 10, 13, 16, 19, 22));
}

TEST(Replay, MissingLabelIsSeparateContext) {
  const Model model{.inputs = {{"reward", Input::Kind::outcome}, {"context", Input::Kind::label}}};
  const Trials trials{{0, {1, 2}, {0, not_available}},
                      {1, {1, 2}, {5, not_available}},
                      {0, {1, 2}, {0, 1}},
                      {1, {1, 2}, {7, 1}}};
  EXPECT_THAT(sample_outcomes(model, trials, 0, 1), testing::ElementsAre(5));
  EXPECT_THAT(sample_outcomes(model, trials, 2, 1), testing::ElementsAre(7));
}

std::vector<simulate::PlannedTrial> plan_task(const std::string& name, simulate::TaskSize size) {
  Random random(1, name);
  return std::ranges::find(simulate::get_tasks(), name, &simulate::Task::name)->plan_trials(size, random);
}

const expr::Value& get_field(const simulate::Fields& fields, const std::string& name) {
  return std::ranges::find(fields, name, &simulate::Fields::value_type::first)->second;
}

TEST(Tasks, BanditProbabilitiesStayWithinBounds) {
  double last = not_available;
  for (const simulate::PlannedTrial& trial : plan_task("bandit", {4, 500})) {
    const double probability = get_field(trial.given, "p_left").number;
    ASSERT_THAT(probability, testing::AllOf(testing::Ge(0.25), testing::Le(0.75)));
    ASSERT_FALSE(std::abs(probability - last) > 0.0511);
    ASSERT_EQ(get_field(trial.get_outcomes(0), "reward"), get_field(trial.get_outcomes(1), "foregone"));
    last = probability;
  }
}

TEST(Tasks, ClocksExpectedValueFollowsItsCondition) {
  std::map<std::string, std::vector<double>> gains;
  for (const simulate::PlannedTrial& trial : plan_task("clock", {16, 1000})) {
    gains[get_field(trial.given, "condition").text].push_back(
        get_field(trial.get_outcomes(4000), "reward").number -
        get_field(trial.get_outcomes(1000), "reward").number);
  }
  // From 1 s to 4 s, by the payoff table. The standard errors are below 1.
  for (const auto& [condition, gain] : {std::pair{"CEV", 0.0}, {"CEVR", 0.0}, {"DEV", -24.3}, {"IEV", 32.7}})
    EXPECT_NEAR(stats::summarise_values(gains[condition]).mean, gain, 3) << condition;
}

TEST(Tasks, CorrectGoNoGoActionIsRewardedWithProbability80Percent) {
  std::map<double, std::vector<double>> paid;
  for (const simulate::PlannedTrial& trial : plan_task("gonogo", {8, 1000})) {
    const double cue = get_field(trial.given, "cue").number;
    paid[cue].push_back(get_field(trial.get_outcomes(cue <= 2 ? 1 : 0), "reward").number);
  }
  // The standard errors are 0.009.
  for (const auto& [cue, mean] : {std::pair{1, 0.8}, {2, -0.2}, {3, 0.8}, {4, -0.2}})
    EXPECT_NEAR(stats::summarise_values(paid[cue]).mean, mean, 0.03) << cue;
}

}  // namespace
}  // namespace deltabold::learning
