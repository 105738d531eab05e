#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

/// A run is known by its events' one onset, and by its image's number of scans.
class Matching : public testing::Test, protected Workspace {
 protected:
  static std::string get_directory(const std::string& stem) {
    const std::size_t session = stem.find("ses-");
    return "sub-01/" + (session == std::string::npos ? "" : stem.substr(session, 5)) + "/func/" + stem;
  }
  void write_events(const std::string& stem, int onset) {
    write_table("bids/" + get_directory(stem) + "_events.tsv",
                "onset duration\n" + std::to_string(onset) + " 0\n");
  }
  void write_image(const std::string& stem, std::size_t scans,
                   const std::string& ending = "_desc-preproc_bold.nii.gz") {
    write_bold("prep/" + get_directory(stem) + ending, scans);
  }
  static std::string make_config(const std::string& dataset = "") {
    return "dataset: {bids: bids, preprocessed: prep, start_time: 1, " + dataset +
           "}\ndesigns: {d: {events: {e: {}}}}\n";
  }
  void expect_run(const std::string& stem, double onset, std::size_t scans) const {
    EXPECT_THAT(read_design(stem).get_numbers("e"), is_close_to(make_impulse_regressor({onset}, {}, scans)))
        << stem;
  }
};

TEST_F(Matching, MatchesRunNumbersIgnoringZeroPadding) {
  for (const int run : {1, 2, 10}) {
    write_events("sub-01_task-a_run-" + std::string(run < 10 ? "0" : "") + std::to_string(run), run);
    write_image("sub-01_task-a_run-" + std::to_string(run), 20 + run);
  }
  run_command(make_config());
  expect_run("sub-01_task-a_run-02", 2, 22);
  expect_run("sub-01_task-a_run-10", 10, 30);
}

TEST_F(Matching, TopLevelEventsApplyToEveryRun) {
  write_table("bids/task-a_events.tsv", "onset duration\n3 0\n");
  write_events("sub-01_task-a_run-2", 8);
  write_image("sub-01_task-a_run-1", 21);
  write_image("sub-01_task-a_run-2", 22);
  run_command(make_config());
  expect_run("sub-01_task-a_run-1", 3, 21);
  expect_run("sub-01_task-a_run-2", 8, 22);
}

TEST_F(Matching, TaskRequiresExactNameMatch) {
  write_events("sub-01_task-weather", 3);
  write_events("sub-01_task-reversalweather", 8);
  write_image("sub-01_task-weather", 21);
  write_image("sub-01_task-reversalweather", 22);
  EXPECT_THAT(expect_input_error(make_config()),
              contains_substrings({"dataset.task", "reversalweather, weather"}));
  run_command(make_config("task: weather"));
  expect_run("sub-01_task-weather", 3, 21);
}

TEST_F(Matching, SessionPoolingMustBeExplicit) {
  write_events("sub-01_ses-a_task-a", 3);
  write_events("sub-01_ses-b_task-a", 8);
  write_image("sub-01_ses-a_task-a", 21);
  write_image("sub-01_ses-b_task-a", 22);
  EXPECT_THAT(expect_input_error(make_config()), contains_substrings({"dataset.sessions"}));
  const auto has_map = [&](const std::string& stem) {
    return fs::exists(*this / "out/designs/d/sub-01" / (stem + "_task-a_contrast-e_stat-t_statmap.nii.gz"));
  };
  write_events("sub-01_ses-c_task-a", 5);
  write_image("sub-01_ses-c_task-a", 23);
  // Three sessions are still one person.
  EXPECT_THAT(run_command(make_config("sessions: separate"), "run"),
              contains_substrings({"group stage is skipped"}));
  expect_run("sub-01_ses-b_task-a", 8, 22);
  EXPECT_TRUE(has_map("sub-01_ses-a") && has_map("sub-01_ses-b") && !has_map("sub-01"));
  run_command(make_config("sessions: pooled"), "first-level");
  EXPECT_TRUE(!has_map("sub-01_ses-a") && has_map("sub-01"));
}

