#include <boost/algorithm/string/replace.hpp>
#include <numeric>

#include "deltabold/roi/region.hpp"
#include "tests/end_to_end/neural/study.hpp"

namespace deltabold::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string comparison = "comparisons: {signal: {designs: [policy, errors]}}\n";
constexpr io::Point in_striatum{12, 10, -6};

double read_selection_value(const Workspace& study, const std::string& column, const std::string& design,
                            const std::string& roi = "striatum") {
  return select_number(study.read_result("comparisons/selection.tsv"), column,
                       {{"roi", roi}, {"design", design}});
}

io::Image read_group_map(const Workspace& study, const std::string& name) {
  return io::read_volume(study / ("out/comparisons/signal/group/" + name + ".nii.gz"));
}

TEST(Comparison, SelectsPolicyDesignOnlyWhereSimulated) {
  const BanditStudy study;
  study.run_analysis(comparison);
  EXPECT_GT(read_selection_value(study, "protected_exceedance", "policy"), 0.95);
  EXPECT_EQ(read_selection_value(study, "wins", "policy"), 8);
  EXPECT_GT(read_selection_value(study, "log_evidence", "policy"),
            read_selection_value(study, "log_evidence", "errors") + 1);
  EXPECT_THAT(study.read_result("comparisons/values.tsv").get_cells("method"), Each("group_prior"));

  EXPECT_EQ(read_selection_value(study, "predicts", "policy"), 1);
  for (const char* design : {"policy", "errors"}) {
    EXPECT_EQ(read_selection_value(study, "predicts", design, "elsewhere"), 0);
    EXPECT_LT(read_selection_value(study, "protected_exceedance", design, "elsewhere"), 0.95);
  }
  const io::Image best = read_group_map(study, "best_dseg");
  EXPECT_EQ(roi::sample_value(best, in_striatum), 1);
  const space::Mask inactive_region = roi::make_sphere(best.grid, {0, -60, 30}, 40);
  EXPECT_THAT(inactive_region.gather_values(best.values), Each(0));
  const io::Image pxp = read_group_map(study, "design-policy_stat-pxp_statmap");
  EXPECT_GT(roi::sample_value(pxp, in_striatum), 0.5);
  EXPECT_EQ(roi::compute_average(inactive_region, pxp.values).voxel_count, 0);
}

TEST(Comparison, SelectsQLearningDesignWhenSimulated) {
  const BanditStudy study({.signal = q_errors});
  study.run_analysis(comparison);
  EXPECT_GT(read_selection_value(study, "protected_exceedance", "errors"), 0.95);
  EXPECT_EQ(read_selection_value(study, "wins", "errors"), 8);
  EXPECT_EQ(roi::sample_value(read_group_map(study, "best_dseg"), in_striatum), 2);
}

TEST(Comparison, TakesOneRunAndMoreThanTwoDesignsUnderSpmSettings) {
  const BanditStudy study({.signal = q_errors, .participant_count = 5, .runs = 1, .noise = 0.7});
  study.run_analysis("comparisons: {signal: {designs: [plain, policy, errors]}}", "preset: spm");
  EXPECT_THAT(study.read_result("comparisons/values.tsv").get_cells("method"), Each("group_prior"));
  EXPECT_EQ(read_selection_value(study, "wins", "errors"), 5);
  EXPECT_EQ(roi::sample_value(read_group_map(study, "best_dseg"), in_striatum), 3);
}

TEST(Comparison, NestedDesignHasZeroEvidenceAndSessionsAreSummed) {
  const BanditStudy study(
      {.signal = q_errors, .participant_count = 4, .runs = 2, .more = "sessions: {drug: [a, b]}"});
  std::string config = BanditStudy::make_config("comparisons: {signal: {designs: [plain, errors]}}");
  boost::replace_first(config, "cue: {duration: 0}, ", "");
  boost::replace_first(config, "bids: bids,", "bids: bids, sessions: separate,");
  study.run_command(config, "group");
  const io::Table values = study.read_result("comparisons/values.tsv");
  EXPECT_THAT(select_numbers(values, "log_evidence", {{"design", "plain"}}), Each(0));
  const std::vector<double> sessions =
      select_numbers(values, "log_evidence", {{"design", "errors"}, {"roi", "striatum"}});
  ASSERT_EQ(sessions.size(), 8);
  EXPECT_EQ(read_selection_value(study, "n", "errors"), 4);
  EXPECT_NEAR(read_selection_value(study, "log_evidence", "errors"),
              std::accumulate(sessions.begin(), sessions.end(), 0.0) / 4, 1e-9);
  EXPECT_EQ(roi::sample_value(read_group_map(study, "best_dseg"), in_striatum), 2);
}

