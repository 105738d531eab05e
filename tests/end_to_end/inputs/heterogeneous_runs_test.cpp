// Runs and participants whose designs differ.

#include <fmt/core.h>

#include "deltabold/core/random.hpp"
#include "deltabold/io/nifti.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

class HeterogeneousRuns : public testing::Test, protected Workspace {
 protected:
  /// On a baseline of 0, the event `a` gives `effect` and `b` gives 1. Without `x`, the modulator is
  /// constant.
  void write_run(int subject, int run, std::size_t scans, double effect, double noise, int x = 1) {
    const std::string stem = fmt::format("s{}_r{}", subject, run);
    write_table(stem + ".tsv",
                fmt::format("onset duration later x\n4 0 19 0\n33 0 41 {0}\n60 0 77 {0}\n", x));
    const std::vector<double> signal =
        make_impulse_regressor({4, 33, 60, 19, 41, 77}, {effect, effect, effect, 1, 1, 1}, scans);
    Random random(1, stem);
    std::vector<float> values;
    for (std::size_t i = 0; i < grid.size() * scans; ++i)
      values.push_back(float(random.draw_normal(signal[i / grid.size()], noise)));
    io::write_image(*this / (stem + ".nii"), grid, values);
    io::write_image(*this / "mask.nii", grid, std::vector<float>(grid.size(), 1));
  }
  static std::string make_config(const std::string& dataset = "", const std::string& first_level = "",
                                 const std::string& events = "", const std::string& contrasts = "") {
    return fmt::format(R"(
dataset: {{events: 's{{subject}}_r{{run}}.tsv', bold: 's{{subject}}_r{{run}}.nii', tr: 2, start_time: 1, {}}}
first_level: {{mask: mask.nii, scaling: none, noise: none, {}}}
designs: {{d: {{events: {{a: {{modulators: {{x: x}}}}, b: {{onset: later}}, {}}}, contrasts: {{{}}}}}}}
)",
                       dataset, first_level, events, contrasts);
  }
  std::filesystem::path get_map_path(const std::string& contrast, const std::string& stat,
                                     int subject = 1) const {
    return *this / fmt::format("out/designs/d/sub-{0}/sub-{0}_contrast-{1}_stat-{2}_statmap.nii.gz", subject,
                               contrast, stat);
  }
  double read_voxel(const std::string& contrast, const std::string& stat, int subject = 1) const {
    return io::read_volume(get_map_path(contrast, stat, subject)).values[0];
  }

  io::Grid grid{.shape = {2, 2, 2}};
};

TEST_F(HeterogeneousRuns, ContrastFindsItsColumnsByNameInEachRun) {
  write_run(1, 1, 60, 3, 0.01);
  write_run(1, 2, 140, 3, 0.01, 0);
  std::string one = "csf\n", two = "motion_outlier00\tcsf_power2\tcsf\n";
  for (int scan = 0; scan < 140; ++scan) {
    if (scan < 60) one += fmt::format("{}\n", scan % 3);
    two += fmt::format("{:d}\t{}\t{}\n", scan == 5, scan % 7, scan % 4);
  }
  write_file("c1.tsv", one);
  write_file("c2.tsv", two);
  run_command(make_config("confounds: 'c{run}.tsv'", "confounds: [outliers, 'csf*']", "", "gap: a - b"),
              "first-level");
  EXPECT_NEAR(read_voxel("gap", "effect"), 3 - 1, 0.02);  // four standard errors
}

TEST_F(HeterogeneousRuns, OnlyEstimableContrastGetsMap) {
  write_run(1, 1, 60, 3, 0.01);
  EXPECT_THAT(run_command(make_config("", "", "twin: {onset: later}", "both: b + twin"), "first-level"),
              contains_substrings({"d.b, so it has no maps for: sub-1"}));
  EXPECT_FALSE(exists(get_map_path("b", "effect")));
  EXPECT_NEAR(read_voxel("both", "effect"), 1, 0.02);  // four standard errors
}

TEST_F(HeterogeneousRuns, AreAveragedByPrecisionAndNeverSummed) {
  write_run(1, 1, 60, 2, 0.1);
  write_run(1, 2, 60, 4, 0.3);
  double precision = 0, weighted = 0;
  for (const char* other : {"exclude: {sub-1_run-1: test}", "exclude: {sub-1_run-2: test}"}) {
    run_command(make_config(other), "first-level");
    precision += 1 / read_voxel("a", "variance");
    weighted += read_voxel("a", "effect") / read_voxel("a", "variance");
  }
  run_command(make_config(), "first-level");
  EXPECT_NEAR(read_voxel("a", "effect"), weighted / precision, 1e-5);  // single precision
  EXPECT_NEAR(read_voxel("a", "effect"), 0.9 * 2 + 0.1 * 4, 0.3);
}

TEST_F(HeterogeneousRuns, ParticipantWithInestimableContrastIsExcludedOnlyFromThatTest) {
  for (int subject = 1; subject <= 4; ++subject)
    write_run(subject, 1, 60, subject, 0.1, subject == 2 ? 0 : 1);
  EXPECT_THAT(
      run_command(make_config() + "rois: {r: {mask: mask.nii}}", "group"),
      contains_substrings({"d.x (mean) leaves out participants (no run can estimate the effect): sub-2"}));
  const auto compute_mean = [&](const std::string& contrast) {
    const std::string name = "contrast-" + contrast + "_test-mean_stat-effect_statmap.nii.gz";
    return io::read_volume(*this / "out/designs/d/group" / name).values[0];
  };
  EXPECT_NEAR(
      compute_mean("x"),
      (read_voxel("x", "effect", 1) + read_voxel("x", "effect", 3) + read_voxel("x", "effect", 4)) / 3, 1e-6);
  EXPECT_NEAR(compute_mean("a"), 2.5, 0.1);  // four standard errors
}

TEST_F(HeterogeneousRuns, UnorientedImagesHaveNoCoordinatesAndRejectRois) {
  grid.space_code = 0;
  for (int subject = 1; subject <= 4; ++subject) write_run(subject, 1, 60, 3, 0.01);
  EXPECT_THAT(expect_input_error(make_config() + "rois: {r: {sphere: [0, 0, 0], radius: 3}}", "run"),
              contains_substrings({"neither a qform nor an sform"}));
  run_command(make_config(), "group");
  const std::vector<std::string> x =
      read_result("designs/d/group/contrast-a_test-mean_clusters.tsv").get_cells("x_mm");
  EXPECT_THAT(x, testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each("n/a")));
}

}  // namespace
}  // namespace deltabold::test
