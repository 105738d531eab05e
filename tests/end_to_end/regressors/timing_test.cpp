#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

/// One run of 30 scans, laid out as BIDS with fMRIPrep's output.
class Timing : public testing::Test, protected Workspace {
 protected:
  void SetUp() override {
    write_events("onset duration\n4 0\n21.3 0\n");
    write_file("bids/task-a_bold.json", R"({"RepetitionTime": 2})");
    write_bold("prep/sub-01/func/sub-01_task-a_desc-preproc_bold.nii.gz", 30);
  }
  void write_events(const std::string& text) {
    write_table("bids/sub-01/func/sub-01_task-a_events.tsv", text);
  }
  void write_sidecar(const std::string& text) {
    write_file("prep/sub-01/func/sub-01_task-a_desc-preproc_bold.json", text);
  }
  static std::string make_config(const std::string& dataset = "", const std::string& event = "") {
    return "dataset: {bids: bids, preprocessed: prep, " + dataset + "}\ndesigns: {d: {events: {e: {" + event +
           "}}}}\n";
  }
  std::vector<double> read_regressor() const { return read_design("sub-01_task-a").get_numbers("e"); }
  static std::vector<double> make_expected_regressor(double start, double tr = 2) {
    return make_impulse_regressor({4, 21.3}, {}, 30, start, tr);
  }
};

TEST_F(Timing, SamplesAtSidecarsStartTime) {
  write_sidecar(R"({"SliceTimingCorrected": true, "StartTime": 0.7})");
  EXPECT_THAT(run_command(make_config()), testing::Not(contains_substrings({"warning"})));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(0.7)));
}

TEST_F(Timing, SamplesUncorrectedDataMidTr) {
  write_sidecar(R"({"SliceTimingCorrected": false})");
  EXPECT_THAT(run_command(make_config()), testing::Not(contains_substrings({"warning"})));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

TEST_F(Timing, ReportsAssumedTimingWithoutSidecarKeys) {
  EXPECT_THAT(run_command(make_config()),
              contains_substrings({"warning", "middle of its TR", "dataset.start_time"}));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

TEST_F(Timing, ConfigStartTimeTakesPrecedenceAndIsReported) {
  write_sidecar(R"({"StartTime": 0.7})");
  EXPECT_THAT(run_command(make_config("start_time: 0")), contains_substrings({"as the config says", "0.7"}));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(0)));
}

TEST_F(Timing, DummyVolumesDropRowsAndShiftNoOnset) {
  write_sidecar(R"({"StartTime": 1, "NumberOfVolumesDiscardedByUser": 12})");
  std::string confounds = "csf\n";
  for (int scan = 0; scan < 30; ++scan) confounds += std::to_string(scan) + "\n";
  write_file("prep/sub-01/func/sub-01_task-a_desc-confounds_timeseries.tsv", confounds);
  run_command(make_config() + "first_level: {dummy_volumes: 5, confounds: [csf]}");
  EXPECT_THAT(read_regressor(), is_close_to(make_impulse_regressor({4, 21.3}, {}, 25, 11)));
  EXPECT_EQ(read_design("sub-01_task-a").get_numbers("csf")[0], 5 - (5 + 29) / 2.0);
}

TEST_F(Timing, RejectsMillisecondAndAbsoluteOnsetsWithRemedy) {
  write_events("onset duration\n4000 0\n21300 0\n");
  EXPECT_THAT(expect_input_error(make_config()),
              contains_substrings({"events.tsv", "outside the run", "onset / 1000"}));
  run_command(make_config("", "onset: onset / 1000"));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));

  write_events("onset duration\n2063751 0\n2063768.3 0\n");
  EXPECT_THAT(expect_input_error(make_config()), contains_substrings({"onset - first(onset)"}));
  run_command(make_config("", "onset: onset - first(onset) + 4"));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

TEST_F(Timing, RejectsMillisecondDurations) {
  write_events("onset duration\n4000 50\n12000 50\n21000 50\n30000 50\n");
  EXPECT_THAT(expect_input_error(make_config("", "onset: onset / 1000")),
              contains_substrings({"duration / 1000"}));
}