TEST(Comparison, GivesTheSameResultsAfterFirstLevelForEachParticipant) {
  const BanditStudy study({.participant_count = 3, .runs = 1});
  const std::string config = study.write_file("study.yaml", BanditStudy::make_config(comparison));
  run_expecting_success({"group", config, "--output", study / "together"});
  for (const char* label : {"01", "02", "03"})
    run_expecting_success({"first-level", config, "--participant-label", label, "--output", study / "apart"});
  run_expecting_success({"group", config, "--output", study / "apart"});
  for (const std::string file :
       {"comparisons/values.tsv",
        "comparisons/signal/sub-02/sub-02_task-bandit_design-errors_stat-logevidence_statmap.nii.gz"})
    EXPECT_EQ(read_file(study / ("apart/" + file)), read_file(study / ("together/" + file))) << file;
}

TEST(Neural, EmptyRoiIsMissingWithWarning) {
  const BanditStudy study({.participant_count = 3, .runs = 2});
  const std::string log = study.run_analysis(
      "  outside: {sphere: [70, 66, 70], radius: 12}\n  none: {cluster: policy.delta, near: [70, 66, 70]}\n" +
      comparison +
      "sweeps: {kappa: {parameter: pg.kappa, effect: policy.delta, points: 2, rois: [outside, none]}}\n"
      "time_courses: {all: {event: policy.outcome, rois: [outside, none]}}");
  EXPECT_THAT(log, contains_substrings(
                       {"\"outside\" has no voxel with data, and is n/a in its comparisons, sweeps and "
                        "time courses, for: sub-01, sub-02, sub-03",
                        "\"none\" has no leave-one-out"}));
  EXPECT_EQ(read_selection_value(study, "n", "policy", "none"), 0);
  EXPECT_THAT(study.read_result("sweeps/peaks.tsv").get_cells("peak"), Each("n/a"));
  EXPECT_THAT(study.read_result("sweeps/values.tsv").get_cells("effect"), Each("n/a"));
  EXPECT_THAT(study.read_result("time_courses/group.tsv").get_cells("mean"), Each("n/a"));
}

TEST(LeaveOneOut, UsesClusterDefinedByOtherParticipants) {
  const BanditStudy study({.runs = 2, .noise = 3});
  study.run_analysis(
      "  found: {cluster: policy.delta, near: [12, 10, -6], radius: 20}\n" + comparison +
          "sweeps: {kappa: {parameter: pg.kappa, effect: policy.delta, points: 2, rois: found}}\n"
          "time_courses: {all: {event: policy.outcome, window: [4, 5], rois: found}}",
      "smoothing: 18");
  const io::Table values = study.read_result("rois/values.tsv");
  const Row actual{{"roi", "found"}, {"effect", "policy.delta"}};
  const std::vector<double> sizes = select_numbers(values, "n_voxels_left_out", actual);
  ASSERT_NE(sizes, select_numbers(values, "n_voxels", actual));
  EXPECT_EQ(select_numbers(study.read_result("comparisons/values.tsv"), "n_voxels",
                           {{"roi", "found"}, {"design", "errors"}}),
            sizes);
  EXPECT_EQ(select_numbers(study.read_result("sweeps/peaks.tsv"), "n_voxels"), sizes);
  EXPECT_EQ(select_numbers(study.read_result("time_courses/values.tsv"), "n_voxels"), sizes);
  EXPECT_THAT(
      select_numbers(study.read_result("comparisons/selection.tsv"), "left_out", {{"design", "errors"}}),
      ElementsAre(0, 0, 1));
}

TEST(LeaveOneOut, FlagsClusterThatDoesNotSurviveCorrection) {
  const BanditStudy study({.signal = "3 * true_kappa * reward", .runs = 2});
  std::string config =
      BanditStudy::make_config("  found: {cluster: slope, near: [12, 10, -6]}\n" + comparison);
  boost::replace_first(config, "group: {",
                       "group: {tests: {slope: {effect: plain.outcome, covariate: true_kappa}}, ");
  EXPECT_THAT(study.run_command(config, "group"), contains_substrings({"\"found\"", "are circular"}));
  EXPECT_THAT(
      select_numbers(study.read_result("comparisons/selection.tsv"), "circular", {{"design", "errors"}}),
      ElementsAre(0, 0, 1));
}

