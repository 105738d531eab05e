#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

/// Each run has one rewarded choice, so with a learning rate of 0.5 its value tells how many came before.
class RunOrder : public testing::Test, protected Workspace {
 protected:
  void write_run(const std::string& directory, const std::string& entities) const {
    write_table("bids/sub-01/" + directory + "/sub-01_" + entities + "_events.tsv",
                "onset duration choice reward\n4 0 1 1\n20 0 2 0\n");
  }
  static std::string make_config(const std::string& dataset = "") {
    return "dataset: {bids: bids, tr: 2, scans: 20, start_time: 1, " + dataset +
           "}\nmodels: {q: {type: q_learning, parameters: {alpha: 0.5, beta: 1}}}\n";
  }
  double read_first_value(const std::string& entities) const {
    return read_result("latents/sub-01/sub-01_" + entities + "_desc-latents_events.tsv")
        .get_numbers("q.q_chosen")
        .at(0);
  }
};

TEST_F(RunOrder, ScansTableOrdersRunsWithTheSameNumber) {
  std::string scans = "filename acq_time\nanat/sub-01_T1w.nii.gz 2020-01-01T09:00:00\n";
  const std::vector<std::string> runs{"task-a_dir-PA_run-1", "task-a_dir-AP_run-1", "task-a_dir-PA_run-2",
                                      "task-a_dir-AP_run-2"};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    write_run("func", runs[i]);
    scans += "func/sub-01_" + runs[i] + "_bold.nii.gz 2020-01-01T10:" + std::to_string(i) + "0:00\n";
  }
  EXPECT_THAT(expect_input_error(make_config("order: [dir-PA, dir-AP]")),
              contains_substrings({"came first", "run numbers"}));
  write_table("bids/sub-01/sub-01_scans.tsv", scans);
  run_command(make_config());
  for (std::size_t i = 0; i < runs.size(); ++i) EXPECT_EQ(read_first_value(runs[i]), 1 - 1.0 / (1 << i));
}

TEST_F(RunOrder, EachRemedyResolvesRunNumberConflict) {
  write_run("func", "task-a_run-1");
  write_run("func", "task-a_run-2");
  write_table("bids/sub-01/sub-01_scans.tsv",
              "filename acq_time\nfunc/sub-01_task-a_run-1_bold.nii 2020-01-01T11:00:00\n"
              "func/sub-01_task-a_run-2_bold.nii 2020-01-01T10:00:00\n");
  EXPECT_THAT(
      expect_input_error(make_config()),
      contains_substrings({"sub-01_scans.tsv:2", "order: [sub-01_run-2, sub-01_run-1]", "acq_time: ignore"}));
  EXPECT_THAT(run_command(make_config("order: [sub-01_run-2, sub-01_run-1]")),
              testing::Not(contains_substrings({"run before"})));
  EXPECT_EQ(read_first_value("task-a_run-1"), 0.5);
  run_command(make_config("acq_time: ignore"));
  EXPECT_EQ(read_first_value("task-a_run-1"), 0);
  EXPECT_THAT(expect_input_error(make_config("order: [run-3]")),
              contains_substrings({"\"run-3\" is no session or run"}));
}

TEST_F(RunOrder, SessionsTableOrdersCounterbalancedSessions) {
  write_run("ses-drug/func", "ses-drug_task-a");
  write_run("ses-placebo/func", "ses-placebo_task-a");
  write_table("bids/sub-01/sub-01_sessions.tsv",
              "session_id acq_time\nses-drug 2020-03-01T10:00:00\nses-placebo 2020-02-01T15:00:00\n");
  run_command(make_config("sessions: pooled"));
  EXPECT_EQ(read_first_value("ses-drug_task-a"), 0.5);
}

TEST_F(RunOrder, TrainingSessionUnderBehCountsForLearningAndGetsNoDesign) {
  write_run("ses-1/beh", "ses-1_task-a");
  write_run("ses-2/func", "ses-2_task-a");
  run_command(make_config("sessions: pooled") + "designs: {d: {events: {e: {}}}}");
  EXPECT_EQ(read_first_value("ses-2_task-a"), 0.5);
  EXPECT_FALSE(std::filesystem::exists(*this / "out/designs/d/sub-01/sub-01_ses-1_task-a_design.tsv"));
}

}  // namespace
}  // namespace deltabold::test
