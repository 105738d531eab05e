#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/analysis/roi/correlations.hpp"
#include "deltabold/analysis/roi/roi_tests.hpp"
#include "tests/analysis/cohort_inputs.hpp"

namespace deltabold::analysis {
namespace {

using namespace test::cohorts;
using testing::ElementsAre;

RoiAverages make_averages(const std::vector<double>& whole, const std::vector<double>& left_out = {}) {
  RoiAverages averages{.roi_voxel_count = 1};
  for (const double value : whole) averages.whole.push_back({value, 1});
  for (const double value : left_out) averages.left_out.push_back({value, 1});
  return averages;
}

TEST(RoiValues, WeightsVoxelsByIntensityAndWarnsOfMissingData) {
  const io::Grid grid{{3, 1, 1}};
  const std::vector<RoiMask> rois{{"pair", {grid, {0, 1}}}, {"outside", {grid}}};
  const RoiEffectSource source{
      .effect_name = "d.pe",
      .has_subject = [](std::size_t) { return true; },
      .read_effect =
          [](std::size_t subject) {
            return subject == 0 ? std::vector<float>{2, 6, 99} : std::vector<float>{NAN, NAN, 99};
          },
      .read_intensities =
          [](std::size_t) {
            return std::vector<float>{300, 100, 100};
          }};
  Diagnostics diagnostics;
  const std::vector<RoiValueRow> rows = compute_roi_values(rois, make_subjects(2), source, diagnostics).rows;
  ASSERT_EQ(rows.size(), 4);
  EXPECT_DOUBLE_EQ(rows[0].value, 3);
  EXPECT_EQ(rows[0].coverage, 1);
  EXPECT_TRUE(std::isnan(rows[1].value));
  EXPECT_EQ(list_warning_scopes(diagnostics), (Columns{{"empty_roi", {}}, {"roi_coverage", {"sub-2"}}}));
  EXPECT_EQ(make_region_row(rois[0]).x_mm, 0.5);
}

TEST(RoiTests, UsesLeftOutValuesAndCorrectsOverNoncircularRois) {
  const RoiSelection sphere{.name = "sphere"};
  const RoiSelection cluster{.name = "cluster", .selectors = {CohortSpec()}, .participant_ids = {"sub-1"}};
  RoiSelection nonsignificant = cluster;
  nonsignificant.is_nonsignificant = true;
  const RoiAverages averages = make_averages({1, 2, 3}, {0, 1, 2});
  const std::vector<RoiEffect> rois{{sphere, averages}, {cluster, averages}, {nonsignificant, averages}};
  const std::vector<RoiTestRow> rows = run_roi_tests({}, make_cohort({}, make_subjects(3)), rois);
  // With 2 degrees of freedom, p = 1 - t / sqrt(t^2 + 2). Here t^2 = 12.
  const double expected_p = 1 - std::sqrt(12.0 / 14);
  EXPECT_NEAR(rows.at(0).p, expected_p, 1e-6);
  EXPECT_NEAR(rows.at(0).p_corrected, 2 * expected_p, 1e-6);
  EXPECT_TRUE(rows.at(1).is_left_out);
  EXPECT_NEAR(rows.at(1).estimate, 1, 1e-6);
  EXPECT_TRUE(rows.at(2).is_circular);
  EXPECT_TRUE(std::isnan(rows.at(2).p_corrected));
}

class RoiCorrelations : public testing::Test {
 protected:
  CorrelationResult correlate_roi(const RoiSelection& roi, std::span<const EffectScaling> scalings = {}) {
    const RoiAverages averages = make_averages({1, 3, 2, 4, NAN});
    const std::vector<CorrelationInput> inputs{{spec, cohort, {{roi, averages}}, scalings}};
    return run_correlations(inputs, {.variance = inference::Variance::equal}, diagnostics);
  }

  CorrelationSpec spec{.location = {"study.yaml", 20}, .selection = {.covariate = expr::Expression("alpha")}};
  Cohort cohort = make_cohort(spec.selection, make_subjects(5), {{"alpha", {"1", "2", "3", "4", "5"}}});
  Diagnostics diagnostics;
};

TEST_F(RoiCorrelations, MatchesTheClosedFormForFourParticipants) {
  const CorrelationResult result = correlate_roi({});
  const CorrelationRow& row = result.rows.at(0);
  EXPECT_EQ(row.n, 4);
  EXPECT_NEAR(row.r, 0.8, 1e-9);
  // With four observations, r is uniform under the null hypothesis.
  EXPECT_NEAR(row.p, 0.2, 1e-6);
  EXPECT_NEAR(result.influence_rows.at(0).r_without, 0.5, 1e-9);
  EXPECT_THAT(list_warning_scopes(diagnostics).at("participant_omitted"), ElementsAre("sub-5"));
}

TEST_F(RoiCorrelations, PIsOneIfAScalingReversesTheSign) {
  // The scaled values are 4, 3, 2, 1.
  const std::vector<EffectScaling> scalings{{"per_unit", {4, 1, 1, 0.25, 0.2}}};
  const CorrelationRow row = correlate_roi({}, scalings).rows.at(0);
  EXPECT_NEAR(row.scaled_estimates.at("per_unit"), -1, 1e-9);
  EXPECT_EQ(row.p, 1);
}

TEST_F(RoiCorrelations, RoiSelectedByTheSameVariableIsCircular) {
  const CorrelationRow row =
      correlate_roi({.selectors = {spec.selection}, .participant_ids = {"sub-1"}}).rows.at(0);
  EXPECT_TRUE(row.is_circular);
  EXPECT_TRUE(std::isnan(row.p_corrected));
  EXPECT_TRUE(list_warning_scopes(diagnostics).contains("circular_analysis"));
}

TEST_F(RoiCorrelations, RejectsTwoParticipants) {
  cohort.participants.resize(2);
  expect_error("insufficient_data", spec.location, [&] { check_correlation_cohort(spec, cohort); });
}

}  // namespace
}  // namespace deltabold::analysis
