#include <cmath>
#include <numeric>

#include "deltabold/core/missing.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

constexpr double na = not_available;

/// Events alone, of runs of 40 scans.
class Events : public testing::Test, protected Workspace {
 protected:
  void write_events(const std::string& text, int run = 1) {
    write_table("run-" + std::to_string(run) + ".tsv", text);
  }
  static std::string make_config(const std::string& events, const std::string& dataset = "") {
    return "dataset: {events: 'run-{run}.tsv', tr: 2, scans: 40, start_time: 1, " + dataset +
           "}\ndesigns:\n  d:\n    events: " + events + "\n";
  }
  std::vector<double> read_column(const std::string& name, int run = 1) const {
    return read_design("sub-01_run-" + std::to_string(run)).get_numbers(name);
  }
  static auto make_impulses(const std::vector<double>& onsets, const std::vector<double>& heights = {}) {
    return is_close_to(make_impulse_regressor(onsets, heights, 40));
  }
  std::vector<double> read_latent(const std::string& name, int run = 1) const {
    return read_result("latents/sub-01/sub-01_run-" + std::to_string(run) + "_desc-latents_events.tsv")
        .get_numbers(name);
  }
  /// Halves each error, from a value of 0.
  static std::string make_model(const std::string& extra_keys = "") {
    return "models: {q: {type: q_learning, parameters: {alpha: 0.5, beta: 1}, " + extra_keys + "}}\n";
  }
};

TEST_F(Events, RowPerTrialAndRowPerEventGiveOneDesign) {
  const auto expect_design = [&] {
    EXPECT_THAT(read_column("cue"), make_impulses({2, 20, 40}));
    EXPECT_THAT(read_column("outcome"), make_impulses({5, 24, 43}));
    EXPECT_THAT(read_column("pe"), make_impulses({5, 24, 43}, {0.5, -1, 0.5}));
  };
  write_events("onset duration shown choice reward\n2 0 5 1 1\n20 0 24 1 0\n40 0 43 2 1\n");
  run_command(make_config("{cue: {}, outcome: {onset: shown, modulators: {pe: q.pe_q}}}") + make_model());
  expect_design();
  write_events(
      "onset duration type choice reward\n2 0 cue 1 n/a\n5 0 fb n/a 1\n20 0 cue 1 n/a\n24 0 fb n/a 0\n40 0 "
      "cue 2 n/a\n43 0 fb n/a 1\n");
  run_command(
      make_config(
          R"({cue: {where: type == "cue"}, outcome: {where: type == "fb", modulators: {pe: q.pe_q}}})") +
      make_model() + "trials: {starts: type == \"cue\"}");
  expect_design();
}

TEST_F(Events, MissedTrialIsExcludedFromLearningAndCentringAndModelledSeparately) {
  write_events("onset duration choice reward rt\n2 0 1 1 0.5\n20 0 0 0 0\n40 0 1 0 0.7\n60 0 2 0 0.9\n");
  EXPECT_THAT(
      run_command(make_config("{e: {modulators: {rt: rt}}}") + make_model() + "trials: {missed: rt == 0}"),
      contains_substrings({"1 missed"}));
  EXPECT_THAT(read_latent("q.pe_q"), is_close_to({1, na, -0.5, 0}));
  EXPECT_THAT(read_column("e"), make_impulses({2, 40, 60}));
  EXPECT_THAT(read_column("rt"), make_impulses({2, 40, 60}, {-0.2, 0, 0.2}));
  EXPECT_THAT(read_column("missed"), make_impulses({20}));
}

