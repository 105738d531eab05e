#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "tests/figures/markup.hpp"
#include "tests/support/workspace.hpp"

// The worked configs as they are shipped, on smaller simulated studies.
namespace deltabold::test {
namespace {

using Changes = std::vector<std::pair<std::string, std::string>>;

void run_example(const Workspace& workspace, const std::string& simulation, const Changes& changes,
                 const std::string& analysis) {
  std::string text = read_file(get_source_directory() / simulation);
  for (const auto& [from, to] : changes) {
    ASSERT_THAT(text, testing::HasSubstr(from));
    boost::replace_all(text, from, to);
  }
  run_expecting_success({"simulate", workspace.write_file(simulation, text)});
  run_expecting_success({"run", workspace.write_file(analysis, read_file(get_source_directory() / analysis)),
                         "--output", workspace / "out"});
}

TEST(ExampleConfigs, LiAndDawAnalysisDetectsSimulatedSignal) {
  const Workspace workspace;
  run_example(workspace, "configs/simulations/li_daw.yaml",
              {{"count: 20", "count: 10"}, {"\nbold:\n", "\nbold:\n  voxel_mm: 8\n  noise: 0.5\n"}},
              "configs/li_daw_2011.yaml");
  // The striatum follows reward - kappa * foregone, so R_c outweighs -R_u by 1 - kappa, and -R_u follows
  // kappa.
  const io::Table tests = workspace.read_result("rois/tests.tsv");
  const std::vector<std::string>& effects = tests.get_cells("effect");
  EXPECT_GT(tests.get_numbers("ci_low").at(std::ranges::find(effects, "components.R_c_against_minus_R_u") -
                                           effects.begin()),
            0);
  EXPECT_THAT(workspace.read_result("rois/correlations.tsv").get_numbers("r"),
              testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(testing::Gt(0.5))));
  EXPECT_THAT(extract_delimited(read_file(workspace / "out/report.html"), "<figure id=\"", "\""),
              testing::IsSupersetOf({"trials", "comparison_1", "statistics_obtainedagainstforegone",
                                     "map_components_Qc_lenient", "conjunction_opposite",
                                     "conjunction_errorgroupmean", "conjunction_errorreordered",
                                     "overlap_teachingsignals", "correlation_foregone"}));
}

TEST(ExampleConfigs, PatientsHaveLowerMixtureWeightAndWeakerValueSignal) {
  const Workspace workspace;
  run_example(workspace, "configs/simulations/patients.yaml",
              {{"count: 24", "count: 14"}, {"voxel_mm: 5", "voxel_mm: 10"}}, "configs/patients.yaml");
  EXPECT_LT(workspace.read_result("statistics/tests.tsv").get_numbers("ci_high").at(0), 0);
  const io::Table peaks =
      workspace.read_result("designs/learning/group/contrast-value_test-groups_clusters.tsv");
  EXPECT_EQ(peaks.get_numbers("sign").at(0), -1);
  EXPECT_LT(std::hypot(peaks.get_numbers("x_mm")[0] + 8, peaks.get_numbers("y_mm")[0] - 42,
                       peaks.get_numbers("z_mm")[0] + 2),
            15);
  EXPECT_LT(workspace.read_result("rois/correlations.tsv").get_numbers("ci_high").at(0), 0);
}

}  // namespace
}  // namespace deltabold::test
