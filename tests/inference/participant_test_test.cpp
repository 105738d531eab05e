#include "deltabold/inference/participant_test.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>

#include "deltabold/io/table.hpp"
#include "tests/inference/samples.hpp"
#include "tests/support/files.hpp"

namespace deltabold::inference {
namespace {

std::vector<double> read_column(const std::string& name) {
  return io::read_table(test::get_reference_path("inference/participants.tsv")).get_numbers(name);
}

Terms make_terms(const std::string& group_column, bool has_slope, bool is_adjusted = false) {
  Terms terms{std::vector<int>(read_column("y").size())};
  if (!group_column.empty()) {
    std::ranges::copy(read_column(group_column), terms.groups.begin());
    terms.group_names.resize(terms.groups.back() + 1);
  }
  if (has_slope) terms.covariate = {"score", read_column("score")};
  if (is_adjusted) terms.adjust = {{"age", read_column("age")}};
  return terms;
}

// tests/reference/inference/make_reference.R: R's own tests, and the packages sandwich and metafor.
TEST(ParticipantTest, MatchesRReferenceValues) {
  const ParticipantValues single{{read_column("y")}};
  const ParticipantValues mixed{{read_column("y")}, read_column("variance")};
  const auto run_test = [](const Terms& terms, const ParticipantValues& values,
                           Variance variance = Variance::welch) {
    return test_participants(make_model(terms, variance), values);
  };
  const std::map<std::string, TestResult> results{
      {"mean", test_mean(read_column("y"))},
      {"two_groups", run_test(make_terms("pair", false), single)},
      {"three_groups", run_test(make_terms("group", false), single)},
      {"classical_slope", run_test(make_terms("", true, true), single, Variance::equal)},
      {"slope", run_test(make_terms("", true, true), single)},
      {"two_slopes", run_test(make_terms("pair", true), single)},
      {"three_slopes", run_test(make_terms("group", true), single)},
      {"joint_groups", run_test(make_terms("pair", false), {{read_column("y"), read_column("y2")}})},
      {"mixed_mean", run_test(make_terms("", false), mixed)},
      {"mixed_slope", run_test(make_terms("", true, true), mixed)},
      {"mixed_pooled_groups", run_test(make_terms("pair", false), mixed, Variance::equal)},
      {"mixed_groups", run_test(make_terms("pair", false), mixed)}};
  const io::Table expected = io::read_table(test::get_reference_path("inference/expected.tsv"));
  ASSERT_EQ(expected.get_row_count(), results.size());
  for (std::size_t row = 0; row < expected.get_row_count(); ++row) {
    SCOPED_TRACE(expected.get_column(0)[row]);
    const TestResult& result = results.at(expected.get_column(0)[row]);
    // Both ReML solvers stop at about 1e-10.
    const auto is_match = [&](const char* column) {
      return testing::NanSensitiveDoubleNear(expected.get_numbers(column)[row], 1e-8);
    };
    EXPECT_THAT(result.estimate, is_match("estimate"));
    EXPECT_THAT(result.statistic, is_match("statistic"));
    EXPECT_THAT(result.df2, is_match("df2"));
    EXPECT_THAT(result.p, is_match("p"));
    if (result.df1 > 1) continue;
    EXPECT_THAT(result.estimate / result.standard_error, is_match("statistic"));
  }
}

TEST(ParticipantTest, MissingValueOmitsItsParticipant) {
  Random random(1, "missing");
  for (int trial = 0; trial < 12; ++trial) {
    const Model model =
        make_model(make_random_terms(20, 1 + trial % 3, trial % 2 == 1, trial / 6, random), Variance::welch);
    std::vector<double> values(20);
    for (double& value : values) value = random.draw_normal();
    std::vector<std::size_t> indices(19);
    std::iota(indices.begin(), indices.end(), 0);
    const TestResult expected =
        test_participants(select_participants(model, indices), {{{values.begin(), values.end() - 1}}});
    values.back() = not_available;
    const TestResult result = test_participants(model, {{values}});
    EXPECT_EQ(result.n, 19);
    EXPECT_DOUBLE_EQ(result.p, expected.p);
  }
}

TEST(ParticipantTest, MixedEffectsDoNotDependOnUnits) {
  const Model model = make_model(make_terms("pair", true, true), Variance::welch);
  const ParticipantValues values{{read_column("y")}, read_column("variance")};
  for (const double factor : {1e-8, 1e8}) {
    ParticipantValues scaled = values;
    for (double& value : scaled.components[0]) value *= factor;
    for (double& variance : scaled.variances) variance *= factor * factor;
    EXPECT_NEAR(test_participants(model, scaled).statistic, test_participants(model, values).statistic, 1e-6);
  }
}

TEST(ParticipantTest, ConstantOrTooFewValuesGiveNoTest) {
  EXPECT_TRUE(std::isnan(test_mean(std::vector{2.0, 2.0, 2.0}).p));
  EXPECT_DOUBLE_EQ(test_mean(std::vector{2.0, 2.0, 2.0}).estimate, 2);
  EXPECT_TRUE(std::isnan(test_mean(std::vector{2.0}).p));
  EXPECT_EQ(test_mean(std::vector{not_available}).n, 0);
  EXPECT_DOUBLE_EQ(test_mean(std::vector{-1.0, 1.0}).standard_error, 1);
}

TEST(ParticipantTest, SlopeHoldsItsErrorRateWhereHighScorersAreNoisier) {
  constexpr int n = 24, study_count = 2000;
  Terms terms{std::vector<int>(n), {}, Regressor{"score"}};
  for (int i = 0; i < n; ++i) terms.covariate->values.push_back(-std::log(1 - (i + 0.5) / n));
  const Model robust = make_model(terms, Variance::welch), classical = make_model(terms, Variance::equal);
  Random random(2, "noisy");
  int robust_count = 0, classical_count = 0, flip_count = 0;
  for (int study = 0; study < study_count; ++study) {
    ParticipantValues values;
    values.components.assign(1, {});
    for (int i = 0; i < n; ++i)
      values.components[0].push_back(random.draw_normal(0, i < 20 ? 1 : std::sqrt(2.0)));
    robust_count += test_participants(robust, values).p < 0.05 ? 1 : 0;
    classical_count += test_participants(classical, values).p < 0.05 ? 1 : 0;
    flip_count += compute_sign_flip_p(robust, values, 59, study) <= 0.05 ? 1 : 0;
  }
  EXPECT_GT(classical_count, 0.08 * study_count);
  EXPECT_THAT(robust_count,
              testing::AllOf(testing::Gt(0.03 * study_count), testing::Lt(0.065 * study_count)));
  EXPECT_THAT(flip_count, testing::AllOf(testing::Gt(0.03 * study_count), testing::Lt(0.065 * study_count)));
}

TEST(ParticipantTest, SignFlipsOfFewParticipantsAreExact) {
  // Of the 64 sign patterns of six positive values, only all-positive and all-negative reach the observed
  // |t|.
  const Model model = make_model({std::vector<int>(6)}, Variance::equal);
  EXPECT_DOUBLE_EQ(compute_sign_flip_p(model, {{{1, 2, 3, 4, 5, 6}}}, 5000, 1), 2.0 / 64);
}

TEST(ParticipantTest, FindsInfluentialParticipant) {
  const Terms terms{std::vector<int>(7), {}, Regressor{"score", {1, 2, 3, 20, 1, 2, 3}}};
  const Model model = make_model(terms, Variance::equal);
  EXPECT_EQ(find_decisive_participant(model, {{{1, 2, 1, 30, 2, 1, 2}}}), 3);
  EXPECT_EQ(find_decisive_participant(model, {{{1.1, 2, 3.1, 20, 0.9, 2.1, 2.9}}}), std::nullopt);
}

TEST(ParticipantTest, ScalingsGiveLargerPOr1ForOppositeSigns) {
  EXPECT_EQ(combine_scaling_tests(
                std::vector<TestResult>{{.statistic = 3, .p = 0.01}, {.statistic = 2, .p = 0.06}}),
            0.06);
  EXPECT_EQ(combine_scaling_tests(
                std::vector<TestResult>{{.statistic = 3, .p = 0.01}, {.statistic = -3, .p = 0.01}}),
            1);
}

}  // namespace
}  // namespace deltabold::inference