TEST_F(Timing, RejectsAbsoluteBlockOnsetsButAcceptsLateFinalEvent) {
  const std::string two = "where: type == 1}, f: {where: type == 2";
  write_events("onset duration type\n50000 9 1\n50020 9 2\n50040 9 1\n50060 9 2\n");
  EXPECT_THAT(expect_input_error(make_config("", two)), contains_substrings({"outside the run"}));
  write_events("onset duration type\n4 0 1\n21.3 0 1\n61 0 2\n");
  run_command(make_config("", two));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

TEST_F(Timing, SpmMicrotimeOnsetDefaultsToHalfResolution) {
  const auto read_design_sidecar = [&] {
    return read_file(*this / "out/designs/d/sub-01/sub-01_task-a_design.json");
  };
  run_command(make_config() + "first_level: {preset: spm, microtime: {resolution: 32}}");
  EXPECT_THAT(read_design_sidecar(), contains_substrings({"\"StartTime\": 0.9375"}));
  run_command(make_config("start_time: 0.5") + "first_level: {preset: spm}");
  run_expecting_success({"regressors", *this / "out/config.resolved.yaml"});
  EXPECT_THAT(read_design_sidecar(), contains_substrings({"\"StartTime\": 0.5"}));
}

TEST_F(Timing, EventPastEndIsExcludedFromCentring) {
  write_events("onset duration x\n4 0 1\n21.3 0 3\n70 0 50\n");
  EXPECT_THAT(run_command(make_config("", "modulators: {m: x}")), contains_substrings({"outside the scan"}));
  EXPECT_THAT(read_design("sub-01_task-a").get_numbers("m"),
              is_close_to(make_impulse_regressor({4, 21.3}, {-1, 1}, 30)));
}

TEST_F(Timing, CoincidentAndBriefEventsAreSummed) {
  write_events("onset duration\n4 0\n4 0\n21.2995 0.001\n");
  EXPECT_THAT(run_command(make_config()), contains_substrings({"mixes durations"}));
  EXPECT_THAT(read_regressor(), is_close_to(make_impulse_regressor({4, 21.3}, {2, 0.001}, 30)));
}

TEST_F(Timing, TrConflictIsRejectedUnlessConfigSetsTr) {
  write_file("bids/sub-01/func/sub-01_task-a_bold.json", R"({"RepetitionTime": 1.5})");
  EXPECT_THAT(expect_input_error(make_config()),
              contains_substrings({"TR of 2 s", "1.5 s", "sub-01_task-a_bold.json", "dataset.tr"}));
  run_command(make_config("tr: 1.5"));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(0.75, 1.5)));
}

TEST_F(Timing, SidecarsAreInheritedKeyByKey) {
  write_file("bids/task-a_bold.json", R"({"RepetitionTime": 3, "StartTime": 0.25})");
  write_file("bids/sub-01/sub-01_task-a_bold.json", R"({"RepetitionTime": 2})");
  run_command(make_config());
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(0.25)));
}

TEST_F(Timing, TruncatedScanOnlyWarnsEvenForRareEvent) {
  write_events("onset duration type\n4 0 1\n8 0 2\n12 0 2\n16 0 2\n21.3 0 1\n62 0 1\n66 0 1\n70 0 1\n");
  EXPECT_THAT(run_command(make_config("", "where: type == 1}, f: {where: type == 2")),
              contains_substrings({"outside the scan", "(3)"}));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

TEST_F(Timing, RejectsSingleMillisecondColumn) {
  write_events("onset duration late\n4 0 5000\n14 0 15000\n24 0 25000\n34 0 35000\n");
  EXPECT_THAT(expect_input_error(make_config("", "}, f: {onset: onset + 2}, g: {onset: late")),
              contains_substrings({"late / 1000"}));
}

TEST_F(Timing, TrialsPastEndStillCountForLearning) {
  write_events("onset duration choice reward\n4 0 1 1\n21.3 0 2 1\n70 0 1 0\n");
  run_command(make_config() + "models: {q: {type: q_learning, parameters: {alpha: 0.5, beta: 1}}}");
  EXPECT_THAT(read_result("latents/sub-01/sub-01_task-a_desc-latents_events.tsv").get_numbers("q.pe_q"),
              is_close_to({1, 1, -0.5}));
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

TEST_F(Timing, ImpulseHasAreaOfOneSecond) {
  write_events("onset duration\n4 1\n");
  run_command(make_config());
  std::vector<double> onsets(200);
  for (int slice = 0; slice < 200; ++slice) onsets[slice] = 4 + (slice + 0.5) / 200;
  EXPECT_THAT(read_regressor(), is_close_to(make_impulse_regressor(onsets, std::vector(200, 1.0 / 200), 30)));
}

TEST_F(Timing, LargeNestedSidecarIsReadAndTrWithinMillisecondAgrees) {
  std::string text = R"({"global": {"const": {"RepetitionTime": 2000}, "slices": [)";
  while (text.size() < 700'000) text += R"({"AcquisitionTime": [1.5, 2.5]}, )";
  write_file("bids/task-a_bold.json", text + R"({}]}, "RepetitionTime": 2.0005})");
  run_command(make_config());
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1.00025, 2.0005)));
  write_file("bids/task-a_bold.json", R"({"RepetitionTime": 2.002})");
  EXPECT_THAT(expect_input_error(make_config()), contains_substrings({"TR of 2 s", "2.002 s"}));
}