TEST_F(Events, MissedTrialsUseSameClockAsEvents) {
  write_events("onset duration shown rt\n12 0 15 1\n30 0 n/a 0\n50 0 53 1\n");
  const std::string misses = "trials: {missed: rt == 0}";
  run_command(make_config("{e: {onset: shown}}") + misses);
  EXPECT_THAT(read_column("missed"), make_impulses({30}));
  for (const char* event : {"{e: {onset: shown - 10}}", "{e: {onset: shown - first(onset)}}"})
    EXPECT_THAT(expect_input_error(make_config(event) + misses), contains_substrings({"missed: {onset"}));
  // An event that this participant never has says nothing about the clock.
  EXPECT_THAT(expect_input_error(
                  make_config("{e: {onset: shown - 10}, slow: {onset: shown - 10, where: rt > 5}}") + misses),
              contains_substrings({"missed: {onset"}));
  run_command(make_config("{e: {onset: shown - 10}, missed: {onset: onset - 10}}") + misses);
  EXPECT_THAT(read_column("missed"), make_impulses({20}));
}

TEST_F(Events, PreviousReadsAnyRowOfPrecedingTrial) {
  write_events(
      "onset duration type x\n2 0 cue n/a\n5 0 fb 1\n20 0 cue n/a\n22 0 probe n/a\n24 0 fb 5\n40 0 cue "
      "n/a\n43 0 fb 7\n");
  const std::string last = "modulators: {m: 'if(trial == 1, 0, previous(x))'}";
  run_command(
      make_config("{cue: {where: type == 'cue', " + last + "}, fb: {where: type == 'fb', " + last + "}}") +
      "trials: {starts: type == 'cue'}");
  EXPECT_THAT(read_column("cue.m"), make_impulses({2, 20, 40}, {-2, -1, 3}));
  EXPECT_THAT(read_column("fb.m"), make_impulses({5, 24, 43}, {-2, -1, 3}));
}

TEST_F(Events, PooledSessionsAreLearnedInOrderThatConfigGives) {
  write_table("visit_pre.tsv", "choice reward\n1 1\n2 0\n");
  write_table("visit_post.tsv", "choice reward\n1 0\n2 0\n");
  const std::string study = make_model() + "dataset: {events: 'visit_{session}.tsv', sessions: pooled";
  EXPECT_THAT(expect_input_error(study + "}"), contains_substrings({"came first", "dataset.order"}));
  run_command(study + ", order: [ses-pre, ses-post]}");
  EXPECT_THAT(read_result("latents/sub-01/sub-01_ses-post_desc-latents_events.tsv").get_numbers("q.q_chosen"),
              is_close_to({0.5, 0}));
}

TEST_F(Events, RejectsMismatchedExternalTrialNumbersInSeparateSessions) {
  write_table("all.tsv", "session run onset duration\na 1 2 0\na 2 2 0\nb 1 2 0\n");
  write_table("fit.tsv", "subject session trial value\n1 a 1 3\n1 a 2 4\n1 b 1 5\n");
  const std::string study =
      "dataset: {events: all.tsv, sessions: separate}\ntrials: {tables: {fit: {file: fit.tsv, by: [subject, "
      "session, trial]}}}";
  EXPECT_THAT(expect_input_error(study), contains_substrings({"fit.tsv:3", "no trial with"}));
}

TEST_F(Events, UncentredConstantModulatorKeepsEventEstimable) {
  write_events("onset duration x\n2 0 3\n20 0 3\n");
  const std::string log = run_command(make_config("{e: {modulators: {m: x}, centre: false}}"));
  EXPECT_THAT(log, testing::AllOf(contains_substrings({"no run can estimate d.m"}),
                                  testing::Not(contains_substrings({"d.e "}))));
  EXPECT_THAT(read_column("m"), make_impulses({2, 20}, {3, 3}));
  EXPECT_NEAR(read_result("designs/d/sub-01/sub-01_diagnostics.tsv").get_numbers("vif")[0], 1, 1e-9);
}

TEST_F(Events, RejectsManyUndeclaredMissingResponses) {
  write_events("onset duration choice reward\n2 0 1 1\n20 0 n/a 0\n40 0 n/a 0\n60 0 2 0\n");
  EXPECT_THAT(expect_input_error(make_config("{e: {}}") + make_model()),
              contains_substrings({"run-1.tsv", "2 of 4", "trials.missed"}));
}