TEST_F(Matching, SeveralSpacesAreListedUntilOneIsChosen) {
  write_events("sub-01_task-a", 3);
  write_image("sub-01_task-a", 21, "_space-T1w_desc-preproc_bold.nii.gz");
  write_image("sub-01_task-a", 22, "_space-MNI_res-1_desc-preproc_bold.nii.gz");
  write_image("sub-01_task-a", 23, "_space-MNI_res-2_desc-preproc_bold.nii.gz");
  write_image("sub-01_task-a", 24, "_space-MNI_res-2_desc-smoothAROMAnonaggr_bold.nii.gz");
  EXPECT_THAT(expect_input_error(make_config()),
              contains_substrings({"3 files", "space-T1w", "dataset.space"}));
  EXPECT_THAT(expect_input_error(make_config("space: MNI")), contains_substrings({"res-1", "res-2"}));
  run_command(make_config("space: MNI, entities: {res: 2}"));
  expect_run("sub-01_task-a", 3, 23);
}

TEST_F(Matching, ReportsCauseOfMissingImages) {
  write_events("sub-01_task-a", 3);
  write_file("prep/sub-01/func/sub-01_task-a_desc-coreg_boldref.json", "{}");
  EXPECT_THAT(expect_input_error(make_config(), "run"),
              contains_substrings({"sub-01_task-a", "not resampled"}));
  fs::create_symlink("../annex/object", *this / "prep/sub-01/func/sub-01_task-a_desc-preproc_bold.nii.gz");
  EXPECT_THAT(expect_input_error(make_config(), "run"),
              contains_substrings({"desc-preproc_bold.nii.gz", "not downloaded"}));
}

TEST_F(Matching, ImageWithoutEventsIsRejectedUnlessExcluded) {
  write_events("sub-01_task-a_run-1", 3);
  write_image("sub-01_task-a_run-1", 21);
  write_image("sub-01_task-a_run-2", 22);
  EXPECT_THAT(expect_input_error(make_config()),
              contains_substrings({"run-2", "no events", "dataset.exclude"}));
  EXPECT_THAT(run_command(make_config("exclude: {sub-01_run-2: aborted}")), contains_substrings({"aborted"}));
}

TEST_F(Matching, PatternsFindFilesInDirectoriesWithSpacesAndAccents) {
  write_file("données brutes/P07 block1.csv", "onset,duration\n5,0\n");
  write_bold("mes images/P07/r01.nii", 25);
  run_command(
      "dataset: {events: 'données brutes/{subject} block{run}.csv', bold: 'mes images/{subject}/r{run}.nii', "
      "start_time: 1}\n"
      "designs: {d: {events: {e: {}}}}",
      "first-level");
  expect_run("sub-P07_run-1", 5, 25);
}

TEST_F(Matching, WildcardMatchesContiguousVolumeSeries) {
  write_table("events.tsv", "onset duration\n5 0\n");
  const auto make_study = [](const std::string& pattern) {
    return "dataset: {events: events.tsv, tr: 2, start_time: 1, bold: '" + pattern +
           "'}\ndesigns: {d: {events: {e: {}}}}";
  };
  for (int scan = 4; scan < 16; ++scan) {
    const std::string stem = "f_" + std::to_string(scan);
    write_bold("one.nii", 1);
    std::string bytes = read_file(*this / "one.nii");
    bytes.replace(108, 4, 4, '\0').replace(345, 1, "i");  // the offset and magic of a pair
    write_file(stem + ".hdr", bytes.substr(0, 348));
    write_file(stem + ".img", bytes.substr(352));
  }
  run_command(make_study("f_*"));
  expect_run("sub-01", 5, 12);

  write_bold("f_mean.nii", 1);
  EXPECT_THAT(expect_input_error(make_study("f_*")),
              contains_substrings({"f_mean.nii", "not numbered alike"}));
  fs::remove(*this / "f_10.img");
  EXPECT_THAT(expect_input_error(make_study("f_*.img")),
              contains_substrings({"f_11.img", "skips from f_9.img"}));
  write_bold("run1.nii", 20);
  write_bold("run2.nii", 20);
  EXPECT_THAT(expect_input_error(make_study("run*.nii")),
              contains_substrings({"run1.nii", "not all are 3D", "{run}"}));
}