TEST_F(Timing, RawImageThatIsNotDownloadedStillSelectsItsSidecar) {
  write_file("bids/task-a_acq-fast_bold.json", R"({"RepetitionTime": 1.5})");
  std::filesystem::create_symlink("absent", *this / "bids/sub-01/func/sub-01_task-a_acq-fast_bold.nii.gz");
  run_command("dataset: {bids: bids, scans: 30}\ndesigns: {d: {events: {e: {}}}}");
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(0.75, 1.5)));
}

TEST_F(Timing, SparseRunIsSampledInMiddleOfItsAcquisition) {
  for (const std::string key :
       {R"("DelayTime": 1.2)", R"("FrameAcquisitionDuration": 0.8)", R"("AcquisitionDuration": 0.8)",
        R"("SliceTiming": [0, 0.4, 0.2, 0.6])", R"("SliceTiming": [0, 400, 200, 600])"}) {
    write_sidecar(R"({"SliceTimingCorrected": false, )" + key + "}");
    run_command(make_config());
    EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(0.4))) << key;
  }
}

TEST_F(Timing, ContinuousAcquisitionIsSampledMidTr) {
  write_sidecar(R"({"SliceTimingCorrected": false, "SliceTiming": [0, 0.49, 0.98, 1.47], "DelayTime": 0,
              "AcquisitionDuration": 60, "DelayAfterTrigger": 3})");
  run_command(make_config());
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

TEST_F(Timing, AcquisitionLongerThanTrIsRejectedUntilStartTimeIsGiven) {
  for (const std::string key :
       {R"("DelayTime": 1200)", R"("SliceTiming": [0, 1.5, 3])", R"("DelayTime": "1")"}) {
    write_sidecar("{" + key + "}");
    EXPECT_THAT(expect_input_error(make_config()),
                contains_substrings({"bold.json", "within the TR", "dataset.start_time"}));
    run_command(make_config("start_time: 1"));
  }
}

TEST_F(Timing, VolumeTimingGivesTrOnlyIfItIsEven) {
  const auto write_times = [&](double first, double gap) {
    std::string times;
    for (int scan = 0; scan < 30; ++scan)
      times += (scan > 0 ? "," : "") + std::to_string(first + 3 * scan + (scan > 9 ? gap : 0));
    write_file("bids/task-a_bold.json",
               R"({"FrameAcquisitionDuration": 2, "VolumeTiming": [)" + times + "]}");
  };
  write_times(0, 0);
  run_command(make_config());
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1, 3)));
  write_times(5, 0);
  EXPECT_THAT(expect_input_error(make_config()), contains_substrings({"starts at 5 s", "dataset.tr: 3"}));
  run_command(make_config("tr: 3"));
  write_times(0, 8);
  EXPECT_THAT(expect_input_error(make_config("tr: 3")),
              contains_substrings({"VolumeTiming", "evenly spaced"}));
}

TEST_F(Timing, SidecarsOfRunsEchoesOverrideTasks) {
  const std::string study = "dataset: {bids: bids, scans: 30}\ndesigns: {d: {events: {e: {}}}}";
  write_file("bids/sub-01/func/sub-01_task-a_echo-1_bold.json", R"({"RepetitionTime": 1.5})");
  write_file("bids/sub-01/func/sub-01_task-a_echo-2_bold.json", R"({"RepetitionTime": 1.5})");
  run_command(study);
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(0.75, 1.5)));
  write_file("bids/sub-01/func/sub-01_task-a_echo-2_bold.json", R"({"RepetitionTime": 1.7})");
  EXPECT_THAT(expect_input_error(study),
              contains_substrings({"echo-1", "echo-2", "differ in RepetitionTime"}));
}

TEST_F(Timing, SidecarAppliesOnlyAtOrBelowItsDirectory) {
  write_file("bids/sub-02/func/task-a_bold.json", R"({"StartTime": 0.25})");
  write_file("bids/sub-01/beh/sub-01_task-a_bold.json", R"({"StartTime": 0.5})");
  run_command(make_config());
  EXPECT_THAT(read_regressor(), is_close_to(make_expected_regressor(1)));
}

}  // namespace
}  // namespace deltabold::test
