#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "tests/end_to_end/group/map_study.hpp"

namespace deltabold::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

const std::size_t left = MapStudy::grid.get_index({4, 5, 5});    // (-15, 0, 0)
const std::size_t right = MapStudy::grid.get_index({14, 5, 5});  // (15, 0, 0)

std::string get_result_path(const std::string& test, const std::string& ending) {
  return "designs/d/group/contrast-a_test-" + test + "_" + ending;
}

io::Table read_significant_clusters(const MapStudy& study, const std::string& test) {
  return filter_rows(study.read_result_table(get_result_path(test, "clusters.tsv")), "significant", "1");
}

double evaluate_null_signal(int /*subject*/, const io::Point& /*mm*/) { return 0; }
double evaluate_opposite_blobs(int /*subject*/, const io::Point& mm) {
  return 2.5 * (evaluate_blob(mm, 15) - evaluate_blob(mm, -15));
}

TEST(GroupStage, EveryCorrectionFindsBothSignsAndLabelsThem) {
  const MapStudy study;
  study.write_maps("a", 16, evaluate_opposite_blobs);
  std::vector<float> atlas(MapStudy::grid.size());
  for (std::size_t i = 0; i < atlas.size(); ++i) atlas[i] = MapStudy::grid.get_centre(i)[0] < 0 ? 1 : 2;
  io::write_image(study / "atlas.nii.gz", MapStudy::grid, atlas);
  study.write_file("atlas.tsv", "index\tname\n1\twest\n2\teast\n");
  const std::vector<std::string> corrections{
      "cluster_permutation", "cluster_mass", "peak_permutation", "tfce",
      "cluster_fwe",         "cluster_fdr",  "peak_fwe",         "voxel_fdr"};
  std::string tests;
  for (std::size_t i = 0; i < corrections.size(); ++i)
    tests += fmt::format("t{}: {{effect: a, threshold: {{correction: {}, alpha: 0.01, extent: 5}}}}, ", i,
                         corrections[i]);
  EXPECT_THAT(
      run_expecting_success(
          study.make_command("group: {atlas: atlas.nii.gz, permutations: 500, tests: {" + tests + "}}"))
          .log,
      HasSubstr("under three voxels"));
  for (std::size_t i = 0; i < corrections.size(); ++i) {
    SCOPED_TRACE(corrections[i]);
    const std::string test = fmt::format("t{}", i);
    EXPECT_THAT(filter_rows(read_significant_clusters(study, test), "sign", "1").get_cells("label"),
                ElementsAre("east"));
    EXPECT_THAT(filter_rows(read_significant_clusters(study, test), "sign", "-1").get_cells("label"),
                ElementsAre("west"));
    const std::vector<float> z =
        study.read_map(get_result_path(test, "stat-z_desc-thresholded_statmap.nii.gz"));
    EXPECT_TRUE(z[left] < 0 && z[right] > 0 && z[0] == 0);
    EXPECT_LE(study.read_map(get_result_path(test, "stat-p_desc-corrected_statmap.nii.gz"))[left], 0.01);
  }
}

TEST(GroupStage, FewSubjectsGiveExactPValues) {
  const MapStudy study;
  study.write_maps("a", 8, [](int, const io::Point& mm) { return 5 * evaluate_blob(mm, 15); });
  run_expecting_success(
      study.make_command("group: {tests: {up: {effect: a, threshold: {sides: positive}}}}"));
  EXPECT_THAT(read_significant_clusters(study, "mean").get_numbers("cluster_p_perm"), ElementsAre(2.0 / 256));
  EXPECT_THAT(read_significant_clusters(study, "up").get_numbers("cluster_p_perm"), ElementsAre(1.0 / 256));
}

TEST(GroupStage, WarnsWhenSignificanceIsUnattainable) {
  const MapStudy study;
  study.write_maps("a", 5, [](int, const io::Point& mm) { return 9 * evaluate_blob(mm, 15); });
  EXPECT_THAT(run_expecting_success(study.make_command("")).log, HasSubstr("no p below 1/16"));
  EXPECT_EQ(study.read_result_table(get_result_path("mean", "clusters.tsv")).get_numbers("cluster_p_perm")[0],
            1.0 / 16);
}

