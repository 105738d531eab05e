#include "deltabold/analysis/fit/statistics.hpp"
#include "tests/analysis/bias_model.hpp"

namespace deltabold::analysis {
namespace {

using expr::Expression;

/// A statistic of `measures` in which subject i is a participant of the group `groups[i]`.
StatisticSpec make_statistic(const std::vector<std::string>& measures, const std::vector<int>& groups,
                             const std::vector<std::string>& group_names = {}) {
  StatisticSpec spec{.name = "s", .location = {"study.yaml", 7}, .is_against_zero = group_names.empty()};
  for (const std::string& measure : measures) spec.measures.emplace_back(measure);
  spec.select_cohort = [=](const std::function<bool(std::size_t)>& has_data, const std::string&) {
    Cohort cohort{.terms = {.group_names = group_names}};
    for (std::size_t subject = 0; subject < groups.size(); ++subject) {
      if (!has_data(subject)) continue;
      cohort.participants.push_back({"sub-" + std::to_string(subject), {{subject}}});
      cohort.terms.groups.push_back(groups[subject]);
    }
    return cohort;
  };
  return spec;
}

class ParameterStatistics : public testing::Test {
 protected:
  StatisticsResult run_statistic(const StatisticSpec& spec, const NamedValues& measures) {
    return run_statistics({&spec, 1}, {{&fitted_, 1}, measures, {{"m.bias", {2, 4, 9}}}, make_column_scope},
                          diagnostics_);
  }

  ModelSpec model_ = make_bias_spec({5, 5, 5});
  FittedModel fitted_{&model_, {{1}, {2}, {3}}};
  Diagnostics diagnostics_;
};

TEST_F(ParameterStatistics, CorrectsOneSampleTestsByHolm) {
  const StatisticsResult result =
      run_statistic(make_statistic({"x", "x - 1"}, {0, 0, 0}), {{"x", {1, 2, 3}}});
  // With 2 degrees of freedom, p = 1 - t / sqrt(t^2 + 2). Here t^2 is 12 and 3.
  ASSERT_EQ(result.tests.size(), 2);
  EXPECT_NEAR(result.tests[0].p, 1 - std::sqrt(12.0 / 14), 1e-10);
  EXPECT_NEAR(result.tests[0].p_corrected, 2 * (1 - std::sqrt(12.0 / 14)), 1e-10);
  EXPECT_NEAR(result.tests[1].p_corrected, 1 - std::sqrt(3.0 / 5), 1e-10);
  EXPECT_DOUBLE_EQ(result.means.at(1).mean, 1);
  EXPECT_EQ(result.values.size(), 6);
}

TEST_F(ParameterStatistics, TestsEachPairOfGroupsAndAnOmnibus) {
  const StatisticsResult result =
      run_statistic(make_statistic({"x"}, {0, 0, 0, 1, 1, 1, 2, 2, 2}, {"a", "b", "c"}),
                    {{"x", {1, 2, 3, 3, 4, 5, 7, 8, 9}}});
  ASSERT_EQ(result.tests.size(), 4);
  EXPECT_EQ(result.tests[1].comparison, "a minus c");
  EXPECT_NEAR(result.tests[1].estimate, -6, 1e-10);
  EXPECT_NEAR(result.tests[1].se, std::sqrt(2.0 / 3), 1e-10);
  const StatisticTestRow& omnibus = result.tests[3];
  EXPECT_EQ(omnibus.test, "omnibus");
  EXPECT_EQ(omnibus.df1, 2);
  EXPECT_EQ(omnibus.p_corrected, omnibus.p);
}

TEST_F(ParameterStatistics, DoesNotTestMeasureBoundedAtZero) {
  const StatisticSpec spec = make_statistic({"abs(m.bias)", "m.bias"}, {0, 0, 0});
  const StatisticsResult result = run_statistic(spec, {{"m.bias", {1, 2, 3}}});
  EXPECT_NEAR(result.tests.at(0).estimate, 2, 1e-10);
  EXPECT_TRUE(std::isnan(result.tests.at(0).p));
  EXPECT_NEAR(result.tests.at(1).t, std::sqrt(12), 1e-10);
  ASSERT_EQ(diagnostics_.get_warnings().size(), 1);
  EXPECT_EQ(diagnostics_.get_warnings()[0].kind, "bounded_measure");
  EXPECT_EQ(diagnostics_.get_warnings()[0].location, spec.location);
}

TEST_F(ParameterStatistics, UsesMaximumLikelihoodEstimatesOnlyIfPriorIsOffCentre) {
  model_.method = learning::Method::map;
  const auto compute_estimate = [&](const std::string& prior) {
    model_.model.parameters[0].prior = learning::Distribution::parse_text(prior, {});
    return run_statistic(make_statistic({"m.bias"}, {0, 0, 0}), {{"m.bias", {1, 2, 3}}}).tests.at(0).estimate;
  };
  EXPECT_NEAR(compute_estimate("normal(0, 1)"), 2, 1e-10);
  EXPECT_NEAR(compute_estimate("normal(1, 1)"), 5, 1e-10);
}

TEST_F(ParameterStatistics, RequiresTwoParticipants) {
  StatisticSpec spec = make_statistic({"x"}, {0, 0, 0});
  spec.where = Expression("x > 2");
  const NamedValues measures{{"x", {1, 2, 3}}};
  EXPECT_THAT([&] { run_statistic(spec, measures); }, throws_input_error("insufficient_data", spec.location));
}

TEST(ExpandMeasures, ReplacesModelByItsVaryingParameters) {
  const std::vector<Expression> measures =
      expand_measures({Expression("m"), Expression("x")}, {"m"},
                      {{"m.alpha", {1, 2}}, {"m.q0", {0, 0}}, {"m.bic", {3, 4}}, {"other.alpha", {1, 2}}});
  ASSERT_EQ(measures.size(), 2);
  EXPECT_THAT(measures[0].list_names(), testing::ElementsAre("m.alpha"));
  EXPECT_EQ(measures[1].get_source(), "x");
}

}  // namespace
}  // namespace deltabold::analysis
