#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/analysis/group/export_design.hpp"
#include "deltabold/analysis/group/map_inference.hpp"
#include "deltabold/analysis/group/uncorrected_maps.hpp"
#include "deltabold/analysis/roi/cluster_roi.hpp"
#include "tests/analysis/cohort_inputs.hpp"

namespace deltabold::analysis {
namespace {

using namespace test::cohorts;
using testing::ElementsAre;

/// Voxel 62 is the centre, at the origin.
const io::Grid grid{{5, 5, 5}, {{{2, 0, 0, -4}, {0, 2, 0, -4}, {0, 0, 2, -4}}}};

/// Six subjects have 11 to 16 at `active_voxels`. Elsewhere the mean is 0, and no sign flip gives p < 0.001.
EffectSource make_effects(const std::vector<std::size_t>& active_voxels) {
  return {grid, [=](std::size_t subject) {
            std::vector<float> values(grid.size());
            for (std::size_t voxel = 0; voxel < values.size(); ++voxel)
              values[voxel] = std::array<float, 6>{1, -2, 4, -8, 16, -11}[(subject + voxel) % 6];
            for (const std::size_t voxel : active_voxels) values[voxel] = 11 + static_cast<float>(subject);
            return values;
          }};
}

class GroupAnalysis : public testing::Test {
 protected:
  GroupSpec spec{.location = {"study.yaml", 12},
                 .threshold = {.options = {.sides = inference::Sides::positive}}};
  Cohort cohort = make_cohort({}, make_subjects(6));
  Diagnostics diagnostics;
};

TEST_F(GroupAnalysis, OneSampleTestHasTheTextbookTAndAnExactClusterP) {
  const GroupResult result = run_group_test(spec, cohort, make_effects({62, 63}), diagnostics);
  const std::vector<ClusterRow> rows =
      make_cluster_rows(result.cluster_inference, [](const io::Point&) { return "striatum"; });
  ASSERT_FALSE(rows.empty());
  EXPECT_EQ(rows[0].set_c, 1);
  EXPECT_EQ(rows[0].cluster_k, 2);
  EXPECT_NEAR(rows[0].peak_stat, 13.5 / std::sqrt(3.5 / 6), 1e-3);
  // Of the 2^6 sign flips, only the observed one has a cluster.
  EXPECT_DOUBLE_EQ(rows[0].cluster_p_perm, 1.0 / 64);
  EXPECT_EQ(rows[0].significant, 1);
  EXPECT_EQ(rows[0].label, "striatum");
  EXPECT_NEAR(result.maps.mask.scatter_values(result.maps.effect)[62], 13.5, 1e-4);
  EXPECT_TRUE(diagnostics.get_warnings().empty());
}

TEST_F(GroupAnalysis, ConjunctionKeepsOnlyTheCommonVoxels) {
  const TestEvidence first =
      compute_test_evidence(spec, cohort, make_effects({62, 63}), spec.threshold, diagnostics);
  const TestEvidence second =
      compute_test_evidence(spec, cohort, make_effects({63, 64}), spec.threshold, diagnostics);
  EXPECT_THAT(run_conjunction("both", std::vector{&first, &second}, spec.threshold, diagnostics)
                  .make_cluster_mask()
                  .voxels,
              ElementsAre(63));
}

TEST_F(GroupAnalysis, WarnsOfDroppedVoxelsAndOfACircularSmallVolume) {
  EffectSource effects = make_effects({62});
  effects.read_effect = [read_complete = effects.read_effect](std::size_t subject) {
    std::vector<float> values = read_complete(subject);
    if (subject == 2) values[0] = not_available;
    return values;
  };
  spec.threshold.options.small_volume = inference::SmallVolume{space::Mask{grid, {62}}};
  spec.threshold.small_volume = "peak";
  spec.threshold.small_volume_selectors = {spec.selection};
  const GroupResult result = run_group_test(spec, cohort, effects, diagnostics);
  EXPECT_EQ(make_coverage_rows(result.coverage, cohort)[2].dropped_count, 1);
  EXPECT_TRUE(result.evidence.is_circular);
  EXPECT_THAT(list_warning_scopes(diagnostics),
              ElementsAre(testing::Key("circular_analysis"), testing::Key("coverage_loss")));
}

TEST_F(GroupAnalysis, RejectsASmallCohortAndAConstantCovariate) {
  expect_error("insufficient_data", spec.location,
               [&] { make_group_model(spec, make_cohort({}, make_subjects(2))); });
  cohort.terms.covariate = {"age", std::vector<double>(6, 30)};
  expect_error("rank_deficient", spec.location, [&] { make_group_model(spec, cohort); });
}

TEST_F(GroupAnalysis, TestsOnlyTheScalingsThatDifferBetweenGroups) {
  spec.selection.between = FactorSpec{"group"};
  cohort = make_cohort(spec.selection, make_subjects(6), {{"group", {"a", "a", "a", "b", "b", "b"}}});
  EffectSource effects = make_effects({62});
  effects.scalings = {{"balanced", {1, 2, 3, 3, 2, 1}}, {"unbalanced", {1, 1.1, 1.2, 3, 3.1, 3.2}}};
  EXPECT_THAT(run_group_test(spec, cohort, effects, diagnostics).evidence.scaling_names,
              ElementsAre("unbalanced"));
}

TEST_F(GroupAnalysis, ExportedDesignHasTheCriticalT) {
  const exports::GroupDesign design = make_export_design(spec, cohort);
  EXPECT_EQ(design.matrix, Eigen::MatrixXd::Ones(6, 1));
  // The tabulated t for 5 degrees of freedom at a one-sided p of 0.001.
  EXPECT_NEAR(design.cluster_threshold, 5.893, 1e-3);
}

TEST_F(GroupAnalysis, ClusterRoiIsTheNearestClusterWithinTheRadius) {
  const std::vector<SelectionTest> tests{{spec, cohort, make_effects({0, 62, 63})}};
  ClusterRoiSpec roi{.threshold = spec.threshold, .point = {4, 0, 0}, .radius_mm = 3};
  EXPECT_THAT(select_cluster(roi, tests).mask.voxels, ElementsAre(62, 63));
  roi.radius_mm = 1;
  EXPECT_TRUE(select_cluster(roi, tests).mask.empty());
}

TEST_F(GroupAnalysis, LeftOutClusterIgnoresThatParticipantsData) {
  EffectSource effects = make_effects({62, 63});
  effects.read_effect = [read_clean = effects.read_effect](std::size_t subject) {
    std::vector<float> values = read_clean(subject);
    if (subject == 0) values[63] = -50;
    return values;
  };
  const std::vector<SelectionTest> tests{{spec, cohort, effects}};
  const auto masks = select_left_out_clusters({.threshold = spec.threshold}, tests, 1, make_subjects(6));
  EXPECT_THAT(masks.at("sub-1").voxels, ElementsAre(62, 63));
  EXPECT_THAT(masks.at("sub-2").voxels, ElementsAre(62));
}

TEST(UncorrectedMaps, ListsPeaksWithBonferronisP) {
  io::Image z{grid, 1, std::vector<float>(grid.size(), 1)};
  z.values[62] = 4;
  z.values[63] = 3.5;
  z.values[0] = -5;
  const std::vector<UncorrectedClusterRow> rows = list_uncorrected_clusters(z, {}, true);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].sign, -1);
  EXPECT_EQ(rows[0].x_mm, -4);
  EXPECT_EQ(rows[1].cluster_k, 2);
  EXPECT_NEAR(rows[1].peak_p_bonferroni, 2 * 125 * std::erfc(4 / std::sqrt(2.0)) / 2, 1e-9);
  const io::Image unsigned_map = threshold_z_map(z, {}, false);
  EXPECT_EQ(unsigned_map.values[0], 0);
  EXPECT_EQ(unsigned_map.values[1], 0);
  EXPECT_EQ(unsigned_map.values[63], 3.5);
}

}  // namespace
}  // namespace deltabold::analysis
