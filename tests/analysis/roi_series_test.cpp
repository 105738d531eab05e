#include "deltabold/analysis/neural/roi_series.hpp"

#include <gmock/gmock.h>

#include "deltabold/glm/tile_solver.hpp"
#include "tests/analysis/neural_inputs.hpp"

namespace deltabold::test::neural {
namespace {

using testing::ElementsAre;

const io::Grid grid{{4, 1, 1}};

TEST(RoiSeries, IsCentredWeightedMeanAndMissingInCensoredScansAndEmptyRois) {
  const Eigen::MatrixXd voxels{{4, 0}, {0, 8}, {100, 100}, {8, 8}};
  const glm::PreparedRun data{
      glm::to_tiles(voxels), {1, 1}, {{1, 1, 0, 1}, Eigen::MatrixXd(4, 0), Eigen::MatrixXd(4, 0)}, 2};
  const space::Mask mask{grid, {1, 3}};
  const Eigen::MatrixXd series =
      analysis::compute_roi_series(data, mask, {mask, {grid}}, std::vector<float>{1, 3});
  // Weights of 1/4 and 3/4 give 1, 6 and 8, whose mean is 5.
  EXPECT_NEAR(series(0, 0), -4, 1e-9);
  EXPECT_NEAR(series(1, 0), 1, 1e-9);
  EXPECT_TRUE(std::isnan(series(2, 0)));
  EXPECT_NEAR(series(3, 0), 3, 1e-9);
  EXPECT_TRUE(series.col(1).array().isNaN().all());
}

TEST(RoiSeries, ClusterUsesOnlyLeaveOneOutMasks) {
  const space::Mask fitted{grid, {0, 1, 2}};
  const analysis::RoiMaskVersions cluster{true, {grid, {0, 1}}, {{"sub-1", {grid, {2, 3}}}}};
  EXPECT_THAT(cluster.make_participant_mask("sub-1", fitted).voxels, ElementsAre(2));
  EXPECT_TRUE(cluster.make_participant_mask("sub-2", fitted).empty());
  const analysis::RoiMaskVersions sphere{false, {grid, {1, 3}}};
  EXPECT_THAT(sphere.make_participant_mask("sub-2", fitted).voxels, ElementsAre(1));
}

TEST(RoiSeries, WarnsOfCircularRoiAndOfSelectedSubjectsWithoutVoxels) {
  analysis::NeuralSample sample = make_sample(3);
  sample.selected_subjects = {0, 1};
  Diagnostics diagnostics;
  analysis::check_series_roi({"peak", true, true, {4, 0, 0}}, sample, diagnostics);
  ASSERT_THAT(list_warning_kinds(diagnostics), ElementsAre("circular_analysis", "roi_coverage"));
  EXPECT_THAT(diagnostics.get_warnings()[1].scope, ElementsAre("sub-2_ses-1"));
}

}  // namespace
}  // namespace deltabold::test::neural
