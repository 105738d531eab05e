#include <fmt/core.h>

#include <regex>

#include "tests/support/real_config.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using testing::Not;

/// The draft as its comments tell a user to change it: with the model, its error and the exports.
/// The workspace names the output.
std::string apply_suggestions(const std::string& draft) {
  const std::regex suggestion("# (models:|  q:|pe:|standardise:|export:)");
  return std::regex_replace(std::regex_replace(draft, suggestion, "$1"),
                            std::regex(" +reward: .*GUESS: the outcome\n|output: results"), "");
}

/// One run in which a press pays after cue 1 and costs after cue 2.
std::string make_draft(const Workspace& workspace, const std::string& task) {
  std::string events = "onset duration cue key_pressed outcome fixOnset fbOnset\n";
  for (int trial = 0; trial < 40; ++trial) {
    const int onset = 5 + 10 * trial, cue = 1 + trial % 2, pressed = trial == 3 || trial == 8 ? 0 : 1;
    for (const int cell : {onset, 1, cue, pressed, pressed * (3 - 2 * cue), onset + 1})
      events += std::to_string(cell) + " ";
    events += std::to_string(onset + 3 + trial % 3) + "\n";
  }
  workspace.write_table("bids/sub-01/func/sub-01_task-" + task + "_events.tsv", events);
  workspace.write_file("bids/task-" + task + "_bold.json", R"({"RepetitionTime": 2})");
  return run_expecting_success({"init", workspace / "bids"}).out;
}

TEST(Init, TreatsNoGoAsResponse) {
  const Workspace workspace;
  const std::string draft = make_draft(workspace, "gonogo");
  EXPECT_THAT(draft, contains_substrings({"go: key_pressed", "cue: cue", "gonogo_m4"}));
  EXPECT_THAT(workspace.run_command(apply_suggestions(draft)), contains_substrings({"40 trials, 0 missed"}));
  EXPECT_THAT(workspace.read_result("designs/main/sub-01/sub-01_task-gonogo_design.tsv").get_names(),
              testing::ElementsAre("trial", "fb", "pe", "constant"));
}

TEST(Init, ProposesQLearningForTheSameColumnsInAnotherTask) {
  const Workspace workspace;
  const std::string draft = make_draft(workspace, "bandit");
  EXPECT_THAT(draft, contains_substrings({"choice: key_pressed", "q_learning"}));
  EXPECT_THAT(draft, Not(contains_substrings({"gonogo_m"})));
}

TEST(Init, ExplainsWhyTextRewardGetsNoModel) {
  const Workspace workspace;
  workspace.write_table("bids/sub-01/func/sub-01_task-a_events.tsv",
                        "onset duration choice outcome\n5 1 1 win\n15 1 2 loss\n");
  EXPECT_THAT(run_expecting_success({"init", workspace / "bids"}).out,
              contains_substrings({"outcome is the reward", "values loss, win"}));
}

/// Each test's draft must pass `check`.
class InitDraft : public testing::Test, protected Workspace {
 protected:
  void SetUp() override { write_file("bids/task-a_bold.json", R"({"RepetitionTime": 2, "StartTime": 1})"); }
  static std::string get_stem(int subject) { return fmt::format("sub-{0}/func/sub-{0}_task-a", subject); }
  /// A trial every 12 s; `format_cells` gives the cells after the onset.
  void write_events(
      int subject, const std::string& columns = "duration",
      const std::function<std::string(double)>& format_cells = [](double) { return "1"; },
      int trial_count = 12) const {
    std::string text = "onset " + columns + "\n";
    for (int trial = 0; trial < trial_count; ++trial) {
      const double onset = 4 + 12 * trial + 0.01 * subject;
      text += fmt::format("{} {}\n", onset, format_cells(onset));
    }
    write_table("bids/" + get_stem(subject) + "_events.tsv", text);
  }
  void write_image(int subject, const std::string& entities, std::size_t scan_count = 80) const {
    write_bold("bids/derivatives/fmriprep/" + get_stem(subject) + "_" + entities + "_bold.nii", scan_count);
  }
  std::string make_checked_draft() {
    std::string draft = run_expecting_success({"init", *this / "bids"}).out;
    const ProcessResult outcome = run_program({"check", write_file("draft.yaml", draft)});
    EXPECT_EQ(outcome.status, 0) << draft << outcome.log;
    check_log = outcome.log;
    return draft;
  }

  std::string check_log;
};

TEST_F(InitDraft, OmitsTrialTypeOfMissedTrialsAndRest) {
  write_events(1, "duration trial_type choice", [](double onset) {
    return onset < 10 ? "1 timeout n/a" : onset < 20 ? "1 fixation 1" : onset < 80 ? "1 low 1" : "1 high 2";
  });
  EXPECT_THAT(make_checked_draft(),
              contains_substrings({"GUESS: timeout is left out", "baseline: fixation", "low:", "high:"}));
}

TEST_F(InitDraft, ScanCountCoversLongestRun) {
  for (int subject = 1; subject <= 5; ++subject)
    write_events(
        subject, "duration", [](double) { return "1"; }, subject == 4 ? 20 : 12);
  // The last event ends at 233.04 s, and 20 s follow.
  EXPECT_THAT(make_checked_draft(), contains_substrings({"scans: 127 "}));
  EXPECT_THAT(check_log, Not(contains_substrings({"outside"})));
}

TEST_F(InitDraft, RecognisesEndTimesAndMillisecondsAsDurations) {
  write_events(1, "duration", [](double onset) { return std::to_string(onset + 3); });
  EXPECT_THAT(make_checked_draft(), contains_substrings({"duration: duration - onset", "GUESS: end times"}));
  write_events(1, "duration", [](double) { return "1500"; });
  EXPECT_THAT(make_checked_draft(), contains_substrings({"duration: duration / 1000"}));
}