TEST_F(Events, ExternalSignalsAreJoinedByKey) {
  write_events("onset duration rt\n2 0 1\n20 0 0\n40 0 1\n");
  const std::string study =
      make_config("{e: {modulators: {v: fit.value}}}") +
      "trials: {missed: rt == 0, tables: {fit: {file: fit.tsv, by: [participant_id, run, trial]}}}";
  write_table("fit.tsv", "participant_id Run Trial VALUE\n1 1 3 7\n1 1 1 3\n");
  run_command(study);
  EXPECT_THAT(read_column("v"), make_impulses({2, 40}, {-2, 2}));
  write_table("fit.tsv", "participant_id run trial value\n1 1 1 3\n1 1 2 7\n");
  EXPECT_THAT(expect_input_error(study), contains_substrings({"run-1.tsv:4", "no row", "trial 3"}));
}

TEST_F(Events, LearningStatePersistsAcrossExcludedRuns) {
  write_events("onset duration choice reward\n2 0 1 1\n20 0 2 0\n", 1);
  write_events("onset duration choice reward\n2 0 1 1\n20 0 1 1\n", 2);
  run_command(make_config("{e: {}}", "exclude: {sub-01_run-1: motion}") + make_model());
  EXPECT_THAT(read_latent("q.q_chosen", 2), is_close_to({0.5, 0.75}));
  EXPECT_FALSE(std::filesystem::exists(*this / "out/designs/d/sub-01/sub-01_run-1_design.tsv"));
  run_command(make_config("{e: {}}") + make_model("reset: run"));
  EXPECT_THAT(read_latent("q.q_chosen", 2), is_close_to({0, 0.5}));
}

TEST_F(Events, MissingModulatorIsRejectedOrModelledSeparately) {
  write_events("onset duration amplitude\n2 0 1\n20 0 n/a\n40 0 5\n");
  EXPECT_THAT(expect_input_error(make_config("{e: {modulators: {m: amplitude}}}")),
              contains_substrings({"run-1.tsv:3", "if_missing"}));
  run_command(make_config("{e: {modulators: {m: amplitude}, if_missing: separate}}"));
  EXPECT_THAT(read_column("e"), make_impulses({2, 40}));
  EXPECT_THAT(read_column("m"), make_impulses({2, 40}, {-2, 2}));
  EXPECT_THAT(read_column("e_missing"), make_impulses({20}));
}

TEST_F(Events, AllErrorsOfAllRunsAreListedAtOnce) {
  write_events("onset duration x\n2 n/a 1\n20 0 2\n", 1);
  write_events("onset duration y\n2 0 1\n20 0 2\n", 2);
  EXPECT_THAT(expect_input_error(make_config("{a: {}, b: {duration: 0, modulators: {m: x}}}"), "check"),
              contains_substrings({"run-1.tsv:2", "no duration", "run-2.tsv", "\"x\""}));
}

TEST_F(Events, MissingColumnErrorReportsParticipantFile) {
  write_table("s1.tsv", "onset duration\n2 0\n");
  write_table("s2.tsv", "onset duration x\n2 0 1\n");
  EXPECT_THAT(expect_input_error("dataset: {events: 's{subject}.tsv', tr: 2, scans: 40}\n"
                                 "designs: {d: {events: {e: {modulators: {m: x}}}}}"),
              contains_substrings({"s1.tsv:1", "no column \"x\""}));
}

TEST_F(Events, ModulatorOrderMattersOnlyWhenOrthogonalised) {
  write_events("onset duration a b\n2 0 1 2\n20 0 2 1\n40 0 6 6\n");
  run_command(make_config("{e: {modulators: {b: b, a: a}}}"));
  EXPECT_THAT(read_column("a"), make_impulses({2, 20, 40}, {-2, -1, 3}));
  EXPECT_THAT(read_column("b"), make_impulses({2, 20, 40}, {-1, -2, 3}));
  run_command(make_config("{e: {modulators: {b: b, a: a}, orthogonalise: true}}"));
  const std::vector<double> a = read_column("a"), b = read_column("b");
  EXPECT_NEAR(std::inner_product(a.begin(), a.end(), b.begin(), 0.0), 0, 1e-10);
}