TEST(Resuming, ReadsNoBoldForNewGridOrNewTimeCourse) {
  const BanditStudy study({.participant_count = 3, .runs = 2});
  const std::string sweep =
      "sweeps: {kappa: {parameter: pg.kappa, effect: policy.delta, rois: striatum, points: ";
  study.run_analysis(comparison + sweep + "2}}");
  study.corrupt_images();
  study.run_analysis(comparison + sweep +
                     "3}}\ntime_courses: {all: {event: policy.outcome, rois: striatum}}");
  EXPECT_GT(read_selection_value(study, "log_evidence", "policy"), 1);
  EXPECT_EQ(study.read_result("sweeps/group.tsv").get_row_count(), 3 + 1);
  EXPECT_EQ(study.read_result("time_courses/group.tsv").get_row_count(), 11);

  study.run_analysis("");
  for (const char* directory : {"out/comparisons", "out/sweeps", "out/time_courses", "out/rois/series"})
    EXPECT_FALSE(std::filesystem::exists(study / directory)) << directory;
  const std::string changed = BanditStudy::make_config(comparison, "high_pass: 100");
  EXPECT_THAT(
      run_expecting_error({"group", study.write_file("study.yaml", changed), "--output", study / "out"}),
      HasSubstr("_bold.nii.gz"));
}

TEST(Neural, IsByteIdenticalOnAnyNumberOfThreadsAndFromCache) {
  const BanditStudy study({.participant_count = 3, .runs = 2});
  const std::string config =
      BanditStudy::make_config(comparison +
                               "sweeps: {alpha: {parameter: q.alpha, effect: errors.c, points: 3}}\n"
                               "time_courses: {delta: {event: policy.outcome, by: delta}}\n");
  run_expecting_success(
      {"group", study.write_file("one.yaml", config), "--threads", "1", "--output", study / "one"});
  run_expecting_success({"group", study.write_file("two.yaml", config + "cache: cache"), "--threads", "2",
                         "--output", study / "two"});
  for (const std::string file :
       {"comparisons/values.tsv", "comparisons/signal/group/design-errors_stat-pxp_statmap.nii.gz",
        "sweeps/values.tsv", "time_courses/values.tsv"})
    EXPECT_EQ(read_file(study / ("one/" + file)), read_file(study / ("two/" + file))) << file;
}

TEST(Neural, RejectsInvalidConfigBeforeAnalysis) {
  const BanditStudy study({.participant_count = 3, .runs = 1});
  const std::string sweep = "sweeps: {s: {parameter: ";
  const std::string course = "time_courses: {t: {event: ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"comparisons: {c: {designs: [policy, policy]}}", "each named once"},
      {"comparisons: {c: {designs: [policy, erors]}}", "no design \"erors\""},
      {"comparisons: {c: {designs: [policy, errors], rois: [insula]}}", "no ROI \"insula\""},
      {sweep + "pg.kapa, effect: policy.delta}}", "pg.kappa"},
      {sweep + "pg.kappa, effect: policy.delta, values: [0, 2]}}", "kappa"},
      {sweep + "pg.kappa, effect: policy.delta, values: [0, 1], points: 3}}", "given twice"},
      {sweep + "q.beta, effect: errors.c}}", "same at every value"},
      {course + "outcome}}", "several designs"},
      {course + "policy.outcome, by: rewad}}", "rewad"},
      {course + "policy.outcome, by: previous(reward)}}", "is n/a"},
      {course + "policy.outcome, by: onset, bins: 10, step: 0.5}}", "no degree of freedom"}};
  for (const auto& [keys, error_text] : cases)
    EXPECT_THAT(study.expect_input_error(BanditStudy::make_config(keys), "group"),
                contains_substrings({"study.yaml:", error_text}));
  EXPECT_THAT(
      study.expect_input_error(
          BanditStudy::make_config("  found: {cluster: policy.delta, near: [0, 0, 0]}", "rois: found"),
          "group"),
      HasSubstr("is a cluster"));
  EXPECT_THAT(study.expect_input_error(
                  BanditStudy::make_config("  far: {sphere: [500, 0, 0], radius: 5}", "rois: far"), "group"),
              HasSubstr("contains no voxel"));
}

}  // namespace
}  // namespace deltabold::test