TEST_F(InitDraft, SelectsSpaceAndResolutionThatExistTogether) {
  write_events(1);
  for (const char* entities : {"space-MNI152NLin2009cAsym_res-2_", "space-MNI152NLin2009cAsym_res-1_",
                               "space-MNI152NLin6Asym_res-3_", "space-T1w_", ""})
    write_image(1, std::string(entities) + "desc-preproc");
  EXPECT_THAT(make_checked_draft(),
              contains_substrings({"space: MNI152NLin2009cAsym", "entities: {res: 2}", "smoothing: 6"}));
}

TEST_F(InitDraft, DoesNotSmoothSmoothedImages) {
  write_events(1);
  write_image(1, "space-MNI152NLin6Asym_desc-smoothAROMAnonaggr");
  EXPECT_THAT(make_checked_draft(), contains_substrings({"desc: smoothAROMAnonaggr", "smoothing: 0"}));
}

TEST_F(InitDraft, ExcludesParticipantsWithAbortedScanOrNoImage) {
  for (int subject = 1; subject <= 5; ++subject) {
    write_events(subject);
    if (subject != 5) write_image(subject, "space-MNI_desc-preproc", subject == 2 ? 20 : 80);
  }
  EXPECT_THAT(make_checked_draft(), contains_substrings({"exclude:", "sub-2:", "sub-5:"}));
  EXPECT_THAT(check_log, contains_substrings({"3 participants"}));
}

TEST_F(InitDraft, ExcludesNoRunForItsSliceTimes) {
  write_file("bids/task-a_bold.json", R"({"RepetitionTime": 2})");
  for (int subject = 1; subject <= 12; ++subject) write_events(subject);
  write_file("bids/" + get_stem(3) + "_bold.json", R"({"SliceTiming": [0, 2280, 4490]})");
  EXPECT_THAT(make_checked_draft(), testing::AllOf(contains_substrings({"start_time: 1 "}),
                                                   Not(contains_substrings({"exclude:"}))));
}

TEST_F(InitDraft, UsesConfoundsOfImagesThatAreNotDownloaded) {
  write_events(1);
  std::string table = "trans_x trans_y trans_z rot_x rot_y rot_z\n";
  for (int scan = 0; scan < 80; ++scan) table += fmt::format("0.{} 0 0 0 0 0\n", scan % 7);
  const std::string stem = "bids/derivatives/fmriprep/" + get_stem(1);
  write_table(stem + "_desc-confounds_timeseries.tsv", table);
  std::filesystem::create_symlink("absent", *this / (stem + "_space-MNI_desc-preproc_bold.nii.gz"));
  EXPECT_THAT(make_checked_draft(),
              testing::AllOf(contains_substrings({"# preprocessed:", "sub-{subject}_task-a_desc-confounds"}),
                             Not(contains_substrings({"scans:"}))));
}

TEST_F(InitDraft, ListsUnresolvedErrors) {
  write_events(1);
  std::filesystem::remove(*this / "bids/task-a_bold.json");
  const ProcessResult outcome = run_expecting_success({"init", *this / "bids"});
  EXPECT_THAT(outcome.out, contains_substrings({"# NEEDED:", "dataset.tr"}));
  EXPECT_THAT(outcome.log, contains_substrings({"does not pass"}));
}

TEST(RealGoNoGo, DraftSuggestionsProduceSpmExports) {
  SKIP_WITHOUT(get_real_data_path("bids/ds004647"));
  const Workspace workspace;
  const std::string log = workspace.run_command(
      apply_suggestions(run_expecting_success({"init", get_real_data_path("bids/ds004647")}).out));
  EXPECT_THAT(log, contains_substrings({"gonogo_m4", "600 trials, 0 missed"}));
  EXPECT_THAT(log, Not(contains_substrings({"collinear"})));
  EXPECT_TRUE(std::filesystem::exists(
      workspace / "out/designs/main/export/spm/sub-0025/sub-0025_ses-1_task-gng_run-2_conditions.mat"));
}

TEST(RealGoNoGo, PredictionErrorsFollowDeltaRuleAcrossRuns) {
  SKIP_WITHOUT(get_real_data_path("bids/ds004647"));
  const Workspace workspace;
  run_expecting_success(
      {"regressors", copy_real_config("ds004647", workspace), "--output", workspace / "out"});
  const io::Table fitted = workspace.read_result("models/m4/parameters.tsv");
  ASSERT_EQ(fitted.get_cells("participant_id").at(0), "sub-0004");
  std::map<std::pair<double, double>, double> values;
  for (const std::string run : {"1", "2"}) {
    const io::Table trials = workspace.read_result("latents/sub-0004/sub-0004_ses-1_task-gng_run-" + run +
                                                   "_desc-latents_events.tsv");
    std::vector<double> expected;
    for (std::size_t row = 0; row < trials.get_row_count(); ++row) {
      const double outcome = trials.get_numbers("outcome")[row];
      double& value = values[{trials.get_numbers("cue")[row], trials.get_numbers("key_pressed")[row]}];
      expected.push_back(outcome * fitted.get_numbers(outcome > 0 ? "rho_reward" : "rho_punishment")[0] -
                         value);
      value += fitted.get_numbers("alpha")[0] * expected.back();
    }
    // The same arithmetic in another order.
    EXPECT_THAT(trials.get_numbers("m4.pe_q"), is_close_to(expected, 1e-9));
  }
}

}  // namespace
}  // namespace deltabold::test