TEST_F(Events, CentringIsByRunAndScalingByParticipant) {
  write_events("onset duration x\n2 0 1\n20 0 3\n", 1);
  write_events("onset duration x\n2 0 5\n20 0 11\n", 2);
  EXPECT_THAT(run_command(make_config("{e: {modulators: {m: x}, standardise: true}}")),
              contains_substrings({"centred within each run", "one s.d. per participant"}));
  const double sd = std::sqrt(56.0 / 3);
  EXPECT_THAT(read_column("m", 1), make_impulses({2, 20}, {-1 / sd, 1 / sd}));
  EXPECT_THAT(read_column("m", 2), make_impulses({2, 20}, {-3 / sd, 3 / sd}));
}

TEST_F(Events, PartsAreCentredTogetherAndPowersAfterCentring) {
  write_events("onset duration later x y\n2 0 10 1 5\n30 0 44 2 8\n");
  run_command(
      make_config("{e: [{modulators: {m: {value: x, order: 2}}}, {onset: later, modulators: {m: y}}]}"));
  EXPECT_THAT(read_column("m"), make_impulses({2, 30, 10, 44}, {-3, -2, 1, 4}));
  EXPECT_THAT(read_column("m_2"), make_impulses({2, 30, 10, 44}, {1.5, -3.5, -6.5, 8.5}));
}

TEST_F(Events, EventMayBeAbsentFromOneRunButNotFromAll) {
  write_events("onset duration type\n2 0 win\n20 0 loss\n", 1);
  write_events("onset duration type\n2 0 win\n", 2);
  EXPECT_THAT(run_command(make_config(R"({loss: {where: type == "loss"}})")),
              testing::Not(contains_substrings({"warning"})));
  EXPECT_THAT(read_column("loss", 2), testing::Each(0));
  EXPECT_THAT(expect_input_error(make_config(R"({loss: {where: type == "Loss"}})")),
              contains_substrings({"study.yaml:5", "letter case"}));
  EXPECT_THAT(expect_input_error(make_config(R"({loss: {where: type == "draw"}})")),
              contains_substrings({"study.yaml:5", "no row"}));
}

TEST_F(Events, PredictionErrorCollinearWithOutcomeSuggestsSplitConfig) {
  write_events("onset duration choice reward\n2 0 1 1\n14 0 2 0\n26 0 1 0\n38 0 2 1\n50 0 1 1\n");
  const std::string slow = "models: {q: {type: q_learning, parameters: {alpha: 0.01, beta: 1}}}";
  EXPECT_THAT(run_command(make_config("{e: {modulators: {pe: q.pe_q}}}") + slow),
              contains_substrings({"nearly its outcome", "R: reward", "V: (reward) - (q.pe_q)"}));
  run_command(make_config("{e: {modulators: {R: reward, V: (reward) - (q.pe_q)}}}") + slow);
  EXPECT_EQ(read_result("designs/d/sub-01/sub-01_diagnostics.tsv").get_cells("regressor"),
            (std::vector<std::string>{"e", "R", "V"}));
}

TEST_F(Events, WidelyVaryingSignalScaleRequiresExplicitStandardise) {
  write_table("all.tsv",
              "subject rate onset duration choice reward\n1 0.01 2 0 1 1\n1 0.01 20 0 1 1\n1 0.01 40 0 2 1\n"
              "2 0.9 2 0 1 1\n2 0.9 20 0 1 1\n2 0.9 40 0 2 1\n");
  const std::string study =
      "dataset: {events: all.tsv, tr: 2, scans: 40}\nmodels: {q: {type: q_learning, parameters: {alpha: "
      "rate, beta: 1}}}\n"
      "designs: {d: {events: {e: {modulators: {v: q.q_chosen}";
  EXPECT_THAT(expect_input_error(study + "}}}}"), contains_substrings({"sub-1", "sub-2", "standardise"}));
  run_command(study + ", standardise: true}}}}");
  EXPECT_THAT(read_design("sub-1").get_numbers("v"), is_close_to(read_design("sub-2").get_numbers("v")));
}