TEST_F(Matching, VolumeSeriesAllowsAnyStepOrTimestampsButNoDuplicates) {
  write_table("events.tsv", "onset duration\n5 0\n");
  const auto make_study = [&](const std::string& name, const std::function<std::string(int)>& number) {
    for (int scan = 0; scan < 12; ++scan) write_bold(name + number(scan) + ".nii", 1);
    return "dataset: {events: events.tsv, tr: 2, start_time: 1, bold: '" + name +
           "*.nii'}\ndesigns: {d: {events: {e: {}}}}";
  };
  using std::to_string;
  run_command(make_study("slice", [](int scan) { return to_string(1 + 36 * scan); }));
  expect_run("sub-01", 5, 12);
  run_command(
      make_study("clock", [](int scan) { return to_string(scan < 5 ? 135'955 + scan : 139'995 + scan); }));
  expect_run("sub-01", 5, 12);
  run_command(make_study(
      "at", [](int scan) { return "10-2" + to_string(scan / 6) + "-" + to_string(scan % 6) + "0"; }));
  expect_run("sub-01", 5, 12);
  EXPECT_THAT(expect_input_error(
                  make_study("gap", [](int scan) { return to_string(2 * scan + (scan > 6 ? 2 : 0)); })),
              contains_substrings({"gap16.nii", "skips from gap12.nii"}));
  EXPECT_THAT(expect_input_error(make_study(
                  "runs", [](int scan) { return to_string(scan / 6) + "_" + to_string(scan % 6); })),
              contains_substrings({"numbered twice over", "{run}"}));
  EXPECT_THAT(expect_input_error(make_study(
                  "echo", [](int scan) { return to_string(scan / 2) + "_" + to_string(scan % 2); })),
              contains_substrings({"numbered twice over"}));
}

TEST_F(Matching, BidsAppFormRunsParticipantLevel) {
  write_events("sub-01_task-a", 3);
  write_image("sub-01_task-a", 21);
  write_file("app.yaml", "dataset: {preprocessed: prep, start_time: 1}\ndesigns: {d: {events: {e: {}}}}");
  run_expecting_success({*this / "bids", *this / "out", "participant", "--config", *this / "app.yaml",
                         "--participant-label", "01"});
  expect_run("sub-01_task-a", 3, 21);
  EXPECT_TRUE(fs::exists(*this / "out/designs/d/sub-01/sub-01_task-a_contrast-e_stat-z_statmap.nii.gz"));
}

TEST_F(Matching, AllThreeGenerationsOfFmriprepNamesAreFound) {
  const std::vector<std::pair<std::string, std::string>> names{
      {"_bold_space-MNI_preproc.nii.gz", "_bold_confounds.tsv"},
      {"_space-MNI_desc-preproc_bold.nii.gz", "_desc-confounds_regressors.tsv"},
      {"_space-MNI_desc-preproc_bold.nii.gz", "_desc-confounds_timeseries.tsv"}};
  for (int run = 1; run <= 3; ++run) {
    const std::string stem = "sub-01_task-a_run-" + std::to_string(run);
    write_events(stem, run);
    write_image(stem, 4, names[run - 1].first);
    write_file("prep/" + get_directory(stem) + names[run - 1].second,
               "CSF\n0\n0\n0\n" + std::to_string(4 * (run + 1)));
  }
  run_command(make_config("space: MNI") + "first_level: {confounds: [csf]}");
  for (int run = 1; run <= 3; ++run)
    EXPECT_EQ(read_design("sub-01_task-a_run-" + std::to_string(run)).get_numbers("csf")[0], -(run + 1));
}

TEST_F(Matching, LeadingZerosDistinguishParticipantLabels) {
  write_table("bids/sub-1/func/sub-1_task-a_events.tsv", "onset duration\n8 0\n");
  write_bold("prep/sub-1/func/sub-1_task-a_desc-preproc_bold.nii.gz", 22);
  write_events("sub-01_task-a", 3);
  write_image("sub-01_task-a", 21);
  run_command(make_config());
  expect_run("sub-1_task-a", 8, 22);
  expect_run("sub-01_task-a", 3, 21);
}

