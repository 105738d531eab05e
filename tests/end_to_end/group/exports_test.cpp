#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/end_to_end/group/map_study.hpp"

// tests/bench/group_exports.py runs these scripts in SPM and FSL.
namespace deltabold::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

double get_zero_signal(int /*subject*/, const io::Point& /*mm*/) { return 0; }

TEST(GroupExports, DesignMatrixRowsFollowMapOrder) {
  const MapStudy study;
  study.write_maps("a", 6, get_zero_signal);
  study.write_participants("group\tage", 6, [](int subject) {
    return fmt::format("{}\t{}", subject % 2 == 1 ? "x" : "y", subject * subject);
  });
  run_expecting_success(study.make_command(
      "export: [spm, fsl]\ngroup: {permutations: 20, tests: {groups: {effect: a, between: group}}}"));
  const std::filesystem::path exports = study / "out/designs/d/export";
  const auto read_fsl = [&](const char* suffix) {
    return read_file(exports / "fsl/group" / (std::string("contrast-a_test-groups_") + suffix));
  };
  EXPECT_THAT(read_fsl("design.mat"), EndsWith("/Matrix\n1 1\n1 0\n1 1\n1 0\n1 1\n1 0\n"));
  EXPECT_THAT(read_fsl("design.con"), testing::ContainsRegex("/Matrix\n0 1\n-?0 -1\n"));
  // 7.17318 is the t with a tail of 0.001 at 4 degrees of freedom.
  EXPECT_THAT(read_fsl("randomise.sh"), AllOf(HasSubstr("rows=(1 2 3 4 5 6)"),
                                              HasSubstr("sub-01_a.nii'\n  '../../../../../../sub-02_a.nii'"),
                                              HasSubstr("-n 20 -x -c 7.17318")));
  EXPECT_THAT(
      read_file(exports / "spm/group/contrast_a_test_groups_batch.m"),
      AllOf(HasSubstr("matrix = [1 1; 1 0; 1 1; 1 0; 1 1; 1 0]"), HasSubstr("groups = [0 1 0 1 0 1]")));
  EXPECT_EQ(nlohmann::json::parse(read_file(
                study / "out/designs/d/group/contrast-a_test-groups_statmap.json"))["SpatialReference"],
            "orig");
}

TEST(GroupExports, SubtractSessionsInPairedTest) {
  const MapStudy study;
  for (const char* name : {"a_ses-1", "a_ses-2"}) study.write_maps(name, 3, get_zero_signal);
  run_expecting_success(study.make_command(
      "export: [fsl]\ngroup: {permutations: 0, tests: {change: {effect: a, within: session}}}"));
  const std::filesystem::path directory = study / "out/designs/d/export/fsl/group";
  EXPECT_THAT(read_file(directory / "contrast-a_test-change_randomise.sh"),
              HasSubstr("rows=(1 1 2 2 3 3)\nweights=(1 -1 1 -1 1 -1)"));
  EXPECT_THAT(read_file(directory / "contrast-a_test-mean_randomise.sh"),
              HasSubstr("weights=(0.5 0.5 0.5 0.5 0.5 0.5)"));
}

}  // namespace
}  // namespace deltabold::test