TEST_F(Events, ContinuousRegressorIsCentredAndConvolvedOnRequest) {
  write_events("onset duration\n9 0\n");
  std::string pupil = "x\n";
  for (int scan = 0; scan < 40; ++scan) pupil += scan == 4 ? "4\n" : scan == 20 ? "2\n" : "3\n";
  write_file("pupil-1.tsv", pupil);
  run_command(make_config("{e: {onset: onset - 1, duration: 2}, f: {onset: onset + 31, duration: 2}}") +
              "    continuous: {raw: {file: 'pupil-{run}.tsv', value: x, convolve: false}, slow: {file: "
              "'pupil-{run}.tsv', value: x, convolve: true}}");
  std::vector<double> raw(40), slow = read_column("e");
  raw[4] = 1;
  raw[20] = -1;
  std::ranges::transform(slow, read_column("f"), slow.begin(), std::minus());
  EXPECT_THAT(read_column("raw"), is_close_to(raw));
  EXPECT_THAT(read_column("slow"), is_close_to(slow));
}

TEST_F(Events, RowsOutOfTimeOrderAreLearnedInOrderOfTheirOnsets) {
  write_events("onset duration choice reward\n2 0 1 1\n40 0 1 1\n20 0 1 0\n");
  run_command(make_config("{e: {}}") + make_model() + "trials: {options: [1, 2]}");
  EXPECT_THAT(read_latent("onset"), is_close_to({2, 20, 40}));
  EXPECT_THAT(read_latent("q.pe_q"), is_close_to({1, -0.5, 0.75}));
  run_command(make_config("{e: {}}"));
  EXPECT_THAT(read_column("e"), make_impulses({2, 20, 40}));
}

TEST_F(Events, OnsetsOfDesignThatContradictOrderOfLearningAreRejected) {
  write_events("shown block choice reward\n2 1 1 1\n40 1 1 1\n20 1 2 0\n");
  const std::string blocked =
      make_config("{b: {onset: block, duration: 0}, e: {onset: shown, duration: 0}}") + make_model();
  EXPECT_THAT(expect_input_error(blocked), contains_substrings({"run-1.tsv:4", "20 s", "40 s", "sort"}));
  const std::string split = make_config("{e: {onset: shown, duration: 0, where: choice == 1}}") +
                            "  other: {events: {e: {onset: shown, duration: 0, where: choice == 2}}}\n";
  EXPECT_THAT(expect_input_error(split + make_model()), contains_substrings({"run-1.tsv:4", "sort"}));
  run_command(blocked + "trials: {order_by: shown}");
  EXPECT_THAT(read_latent("q.pe_q"), is_close_to({1, 0, 0.5}));
}

TEST_F(Events, RunWithoutTrialsIsNotSilentlyDropped) {
  write_events("onset duration choice reward\n2 0 1 1\n20 0 2 0\n", 2);
  const auto error_message = [&](const std::string& first_run) {
    write_file("run-1.tsv", first_run);
    return expect_input_error(make_config("{e: {}}") + make_model(), "fit");
  };
  EXPECT_THAT(error_message("/annex/objects/MD5E-s812--0a1b.tsv\n"),
              contains_substrings({"run-1.tsv", "not downloaded"}));
  EXPECT_THAT(error_message("version https://git-lfs.github.com/spec/v1\noid sha256:0a1b\nsize 812\n"),
              contains_substrings({"run-1.tsv", "not downloaded"}));
  EXPECT_THAT(error_message("junk\n"), contains_substrings({"run-1.tsv", "no column"}));
  write_events("onset duration\n");
  EXPECT_THAT(run_command(make_config("{e: {}}") + make_model(), "fit"),
              contains_substrings({"have no rows: sub-01_run-1"}));
}