TEST_F(Matching, AcquisitionsAreSeparateRunsOnlyIfEachHasEvents) {
  write_events("sub-01_task-a_run-1", 3);
  write_image("sub-01_task-a_acq-mb_run-1", 21);
  write_image("sub-01_task-a_acq-sb_run-1", 22);
  EXPECT_THAT(expect_input_error(make_config()),
              contains_substrings({"acq-mb", "acq-sb", "dataset.entities"}));
  run_command(make_config("entities: {acq: sb}"));
  expect_run("sub-01_task-a_run-1", 3, 22);
  fs::remove(*this / "bids" / (get_directory("sub-01_task-a_run-1") + "_events.tsv"));
  write_events("sub-01_task-a_acq-mb_run-1", 5);
  write_events("sub-01_task-a_acq-sb_run-1", 8);
  run_command(make_config());
  expect_run("sub-01_task-a_acq-mb_run-1", 5, 21);
  expect_run("sub-01_task-a_acq-sb_run-1", 8, 22);
}

TEST_F(Matching, SurfaceAndAromaFilesAreReportedButNotSelectedByDefault) {
  write_events("sub-01_task-a", 3);
  write_file("prep/" + get_directory("sub-01_task-a") + "_hemi-L_space-fsaverage5_bold.func.gii", "");
  write_image("sub-01_task-a", 21, "_space-T1w_desc-preproc_bold.nii.gz");
  write_image("sub-01_task-a", 24, "_space-MNI_desc-smoothAROMAnonaggr_bold.nii.gz");
  EXPECT_THAT(expect_input_error(make_config("space: MNI"), "run"),
              contains_substrings({"func.gii", "smoothAROMAnonaggr"}));
  run_command(make_config("space: MNI, entities: {desc: smoothAROMAnonaggr}"));
  expect_run("sub-01_task-a", 3, 24);
}

TEST_F(Matching, ImagesOfTwoSpacesAreNeverCombinedEvenOnOneGrid) {
  write_events("sub-01_task-a_run-1", 3);
  write_events("sub-01_task-a_run-2", 3);
  write_image("sub-01_task-a_run-1", 21, "_space-MNI_desc-preproc_bold.nii.gz");
  write_image("sub-01_task-a_run-2", 21, "_space-T1w_desc-preproc_bold.nii.gz");
  EXPECT_THAT(expect_input_error(make_config(), "run"),
              contains_substrings({"run-2_space-T1w", "another space", "run-1_space-MNI"}));
  EXPECT_THAT(expect_input_error(
                  "dataset: {bids: bids, bold: 'prep/sub-{subject}/func/*_run-{run}_space-*_bold.nii.gz', "
                  "space: MNI, tr: 2}\n"
                  "designs: {d: {events: {e: {}}}}",
                  "run"),
              contains_substrings({"run-2_space-T1w", "another space"}));
}

TEST_F(Matching, BehaviouralEventsAreNotMatchedToImages) {
  write_table("bids/sub-01/beh/sub-01_task-a_events.tsv", "onset duration\n9 0\n");
  write_image("sub-01_task-a_run-1", 21);
  EXPECT_THAT(expect_input_error(make_config()), contains_substrings({"no events belong", "beh/"}));
  write_table("bids/task-a_events.tsv", "onset duration\n3 0\n");
  run_command(make_config());
  expect_run("sub-01_task-a_run-1", 3, 21);
}

TEST_F(Matching, AcquisitionsThatInheritTasksEventsAreSeparateRuns) {
  write_table("bids/task-a_events.tsv", "onset duration\n3 0\n");
  write_image("sub-01_task-a_acq-mb_run-1", 21);
  write_image("sub-01_task-a_acq-sb_run-1", 22);
  run_command(make_config());
  expect_run("sub-01_task-a_acq-mb_run-1", 3, 21);
  expect_run("sub-01_task-a_acq-sb_run-1", 3, 22);
}

TEST_F(Matching, TwoEventsFilesOfOneLevelAreAmbiguous) {
  write_events("sub-01_task-a_run-1", 3);
  write_events("sub-01_task-a_acq-mb", 8);
  write_image("sub-01_task-a_acq-mb_run-1", 21);
  EXPECT_THAT(expect_input_error(make_config()),
              contains_substrings({"2 files fit", "acq-mb_events", "run-1_events"}));
}

TEST_F(Matching, FileInAnotherParticipantsDirectoryIsRejected) {
  write_events("sub-02_task-a", 3);
  fs::create_directory(*this / "prep");
  EXPECT_THAT(expect_input_error(make_config("tr: 2, scans: 20")),
              contains_substrings({"sub-02_task-a_events.tsv", "its directory"}));
}

