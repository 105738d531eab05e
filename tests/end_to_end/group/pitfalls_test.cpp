// Ways in which group and ROI analyses go wrong without a word.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/stats/classical.hpp"
#include "tests/end_to_end/group/map_study.hpp"

namespace deltabold::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::Not;

const io::Grid& grid = MapStudy::grid;

/// Maps without noise, so that every expected value can be worked out by hand.
void write_exact(const MapStudy& study, int subjects, const MapStudy::Signal& signal,
                 const std::string& name = "a") {
  for (int subject = 1; subject <= subjects; ++subject) {
    std::vector<float> values(grid.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(signal(subject, grid.get_centre(i)));
    io::write_image(study / fmt::format("sub-{:02}_{}.nii", subject, name), grid, values);
  }
}

TEST(RoiOnAnotherGrid, PreservesLabelsAndKeepsRowOfEmptyRegion) {
  const MapStudy study;
  write_exact(study, 3, [](int subject, const io::Point& mm) { return 100 * subject + mm[0]; });
  // 1 mm slabs from x = 10 down to -10. Labels 1 and 3 meet, and label 2 falls between the data's voxels.
  const std::vector<float> slabs{1, 1, 1, 1, 1, 1, 3, 3, 3, 3, 3, 3, 0, 0, 2, 2, 0, 7, 7, 7, 7};
  io::write_image(study / "atlas.nii", {{21, 1, 1}, {{{-1, 0, 0, 10}, {0, 1, 0, 0}, {0, 0, 1, 0}}}}, slabs);
  study.write_file("atlas.tsv", "index\tname\n7\tfar\n3\tmiddle\n2\tthin\n1\tnear\n");
  const std::string log = run_expecting_success(study.make_command("rois: {atlas: {labels: atlas.nii}}")).log;

  const io::Table values =
      filter_rows(study.read_result_table("rois/values.tsv"), "participant_id", "sub-02");
  EXPECT_THAT(values.get_cells("roi"), ElementsAre("atlas.near", "atlas.thin", "atlas.middle", "atlas.far"));
  EXPECT_THAT(values.get_numbers("n_voxels"), ElementsAre(2, 0, 2, 1));
  EXPECT_THAT(values.get_numbers("value"),
              ElementsAre(207.5, IsNan(), 201.5, 191));  // x = 6, 9; none; 0, 3; -9
  EXPECT_THAT(log, HasSubstr("\"atlas.thin\" is n/a"));
}

TEST(RoiInAnotherSpace, IsRejectedUnlessBothAreTemplates) {
  const MapStudy study;
  io::write_image(study / "space-MNI152NLin6Asym_mask.nii", grid, std::vector<float>(grid.size(), 1));
  const auto make_command = [&](const std::string& space, int subjects, const std::string& roi) {
    write_exact(
        study, subjects, [](int subject, const io::Point&) { return subject; }, "space-" + space + "_con");
    const std::string config = fmt::format(
        "output: out\ndesigns: {{d: {{maps: {{a: 'sub-{{subject}}_space-{}_con.nii'}}}}}}\nrois: {{r: "
        "{{{}}}}}",
        space, roi);
    return std::vector<std::string>{"run", study.write_file("study.yaml", config)};
  };
  const std::string mask = "mask: space-MNI152NLin6Asym_mask.nii";
  EXPECT_THAT(run_expecting_error(make_command("T1w", 1, mask)),
              AllOf(HasSubstr("T1w"), HasSubstr("MNI152NLin6Asym")));
  EXPECT_THAT(run_expecting_error(make_command("T1w", 1, "sphere: [0, 0, 0], radius: 3")),
              HasSubstr("a template's"));
  run_expecting_success(make_command("T1w", 1, "sphere: [0, 0, 0], radius: 3, space: T1w"));
  EXPECT_THAT(study.read_result_table("rois/values.tsv").get_numbers("value"), ElementsAre(1));
  EXPECT_THAT(run_expecting_error(make_command("T1w", 3, "sphere: [0, 0, 0], radius: 3, space: T1w")),
              HasSubstr("a native space"));
  EXPECT_THAT(run_expecting_success(make_command("MNI152NLin2009cAsym", 3, mask)).log,
              HasSubstr("in the space MNI152NLin6Asym, but the data are in MNI152NLin2009cAsym"));
}

TEST(Dropout, IsMissingAndNeverZero) {
  const MapStudy study;
  write_exact(study, 10, [](int subject, const io::Point& mm) {
    if (subject == 10 && mm[0] == 15) return not_available;
    return subject == 1 && mm[0] >= 15 ? 0.0 : subject;
  });
  const std::string log =
      run_expecting_success(study.make_command("rois: {ball: {sphere: [12, 0, 0], radius: 3}}")).log;
  const std::string stem = "designs/d/group/contrast-a_test-mean_";
  const std::size_t voxel = grid.get_index({14, 5, 5});  // x = 15, where 2 to 9 remain: mean 5.5, variance 6
  EXPECT_FLOAT_EQ(study.read_map(stem + "stat-effect_statmap.nii.gz")[voxel], 5.5);
  EXPECT_FLOAT_EQ(study.read_map(stem + "stat-t_statmap.nii.gz")[voxel], 5.5 / std::sqrt(6.0 / 8));
  EXPECT_NEAR(study.read_map(stem + "stat-z_statmap.nii.gz")[voxel], 3.550216,
              1e-5);  // SciPy, at 7 degrees of freedom
  EXPECT_EQ(study.read_map(stem + "coverage.nii.gz")[voxel], 8);
  EXPECT_THAT(log, HasSubstr("missing in sub-01 (605), sub-10 (121)"));

  const io::Table first = filter_rows(study.read_result_table("rois/values.tsv"), "participant_id", "sub-01");
  EXPECT_EQ(first.get_numbers("value")[0], 1);
  EXPECT_EQ(first.get_numbers("coverage")[0], 6.0 / 7);
}

TEST(Dropout, ReportsLossOfSmallRegion) {
  const MapStudy study;
  write_exact(study, 4, [](int subject, const io::Point& mm) {
    return subject == 3 && mm == io::Point{} ? 0 : subject;
  });
  std::vector<std::string> command = study.make_command("");
  command.emplace_back("--quiet");
  EXPECT_THAT(run_expecting_success(command).log,
              HasSubstr("left out at a coverage of 0.8; they are missing in sub-03 (1)"));
  EXPECT_THAT(
      study.read_result_table("designs/d/group/contrast-a_test-mean_coverage.tsv").get_numbers("lost"),
      ElementsAre(0, 0, 1, 0));
}

TEST(Covariates, AreJoinedByIdAndCentred) {
  const MapStudy study;
  const std::vector<double> brain{3, 4, 8, 9, 11};
  write_exact(study, 6,
              [&](int subject, const io::Point&) { return subject == 6 ? 99 : brain[subject - 1]; });
  study.write_file("participants.tsv",
                   "participant_id\tage\n4\t24\nsub-09\t70\nsub-01\t21\n05\t25\n6\t26\nsub-3\t23\n02\t22\n");
  const std::string log = run_expecting_success({"group", study.write_file("study.yaml", R"(
output: out
dataset: {participants: participants.tsv, exclude: {sub-06: moved}}
designs: {d: {maps: {a: 'sub-{subject}_a.nii'}}}
group: {tests: {slope: {effect: a, covariate: age, variance: equal}, adjusted: {effect: a, adjust: [age]}}}
rois: {ball: {sphere: [0, 0, 0], radius: 3}}
correlations: {age: {effect: a, with: age}})")})
                              .log;

  // About their means, the sums of products are 10 for age, 46 for the brain and 21 for both.
  EXPECT_NEAR(study.read_result_table("rois/correlations.tsv").get_numbers("r")[0], 21 / std::sqrt(460),
              1e-12);
  EXPECT_FLOAT_EQ(study.read_map("designs/d/group/contrast-a_test-slope_stat-effect_statmap.nii.gz")[0], 2.1);
  EXPECT_FLOAT_EQ(study.read_map("designs/d/group/contrast-a_test-adjusted_stat-effect_statmap.nii.gz")[0],
                  7);
  EXPECT_THAT(log, HasSubstr("are in no test: sub-09\n"));
}

TEST(CircularRois, LeaveOneOutValuesUseClusterOfOtherParticipants) {
  const MapStudy study;
  // Everyone has about 5 at x = 0. At x = 3, p is 0.013 with all six, 0.035 without a 3, and 0.008 without a
  // 0.
  const std::vector<double> edge{3, 3, 3, 3, -0.01, 0.01};
  write_exact(study, 6, [&](int subject, const io::Point& mm) {
    if (mm[1] != 0 || mm[2] != 0 || mm[0] < 0 || mm[0] > 3) return subject % 2 == 0 ? 1.0 : -1.0;
    return mm[0] == 0 ? 5 + subject / 8.0 : edge[subject - 1];
  });
  run_expecting_success(
      study.make_command("group: {threshold: {height: 0.02}}\nrois: {r: {cluster: a, near: [0, 0, 0]}}"));
  const io::Table values = study.read_result_table("rois/values.tsv");
  EXPECT_THAT(values.get_numbers("n_voxels"), Each(2));
  EXPECT_THAT(values.get_numbers("n_voxels_left_out"), ElementsAre(1, 1, 1, 1, 2, 2));
  const std::vector<double> expected{5.125, 5.25, 5.375, 5.5, (5.625 - 0.01) / 2, (5.75 + 0.01) / 2};
  EXPECT_THAT(values.get_numbers("value_left_out"), testing::Pointwise(DoubleNear(1e-7), expected));
  const io::Table test = study.read_result_table("rois/tests.tsv");
  EXPECT_NEAR(test.get_numbers("estimate")[0], stats::summarise_values(expected).mean,
              1e-6);  // single precision
  EXPECT_EQ(test.get_numbers("left_out")[0], 1);
}

TEST(CircularRois, AreFlaggedOnlyForSelectionVariable) {
  const MapStudy study;
  study.write_maps("a", 16, [](int subject, const io::Point& mm) {
    return 3 * evaluate_blob(mm, -15) + 4 * (subject % 2) * evaluate_blob(mm, 15);
  });
  study.write_participants("patient\tage", 16,
                           [](int subject) { return fmt::format("{}\t{}", subject % 2, subject); });
  const std::string log = run_expecting_success(study.make_command(R"(
group: {permutations: 100, tests: {groups: {effect: a, between: {patient: [1, 0]}}}}
rois: {by_mean: {cluster: a, near: [-15, 0, 0]}, by_groups: {cluster: groups, near: [15, 0, 0]}}
correlations: {same: {effect: a, with: patient}, other: {effect: a, with: age}})"))
                              .log;
  EXPECT_THAT(study.read_result_table("rois/correlations.tsv").get_numbers("circular"),
              ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(
      filter_rows(study.read_result_table("rois/tests.tsv"), "test", "groups").get_numbers("circular"),
      ElementsAre(0, 1));
  EXPECT_THAT(log, AllOf(HasSubstr("\"by_groups\" is circular"), Not(HasSubstr("\"by_mean\" is circular"))));
  const io::Table age = filter_rows(study.read_result_table("rois/correlations.tsv"), "name", "other");
  EXPECT_DOUBLE_EQ(age.get_numbers("p_corrected")[0], std::min(1.0, 3 * age.get_numbers("p")[0]));
}

TEST(CircularRois, AreFlaggedThroughExpressionsAndSubsets) {
  const MapStudy study;
  study.write_maps("a", 16, [](int subject, const io::Point& mm) {
    return 4 * (subject > 8 ? 1 : 0) * evaluate_blob(mm, -15) + 4 * (subject % 2) * evaluate_blob(mm, 15);
  });
  study.write_participants("patient\tage", 16,
                           [](int subject) { return fmt::format("{}\t{}", subject % 2, subject); });
  run_expecting_success(study.make_command(R"(
group:
  permutations: 100
  tests:
    split: {effect: a, between: age > median(age)}
    old: {effect: a, where: age > 8}
    patients: {effect: a, where: patient == 1}
    groups: {effect: a, between: {patient: [1, 0]}}
rois: {by_split: {cluster: split, near: [-15, 0, 0]}, by_patients: {cluster: patients, near: [15, 0, 0]}}
correlations: {age: {effect: a, with: age}, patient: {effect: a, with: patient}})"));
  EXPECT_THAT(study.read_result_table("rois/correlations.tsv").get_numbers("circular"),
              ElementsAre(1, 0, 0, 1));
  const auto read_test = [&](const std::string& name) {
    return filter_rows(study.read_result_table("rois/tests.tsv"), "test", name);
  };
  EXPECT_THAT(read_test("groups").get_numbers("circular"), ElementsAre(0, 1));
  EXPECT_THAT(read_test("old").get_numbers("circular"), ElementsAre(1, 0));
  // True minus false: the older half has the planted 4.
  EXPECT_NEAR(read_test("split").get_numbers("estimate")[0], 4, 1);
  EXPECT_THAT(read_file(study / "out/designs/d/group/contrast-a_test-split_statmap.json"),
              HasSubstr("true (8) minus false (8)"));
}

}  // namespace
}  // namespace deltabold::test
