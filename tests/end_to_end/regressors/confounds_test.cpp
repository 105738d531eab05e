#include "deltabold/core/text.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using testing::ElementsAre;

/// One run of four scans.
class Confounds : public testing::Test, protected Workspace {
 protected:
  void SetUp() override { write_table("events.tsv", "onset duration\n0 0\n"); }
  static std::string make_config(const std::string& first_level, const std::string& file = "c.tsv") {
    return "dataset: {events: events.tsv, confounds: " + file +
           ", tr: 2, scans: 4, start_time: 1}\ndesigns: {d: {events: {e: {}}}}\nfirst_level: {" +
           first_level + "}";
  }
  const std::string motion = "1 0 0 0.004 0 0\n1 0 0 0 0 0\n2 0 0 0 0 0\n4 0 0 0 0 0\n";
};

TEST_F(Confounds, MotionIsTheSameFromEveryPackage) {
  write_table("new.tsv", "trans_x trans_y trans_z rot_x rot_y rot_z\n" + motion);
  write_table("old.tsv", "X Y Z RotX RotY RotZ\n" + motion);
  write_file("rp_run.txt", motion);
  write_file("mc.par",
             "0.004  0  0  1  0  0  \n0  0  0  1  0  0  \n0  0  0  2  0  0  \n0  0  0  4  0  0  \n");
  write_file("from_spm.txt", motion);
  write_file("from_fsl.txt", read_file(*this / "mc.par"));
  for (const char* file : {"new.tsv", "old.tsv", "rp_run.txt", "mc.par", "from_spm.txt", "from_fsl.txt"}) {
    run_command(make_config("", file));
    EXPECT_THAT(read_design().get_names(),
                ElementsAre("e", "trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z", "constant"));
    EXPECT_THAT(read_design().get_numbers("trans_x"), is_close_to({-1, -1, 0, 2})) << file;
    EXPECT_THAT(read_design().get_numbers("rot_x"), is_close_to({0.003, -0.001, -0.001, -0.001})) << file;
  }
}

TEST_F(Confounds, Motion24AndDisplacementDeriveFromSixParameters) {
  write_file("rp.txt", motion);
  run_command(make_config("confounds: [motion24], censor: 1.5", "rp.txt"));
  EXPECT_EQ(read_design().get_names().size(), 1 + 24 + 1 + 1);
  EXPECT_THAT(read_design().get_numbers("trans_x_derivative1_power2"),
              is_close_to({-1.25, -1.25, -0.25, 2.75}));
  EXPECT_THAT(read_design().get_numbers("censored_4"), is_close_to({0, 0, 0, 1}));
}

TEST_F(Confounds, ImputesOnlyFirstRowOfDerivative) {
  write_table("c.tsv", "dvars x_derivative1 csf white_matter\nn/a n/a n/a 1\n2 4 1 n/a\n3 4 1 1\n7 4 1 1\n");
  EXPECT_THAT(run_command(make_config("confounds: [dvars, x_derivative1]")),
              contains_substrings({"with 0 in x_derivative1", "with the column's mean in dvars"}));
  EXPECT_THAT(read_design().get_numbers("dvars"), is_close_to({0, -2, -1, 3}));
  EXPECT_THAT(read_design().get_numbers("x_derivative1"), is_close_to({-3, 1, 1, 1}));
  EXPECT_THAT(expect_input_error(make_config("confounds: [csf]")), contains_substrings({"c.tsv:2", "csf"}));
  EXPECT_THAT(expect_input_error(make_config("confounds: [white_matter]")),
              contains_substrings({"c.tsv:3", "white_matter"}));
}

TEST_F(Confounds, RejectsRowCountMismatch) {
  write_file("rp.txt", motion + motion);
  EXPECT_THAT(expect_input_error(make_config("", "rp.txt")),
              contains_substrings({"rp.txt", "8 rows", "4 scans"}));
}

TEST_F(Confounds, UsesSingleDriftModel) {
  write_table("c.tsv", "cosine00 a_comp_cor_00\n1 1\n0.4 2\n-0.4 5\n-1 3\n");
  EXPECT_THAT(expect_input_error(make_config("confounds: [cosines], high_pass: 128")),
              contains_substrings({"two models of drift"}));
  run_command(make_config("confounds: [cosines]"));
  EXPECT_THAT(read_file(*this / "out/designs/d/sub-01/sub-01_design.json"),
              contains_substrings({"\"HighPassSeconds\": 0"}));
  EXPECT_THAT(run_command(make_config("confounds: [acompcor_1], high_pass: 200")),
              contains_substrings({"CompCor", "128"}));
}

TEST_F(Confounds, CompCorIsSelectedByItsMask) {
  write_table("c.tsv", "a_comp_cor_00 a_comp_cor_01 a_comp_cor_02\n1 2 3\n2 3 1\n3 1 2\n5 5 5\n");
  write_file(
      "c.json",
      R"({"a_comp_cor_00": {"Mask": "CSF"}, "a_comp_cor_01": {"Mask": "combined"}, "a_comp_cor_02": {"Mask": "WM"}})");
  EXPECT_THAT(run_command(make_config("confounds: [acompcor]")),
              contains_substrings({"1 aCompCor", "fewer"}));
  EXPECT_THAT(read_design().get_names(), ElementsAre("e", "a_comp_cor_01", "constant"));
}