TEST_F(Matching, CohortsOfOneTemplateAreDifferentSpaces) {
  write_events("sub-01_task-a_run-1", 3);
  write_events("sub-01_task-a_run-2", 3);
  write_image("sub-01_task-a_run-1", 21, "_space-MNIPediatricAsym_cohort-1_desc-preproc_bold.nii.gz");
  write_image("sub-01_task-a_run-2", 22, "_space-MNIPediatricAsym_cohort-2_desc-preproc_bold.nii.gz");
  EXPECT_THAT(expect_input_error(make_config("space: MNIPediatricAsym"), "run"),
              contains_substrings({"another space", "MNIPediatricAsym+2"}));
  write_image("sub-01_task-a_run-1", 23, "_space-MNIPediatricAsym+2_desc-preproc_bold.nii.gz");
  run_command(make_config("space: MNIPediatricAsym+2"), "first-level");
  expect_run("sub-01_task-a_run-1", 3, 23);
}

TEST_F(Matching, ImagesWithoutSpaceAreNativeAndIgnoreTemplateMasks) {
  write_events("sub-01_task-a", 3);
  write_image("sub-01_task-a", 21);
  write_file("prep/dataset_description.json", R"({"GeneratedBy": [{"Name": "fMRIPrep"}]})");
  write_file("prep/" + get_directory("sub-01_task-a") + "_space-MNI_desc-brain_mask.nii.gz", "not an image");
  run_command(make_config(), "first-level");
  EXPECT_THAT(expect_input_error(make_config() + "rois: {r: {sphere: [0, 0, 0], radius: 6}}", "run"),
              contains_substrings({"in the space func"}));
  write_image("sub-01_task-a", 22, "_space-MNI_desc-preproc_bold.nii.gz");
  write_image("sub-01_task-a", 23, "_echo-1_desc-preproc_bold.nii.gz");
  EXPECT_THAT(expect_input_error(make_config()), contains_substrings({"2 files", "dataset.space: func"}));
  run_command(make_config("space: func"));
  expect_run("sub-01_task-a", 3, 21);
}

TEST_F(Matching, SmoothingSmoothedImagesWarns) {
  write_events("sub-01_task-a", 3);
  write_image("sub-01_task-a", 21, "_space-MNI_desc-smoothAROMAnonaggr_bold.nii.gz");
  EXPECT_THAT(run_command(make_config(), "check"), testing::Not(contains_substrings({"smoothed"})));
  EXPECT_THAT(run_command(make_config() + "first_level: {smoothing: 6}", "check"),
              contains_substrings({"already smoothed"}));
}

TEST_F(Matching, OptionalTablesThatAreNotDownloadedAreRejected) {
  write_events("sub-01_task-a", 3);
  write_image("sub-01_task-a", 21);
  for (const char* file : {"bids/participants.tsv", "bids/sub-01/sub-01_sessions.tsv"}) {
    fs::create_symlink(".git/annex/objects/x", *this / file);
    EXPECT_THAT(expect_input_error(make_config()), contains_substrings({file, "not downloaded"}));
    fs::remove(*this / file);
  }
}

TEST_F(Matching, WildcardEntitiesDistinguishRuns) {
  write_events("sub-01_task-a_dir-AP", 3);
  write_events("sub-01_task-a_dir-PA", 8);
  write_image("sub-01_task-a_dir-AP", 21);
  write_image("sub-01_task-a_dir-PA", 22);
  run_command(
      "dataset: {events: 'bids/sub-{subject}/func/*_events.tsv', bold: "
      "'prep/sub-{subject}/func/*_bold.nii.gz', "
      "start_time: 1}\ndesigns: {d: {events: {e: {}}}}");
  expect_run("sub-01_dir-AP", 3, 21);
  expect_run("sub-01_dir-PA", 8, 22);
}

TEST_F(Matching, StudyOverLimitOfRunsIsRejected) {
  std::string table = "run onset\n";
  for (int run = 1; run <= 100'001; ++run) table += std::to_string(run) + " 0\n";
  write_table("events.tsv", table);
  EXPECT_THAT(expect_input_error("dataset: {events: events.tsv}", "check"),
              contains_substrings({"events.tsv:100002", "100000 runs"}));
}

}  // namespace
}  // namespace deltabold::test