TEST(GroupStage, RandomFieldsWarnWhereTheirAssumptionsFail) {
  const MapStudy study;
  study.write_maps("a", 12, evaluate_null_signal);
  study.write_participants("group", 12, [](int subject) { return std::to_string(subject % 2); });
  EXPECT_THAT(
      run_expecting_success(study.make_command(R"(
group:
  permutations: 0
  threshold: {correction: cluster_fwe, height: 0.01}
  tests: {two: {effect: a, between: group}})"))
          .log,
      AllOf(HasSubstr("a height above 0.001"), HasSubstr("under three voxels"), HasSubstr("Welch's test")));
}

TEST(GroupStage, SmallVolumeOutsideDataGivesEmptyTable) {
  const MapStudy study;
  study.write_maps("a", 8, evaluate_opposite_blobs);
  const std::string log = run_expecting_success(study.make_command(R"(
rois: {far: {sphere: [90, 0, 0], radius: 5}}
group: {tfce: true, threshold: {small_volume: far}})"))
                              .log;
  EXPECT_THAT(log, HasSubstr("\"far\" contains no voxel"));
  EXPECT_EQ(std::ranges::count(read_file(study / ("out/" + get_result_path("mean", "clusters.tsv"))), '\n'),
            1);
}

TEST(GroupStage, ResultsDependOnSeedAndNotOnThreads) {
  const MapStudy study;
  study.write_maps("a", 20, evaluate_null_signal);
  const auto make_cluster_table = [&](const std::string& seed, const std::string& threads) {
    std::vector<std::string> command = study.make_command(
        "group: {tfce: true, permutations: 300, threshold: {height: 0.01}}\nseed: " + seed);
    command.insert(command.end(), {"--threads", threads, "--force"});
    run_expecting_success(command);
    return read_file(study / ("out/" + get_result_path("mean", "clusters.tsv")));
  };
  EXPECT_EQ(make_cluster_table("1", "1"), make_cluster_table("1", "3"));
  EXPECT_NE(make_cluster_table("1", "1"), make_cluster_table("2", "1"));
}

TEST(GroupStage, SingleSubjectDropoutDoesNotRemoveRegion) {
  const MapStudy study;
  study.write_maps("a", 12, [](int subject, const io::Point& mm) {
    return subject == 7 && mm[0] > 5 ? not_available : 3 * evaluate_blob(mm, 15);
  });
  run_expecting_success(study.make_command(""));
  EXPECT_EQ(read_significant_clusters(study, "mean").get_row_count(), 1);
  EXPECT_THAT(read_significant_clusters(study, "mean").get_numbers("cluster_p_fwe"), Each(IsNan()));
  EXPECT_EQ(study.read_map(get_result_path("mean", "coverage.nii.gz"))[right], 11);
  EXPECT_EQ(study.read_map(get_result_path("mean", "stat-df_statmap.nii.gz"))[right], 10);

  EXPECT_THAT(run_expecting_success(study.make_command("group: {threshold: {correction: cluster_fwe}}")).log,
              HasSubstr("sub-07 (968)"));  // 8 planes
  EXPECT_TRUE(std::isnan(study.read_map(get_result_path("mean", "stat-t_statmap.nii.gz"))[right]));
}

TEST(GroupStage, FindsDifferencesOfGroupsAndOfSlopesBySubjectId) {
  const MapStudy study;
  const auto get_group = [](int subject) { return subject % 3; };
  const auto get_score = [](int subject) { return subject * 7 % 11 - 5; };
  study.write_maps("a", 45, [&](int subject, const io::Point& mm) {
    return get_group(subject) == 1 ? 3 * evaluate_blob(mm, -15) + get_score(subject) * evaluate_blob(mm, 15)
                                   : 0;
  });
  study.write_participants("group\tscore\tsite", 45, [&](int subject) {
    return fmt::format("{}\t{}\t{}", "xyz"[get_group(subject)],
                       subject == 3 ? "n/a" : std::to_string(get_score(subject)),
                       subject < 20 ? "north" : "south");
  });
  const std::string log = run_expecting_success(study.make_command(R"(
group:
  permutations: 500
  threshold: {alpha: 0.01}
  tests:
    two: {effect: a, between: {group: [z, y]}, adjust: [site]}
    three: {effect: a, between: group}
    slopes: {effect: a, between: {group: [y, x]}, covariate: score}
    subset: {effect: a, covariate: score, where: 'group == "y"'})"))
                              .log;
  EXPECT_THAT(log, HasSubstr("(score is n/a): sub-03"));
  EXPECT_THAT(read_significant_clusters(study, "two").get_numbers("sign"), ElementsAre(-1));
  EXPECT_THAT(read_significant_clusters(study, "three").get_numbers("x_mm"), ElementsAre(testing::Lt(0)));
  // Within about three standard errors of what was planted.
  EXPECT_NEAR(study.read_map(get_result_path("two", "stat-effect_statmap.nii.gz"))[left], -3, 1.1);
  EXPECT_NEAR(study.read_map(get_result_path("slopes", "stat-effect_statmap.nii.gz"))[right], 1, 0.4);
  EXPECT_NEAR(study.read_map(get_result_path("subset", "stat-effect_statmap.nii.gz"))[right], 1, 0.3);
  EXPECT_EQ(study.read_result_table(get_result_path("subset", "model.tsv")).get_row_count(), 15);
}

TEST(GroupStage, RecoversSimulatedCrossoverDifference) {
  const MapStudy study;
  const auto is_on_drug = [](int subject, int session) { return (subject + session) % 2 == 0; };
  std::string sessions = "participant_id\tsession\tdrug\n";
  for (const int session : {1, 2}) {
    const int subjects = session == 1 ? 21 : 20;
    // Participants differ far more than the drug changes them, so only a paired test finds it.
    study.write_maps(fmt::format("a_ses-{}", session), subjects, [&](int subject, const io::Point& mm) {
      return subject % 7 * 5 + session + (is_on_drug(subject, session) ? 2 * evaluate_blob(mm, 15) : 0);
    });
    for (int subject = 1; subject <= subjects; ++subject)
      sessions +=
          fmt::format("{}\t{}\t{}\n", subject, session, is_on_drug(subject, session) ? "dopa" : "placebo");
  }
  study.write_file("participants.tsv", sessions);
  const std::string log = run_expecting_success(study.make_command(R"(
group: {tests: {drug: {effect: a, within: {drug: [dopa, placebo]}, adjust: [session]}}}
rois: {planted: {sphere: [15, 0, 0], radius: 8}})"))
                              .log;
  EXPECT_THAT(log, testing::ContainsRegex("leaves out participants [^\n]*: sub-21"));
  EXPECT_THAT(read_significant_clusters(study, "drug").get_numbers("x_mm"),
              ElementsAre(testing::DoubleNear(15, 8)));
  const io::Table test = filter_rows(study.read_result_table("rois/tests.tsv"), "test", "drug");
  EXPECT_EQ(test.get_numbers("df2")[0], 18);
  EXPECT_NEAR(test.get_numbers("estimate")[0], 2, 0.35);  // three standard errors
  EXPECT_EQ(study.read_result_table(get_result_path("mean", "model.tsv")).get_row_count(),
            21);  // a participant counts once
}

TEST(GroupStage, ConjunctionRequiresEveryEffect) {
  const MapStudy study;
  study.write_maps(
      "a", 16, [](int, const io::Point& mm) { return 2 * (evaluate_blob(mm, 15) + evaluate_blob(mm, -15)); });
  study.write_maps("b", 16, [](int, const io::Point& mm) { return 2 * evaluate_blob(mm, 15); });
  run_expecting_success(study.make_command(
      "group: {conjunctions: {both: [a, d.b], strict: {effects: [a, b], threshold: {height: 1e-5}}}}"));
  EXPECT_THAT(filter_rows(study.read_result_table("conjunctions/both_clusters.tsv"), "significant", "1")
                  .get_numbers("x_mm"),
              ElementsAre(testing::Gt(0)));
  const std::vector<float> a = study.read_map(get_result_path("mean", "stat-t_statmap.nii.gz"));
  const std::vector<float> b = study.read_map("designs/d/group/contrast-b_test-mean_stat-t_statmap.nii.gz");
  const std::vector<float> mask = study.read_map("conjunctions/both_mask.nii.gz");
  for (std::size_t i = 0; i < mask.size(); ++i)
    EXPECT_EQ(mask[i], std::min(a[i], b[i]) > 3.732834 ? 1 : 0);  // t(15) at 0.001
  EXPECT_LT(study.read_result_table("conjunctions/strict_clusters.tsv").get_numbers("cluster_k")[0],
            study.read_result_table("conjunctions/both_clusters.tsv").get_numbers("cluster_k")[0]);
}

TEST(GroupStage, RejectsInvalidTestsBeforeWriting) {
  const MapStudy study;
  study.write_maps("a", 8, evaluate_null_signal);
  study.write_participants("group\tcode\tage", 8, [](int subject) {
    return fmt::format("{}\t{}\t{}", subject < 5 ? "x" : "y", subject < 5 ? 0 : 1, 20 + subject);
  });
  const auto error_message = [&](const std::string& test) {
    return run_expecting_error(study.make_command("group: {tests: {t: {effect: a, " + test + "}}}"));
  };
  EXPECT_THAT(error_message("between: group, adjust: [code]"),
              AllOf(HasSubstr("rank deficient"), HasSubstr("code")));
  EXPECT_THAT(error_message("where: age < 23"), HasSubstr("sub-01, sub-02"));
  EXPECT_THAT(error_message("where: age < 26, between: group"), HasSubstr("y has only sub-05"));
  EXPECT_THAT(error_message("between: {group: [x, w]}"), HasSubstr("\"w\""));
  EXPECT_THAT(error_message("covariate: group"), HasSubstr("participants.tsv"));
  EXPECT_THAT(error_message("covariate: agee"), HasSubstr("age"));
  EXPECT_THAT(error_message("within: group"), HasSubstr("sessions: separate"));
  EXPECT_THAT(error_message("threshold: {small_volume: none}"), HasSubstr("no ROI"));
  EXPECT_THAT(run_expecting_error(study.make_command("group: {conjunctions: {c: [a, a]}}")),
              HasSubstr("two or more"));

  study.write_participants("group", 8, [](int subject) { return std::string(1, "xyXy"[subject % 4]); });
  EXPECT_THAT(error_message("between: group"), HasSubstr("differ only in spelling"));
  EXPECT_THAT(error_message("adjust: [group]"), HasSubstr("differ only in spelling"));
  study.write_participants("age", 7, [](int subject) { return std::to_string(subject); });
  EXPECT_THAT(error_message("covariate: age"), HasSubstr("sub-08"));
  io::write_image(study / "sub-04_a.nii", {{2, 2, 2}}, std::vector<float>(8, 1));
  EXPECT_THAT(run_expecting_error(study.make_command("")), HasSubstr("sub-04_a.nii"));
  EXPECT_FALSE(std::filesystem::exists(study / "out"));
}

TEST(GroupStage, SmallVolumeChosenByTheSameTestIsNoFinding) {
  const MapStudy study;
  study.write_maps("a", 12, [](int, const io::Point& mm) { return 3 * evaluate_blob(mm, 0); });
  std::vector<std::string> command = study.make_command(R"(
rois: {peak: {cluster: d.a, near: [0, 0, 0]}}
group: {permutations: 99, tests: {again: {effect: a, threshold: {small_volume: peak}}}}
report: {viewer: false})");
  command[0] = "run";
  EXPECT_THAT(run_expecting_success(command).log, HasSubstr("is circular, and so is no finding"));
  EXPECT_THAT(read_file(study / "out/designs/d/group/contrast-a_test-again_statmap.json"),
              HasSubstr("\"Circular\": true"));
}

TEST(GroupStage, PrecisionWeightsNeedValidVarianceImages) {
  const MapStudy study;
  study.write_maps("a", 8, [](int, const io::Point&) { return 1; });
  study.write_maps("negative", 8, [](int, const io::Point&) { return -9; });
  study.write_maps("positive", 8, [](int, const io::Point&) { return 9; });
  EXPECT_THAT(run_expecting_error(study.make_command("group: {weights: precision}")),
              HasSubstr("variances: {a: PATTERN}"));
  const auto write_config = [&](const std::string& name) {
    return study.write_file("mixed.yaml",
                            "output: out\ngroup: {weights: precision, permutations: 99}\n"
                            "designs: {d: {maps: {a: 'sub-{subject}_a.nii'}, variances: {a: 'sub-{subject}_" +
                                name + ".nii'}}}");
  };
  EXPECT_THAT(run_expecting_error({"group", write_config("negative")}), HasSubstr("_negative.nii"));
  run_expecting_success({"group", write_config("positive")});
  // The first-level variance of 9 far exceeds the noise variance of 1, so ReML leaves nothing between
  // participants.
  EXPECT_THAT(
      study.read_map("designs/d/group/contrast-a_test-mean_stat-variance_desc-between_statmap.nii.gz"),
      testing::Each(0));
}

TEST(GroupStage, MapOnAnotherScaleIsReported) {
  const MapStudy study;
  study.write_maps("a", 8, [](int subject, const io::Point&) { return subject == 5 ? 100 : 0; });
  EXPECT_THAT(run_expecting_success(study.make_command("")).log,
              testing::ContainsRegex("another scale.*: sub-05\n"));
}

}  // namespace
}  // namespace deltabold::test