TEST_F(Confounds, PatternMustMatchUnlessItIsForOutliers) {
  write_table("c.tsv", "csf csf_power2\n1 1\n2 4\n3 9\n4 16\n");
  run_command(make_config("confounds: ['csf*', 'motion_outlier*']"));
  EXPECT_THAT(read_design().get_names(), ElementsAre("e", "csf", "csf_power2", "constant"));
  EXPECT_THAT(expect_input_error(make_config("confounds: ['aroma*']")),
              contains_substrings({"c.tsv", "no confound matches"}));
}

TEST_F(Confounds, CompCorNamesAreCaseInsensitive) {
  write_table("c.tsv", "A_COMP_COR_00 A_COMP_COR_01\n1 2\n2 3\n3 1\n5 6\n");
  write_file("c.json", R"({"a_comp_cor_00": {"Mask": "CSF"}, "a_comp_cor_01": {"Mask": "combined"}})");
  EXPECT_THAT(run_command(make_config("confounds: [acompcor_1], high_pass: 200")),
              contains_substrings({"filtered at 128 s"}));
  EXPECT_THAT(read_design().get_numbers("a_comp_cor_01"), is_close_to({-1, 0, -2, 3}));
}

TEST_F(Confounds, AfniMotionRequiresFileNameOrFormatKey) {
  // One degree of pitch is 0.87 mm at 50 mm, and one millimetre follows.
  const std::string afni = "0 0 0 0 0 0\n0 1 0 0 0 0\n0 1 0 0 1 0\n0 1 0 0 1 0\n";
  for (const char* file : {"dfile.1D", "motion.txt", "rp_run.txt"}) write_file(file, afni);
  EXPECT_THAT(expect_input_error(make_config("", "motion.txt")),
              contains_substrings({"units", "motion_format to afni"}));
  EXPECT_THAT(expect_input_error(make_config("", "rp_run.txt")),
              contains_substrings({"implausible", "motion_format to afni"}));
  for (const char* file :
       {"dfile.1D", "motion.txt, motion_format: afni", "rp_run.txt, motion_format: afni"}) {
    run_command(make_config("censor: 0.9", file));
    EXPECT_THAT(read_design().get_numbers("trans_x"), is_close_to({-0.5, -0.5, 0.5, 0.5})) << file;
    EXPECT_THAT(read_design().get_numbers("rot_x"), is_close_to({-0.01309, 0.004363, 0.004363, 0.004363}))
        << file;
    EXPECT_THAT(read_design().get_numbers("censored_3"), is_close_to({0, 0, 1, 0})) << file;
    EXPECT_FALSE(read_design().find_column("censored_2")) << file;
  }
}

TEST_F(Confounds, DegreesUnderHeaderGiveNoDisplacement) {
  write_table(
      "c.tsv",
      "trans_x trans_y trans_z rot_x rot_y rot_z\n0 0 0 0 0 0\n0.1 0 0 0.1 0 0\n0 0 0 0 0 0\n0 0 0 0 0 0\n");
  EXPECT_THAT(expect_input_error(make_config("censor: 0.5")),
              contains_substrings({"c.tsv", "implausible", "radians"}));
}

TEST_F(Confounds, NonSteadyStateVolumesAreCensoredRegardlessOfSelection) {
  for (const std::string name : {"non_steady_state_outlier00", "NonSteadyStateOutlier00"}) {
    write_table("c.tsv", "csf " + name + "\n9 1\n1 0\n2 0\n1 0\n");
    for (const char* selection : {"confounds: []", "confounds: [csf]", "confounds: [outliers]"}) {
      run_command(make_config(selection));
      EXPECT_THAT(read_design().get_numbers("non_steady_state_outlier00"), is_close_to({1, 0, 0, 0}))
          << selection;
      EXPECT_THAT(read_file(*this / "out/designs/d/sub-01/sub-01_design.json"),
                  contains_substrings({"\"CensoredScans\": 1"}));
    }
  }
  run_command(make_config("confounds: [], dummy_volumes: 1"));
  EXPECT_THAT(read_design().get_names(), ElementsAre("e", "constant"));
  run_command(make_config("confounds: []", "c.tsv, non_steady_state: keep"));
  EXPECT_THAT(read_design().get_names(), ElementsAre("e", "constant"));
}

TEST_F(Confounds, SeveralTablesAreJoinedAndAmbiguousColumnIsRejectedOnlyIfUsed) {
  write_file("rp.txt", motion);
  write_table("ica.tsv", "ICA_01 csf\n1 1\n2 2\n3 1\n6 2\n");
  write_table("c.tsv", "csf\n4\n3\n2\n1\n");
  const std::string files = "[rp.txt, ica.tsv, c.tsv]";
  run_command(make_config("confounds: [trans_x, 'ICA_*']", files));
  EXPECT_THAT(read_design().get_numbers("trans_x"), is_close_to({-1, -1, 0, 2}));
  EXPECT_THAT(read_design().get_numbers("ICA_01"), is_close_to({-2, -1, 0, 3}));
  EXPECT_THAT(expect_input_error(make_config("confounds: [csf]", files)),
              contains_substrings({"ica.tsv", "c.tsv", "other values"}));
  write_table("c.tsv", "csf\n4\n3\n");
  EXPECT_THAT(expect_input_error(make_config("", files)), contains_substrings({"c.tsv", "2 rows"}));
}

}  // namespace
}  // namespace deltabold::test