TEST_F(Events, OverlappingTrialsAndPlaceholderOnsetsPassOrderCheck) {
  write_events("onset duration late choice reward\n2 0 30 1 1\n0 0 0 0 0\n10 0 14 2 0\n20 0 24 1 0\n");
  run_command(make_config("{cue: {}, outcome: {onset: late}}") + make_model() +
              "trials: {missed: choice == 0}");
  EXPECT_THAT(read_column("outcome"), make_impulses({14, 24, 30}));
}

TEST_F(Events, MissingEventsFileIsReportedIfStatePersists) {
  for (const int number : {1, 3}) write_events("onset duration choice reward\n2 0 1 1\n20 0 2 0\n", number);
  EXPECT_THAT(run_command(make_config("{e: {}}") + make_model()),
              contains_substrings({"no events for the run before: sub-01_run-3"}));
  EXPECT_THAT(run_command(make_config("{e: {}}") + make_model("reset: run")),
              testing::Not(contains_substrings({"no events"})));
}

TEST_F(Events, NoGoResponseUpdatesModel) {
  write_events("onset duration cue rt reward\n2 0 a n/a 1\n20 0 a n/a 1\n40 0 a 0.4 0\n");
  const std::string study = make_config("{e: {}}") + "trials: {go: not missing(rt)}\n" +
                            "models: {m: {type: gonogo_m1, parameters: {alpha: 0.5, lapse: 0, rho: 1}}}";
  EXPECT_THAT(run_command(study), contains_substrings({"3 trials, 0 missed"}));
  EXPECT_THAT(read_latent("m.pe_q"), is_close_to({1, 0.5, 0}));
  EXPECT_THAT(read_column("e"), make_impulses({2, 20, 40}));
}

TEST_F(Events, ValuesArePerStimulusAndPrecedeUpdate) {
  write_events(
      "onset duration option1 option2 choice shown\n2 0 A B 1 1\n20 0 B A 2 -1\n40 0 B A 1 1\n60 0 A B 1 "
      "1\n");
  run_command(make_config("{e: {}}") + "trials: {reward: shown == 1}\n" +
              "models: {q: {type: q_learning, parameters: {alpha: 0.5, beta: 1, q0: 0.5}}}");
  EXPECT_THAT(read_latent("q.q_chosen"), is_close_to({0.5, 0.75, 0.5, 0.375}));
}

TEST_F(Events, StoredLatentsComparisonDetectsDifferentCoding) {
  write_events(
      "onset duration choice shown RPE Q_chosen\n2 0 1 1 1 0\n10 0 1 -1 -0.5 0.5\n20 0 n/a 0 0 0\n"
      "30 0 2 1 1 0\n40 0 1 1 0.75 0.25\n");
  const auto compare_latents = [&](const std::string& reward) {
    const std::string log =
        run_command(make_config("{e: {}}") + make_model() + "trials: {reward: " + reward + "}", "fit");
    EXPECT_THAT(log, contains_substrings({"\"RPE\" is most like q.pe_q", "models/stored_latents.tsv"}));
    return read_result("models/stored_latents.tsv");
  };
  const io::Table right = compare_latents("shown == 1");
  EXPECT_THAT(right.get_cells("signal"), testing::ElementsAre("q.pe_q", "q.q_chosen"));
  EXPECT_THAT(right.get_numbers("n_trials"), is_close_to({4, 4}));
  EXPECT_THAT(right.get_numbers("r"), is_close_to({1, 1}));
  EXPECT_THAT(right.get_numbers("largest_difference"), is_close_to({0, 0}));
  // With -1 for a loss, the second error is -1.5.
  EXPECT_EQ(compare_latents("shown").get_numbers("largest_difference")[0], 1);
  write_events("onset duration choice reward\n2 0 1 1\n10 0 1 0\n");
  run_command(make_config("{e: {}}") + make_model(), "fit");
  EXPECT_FALSE(std::filesystem::exists(*this / "out/models/stored_latents.tsv"));
}

}  // namespace
}  // namespace deltabold::test
