#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "deltabold/inference/participant_test.hpp"
#include "deltabold/io/distance.hpp"
#include "deltabold/stats/classical.hpp"
#include "tests/end_to_end/group/map_study.hpp"

namespace deltabold::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::Not;

io::Table read_roi_rows(const MapStudy& study, const std::string& table, const std::string& roi) {
  return filter_rows(study.read_result_table("rois/" + table + ".tsv"), "roi", roi);
}

double get_trait(int subject) { return subject * 5 % 7; }

void write_traits(const MapStudy& study, int subjects) {
  study.write_participants("trait\tage", subjects, [](int subject) {
    return fmt::format("{}\t{}", get_trait(subject), 20 + subject);
  });
}

TEST(Rois, AverageCoveredVoxelsOfSpheresMasksAndAtlases) {
  const MapStudy study;
  study.write_maps("a", 4, [](int subject, const io::Point& mm) {
    return subject == 2 && mm[0] > 12 ? not_available : 0;
  });
  // Two mirrored voxels, which take in x from 1 to 21 and from -19 to 1.
  io::write_image(study / "atlas.nii", {{2, 1, 1}, {{{-20, 0, 0, 11}, {0, 40, 0, 0}, {0, 0, 40, 0}}}},
                  std::vector<float>{4, 9});
  study.write_file("names.tsv", "index\tname\n4\teast\n9\twest\n");
  const std::string log = run_expecting_success(study.make_command(R"(
rois:
  ball: {sphere: [15, 0, 0], radius: 3}
  atlas: {labels: atlas.nii, names: names.tsv}
  joined: {labels: atlas.nii, label: [4, 9], inside: left}
  high: {mask: atlas.nii, above: 5}
  outside: {sphere: [90, 0, 0], radius: 3})"))
                              .log;
  const io::Table regions = study.read_result_table("rois/regions.tsv");
  EXPECT_THAT(regions.get_cells("roi"),
              ElementsAre("ball", "atlas.east", "atlas.west", "joined", "high", "outside"));
  EXPECT_THAT(regions.get_numbers("n_voxels"), ElementsAre(7, 7 * 121, 7 * 121, 6 * 121, 7 * 121, 0));
  EXPECT_THAT(read_roi_rows(study, "values", "ball").get_numbers("n_voxels"), ElementsAre(7, 1, 7, 7));
  EXPECT_THAT(read_roi_rows(study, "values", "outside").get_numbers("value"), Each(IsNan()));
  EXPECT_THAT(log, AllOf(HasSubstr("\"outside\" is n/a"),
                         HasSubstr("\"ball\" is less than half covered for: sub-02")));

  const std::vector<float> map = io::read_volume(study / "sub-03_a.nii").values;
  double sum = 0;
  for (std::size_t i = 0; i < map.size(); ++i)
    sum += io::compute_distance(MapStudy::grid.get_centre(i), {15, 0, 0}) <= 3 ? map[i] : 0;
  EXPECT_NEAR(read_roi_rows(study, "values", "ball").get_numbers("value")[2], sum / 7, 1e-12);
}

TEST(Rois, ConjunctionClustersAreCorrelatedAndCorrectedTogether) {
  const MapStudy study;
  study.write_maps(
      "a", 20, [](int, const io::Point& mm) { return 2 * (evaluate_blob(mm, 15) + evaluate_blob(mm, -15)); });
  study.write_maps("b", 20, [](int subject, const io::Point& mm) {
    return 2 * evaluate_blob(mm, -15) + (2 + get_trait(subject) / 2) * evaluate_blob(mm, 15);
  });
  write_traits(study, 20);
  const std::string log = run_expecting_success(study.make_command(R"(
group: {conjunctions: {both: [a, b]}, tests: {slope: {effect: b, covariate: trait}}}
rois:
  west: {conjunction: both, near: [-12, 0, 0]}
  east: {conjunction: both, near: [12, 0, 0]}
  none: {conjunction: both, near: [0, 15, 15], radius: 3}
  picked: {cluster: slope, near: [12, 0, 0]}
correlations:
  main: {rois: [west, east, none], effect: b, with: trait}
  dipped: {rois: picked, effect: b, with: trait, adjust: age, family: other})"))
                              .log;
  const io::Table east = read_roi_rows(study, "correlations", "east");
  std::vector<double> traits;
  for (int subject = 1; subject <= 20; ++subject) traits.push_back(get_trait(subject));
  const stats::Correlation expected = stats::compute_pearson(
      filter_rows(read_roi_rows(study, "values", "east"), "effect", "d.b").get_numbers("value_left_out"),
      traits);
  EXPECT_NEAR(east.get_numbers("r")[0], expected.r, 1e-12);
  EXPECT_DOUBLE_EQ(east.get_numbers("p_corrected")[0], 2 * east.get_numbers("p")[0]);
  EXPECT_THAT(study.read_result_table("rois/correlations.tsv").get_numbers("p_corrected"),
              ElementsAre(testing::Gt(0.05), testing::Lt(0.001), IsNan(), IsNan()));
  EXPECT_THAT(study.read_result_table("rois/correlations.tsv").get_numbers("circular"),
              ElementsAre(0, 0, 0, 1));
  EXPECT_EQ(read_roi_rows(study, "influence", "east").get_row_count(), 20);
  EXPECT_THAT(log, AllOf(HasSubstr("\"none\" is n/a"), HasSubstr("\"picked\" is circular")));
}

TEST(Rois, LeaveOneOutRemovesSelectionBias) {
  const MapStudy study;
  study.write_maps("a", 30, [](int, const io::Point&) { return 0; });
  run_expecting_success(study.make_command(
      "group: {permutations: 0, threshold: {height: 0.02, sides: positive}}\nrois: {noise: "
      "{cluster: a, near: [0, 0, 0], radius: 50}}"));
  const io::Table values = study.read_result_table("rois/values.tsv");
  const inference::TestResult unbiased = inference::test_mean(values.get_numbers("value_left_out"));
  EXPECT_GT(inference::test_mean(values.get_numbers("value")).statistic, 2.15);  // the height itself
  EXPECT_LT(unbiased.statistic, 2.15);
  EXPECT_NEAR(study.read_result_table("rois/tests.tsv").get_numbers("statistic")[0], unbiased.statistic,
              1e-5);  // single precision
}

TEST(Rois, ClusterWithoutCorrectedPIsCircularAndNoFinding) {
  const MapStudy study;
  study.write_maps("a", 20, [](int subject, const io::Point& mm) {
    return (3 + get_trait(subject)) * evaluate_blob(mm, 15);
  });
  write_traits(study, 20);
  const auto run_with = [&](const std::string& correction) {
    return run_expecting_success(
               study.make_command("group: {permutations: 200, threshold: {correction: " + correction + R"(}}
rois: {cluster: {cluster: a, near: [15, 0, 0]}, ball: {sphere: [-15, 0, 0], radius: 3}}
correlations: {c: {effect: a, with: trait}})"))
        .log;
  };
  const auto expect_cluster_row = [&](bool is_circular) {
    for (const char* name : {"tests", "correlations"}) {
      const io::Table table = study.read_result_table(fmt::format("rois/{}.tsv", name));
      EXPECT_THAT(table.get_numbers("left_out"), ElementsAre(1, 0));
      EXPECT_THAT(table.get_numbers("circular"), ElementsAre(is_circular ? 1 : 0, 0));
      EXPECT_EQ(std::isnan(table.get_numbers("p_corrected")[0]), is_circular);
      EXPECT_DOUBLE_EQ(table.get_numbers("p_corrected")[1],
                       std::min(1.0, (is_circular ? 1 : 2) * table.get_numbers("p")[1]));
    }
  };
  EXPECT_THAT(run_with("cluster_permutation"),
              AllOf(HasSubstr("trait in cluster"), HasSubstr("(mean) in cluster")));
  expect_cluster_row(false);
  EXPECT_THAT(run_with("none"), AllOf(HasSubstr("trait in ball"), Not(HasSubstr(" in cluster"))));
  expect_cluster_row(true);
}

TEST(Rois, ClusterOfNoiseIsCircularOnlyForParticipantsWhoChoseIt) {
  const MapStudy study;
  study.write_maps("a", 30, [](int, const io::Point&) { return 0; });
  write_traits(study, 30);
  run_expecting_success(study.make_command(R"(
group:
  permutations: 200
  threshold: {height: 0.02}
  tests:
    young: {effect: a, where: age <= 35}
    old: {effect: a, where: age > 35}
    slope: {effect: a, covariate: trait}
rois: {noise: {cluster: young, near: [0, 0, 0], radius: 50}})"));
  const io::Table tests = study.read_result_table("rois/tests.tsv");
  EXPECT_THAT(tests.get_cells("test"), ElementsAre("mean", "young", "old", "slope"));
  EXPECT_THAT(tests.get_numbers("circular"), ElementsAre(1, 1, 0, 1));
}

TEST(Rois, ClusterOfSlopeGivesExcludedValuesToResemblingVariable) {
  const MapStudy study;
  study.write_maps(
      "a", 20, [](int subject, const io::Point& mm) { return get_trait(subject) * evaluate_blob(mm, 15); });
  study.write_participants("trait\tproxy", 20, [](int subject) {
    return fmt::format("{}\t{}", get_trait(subject), get_trait(subject) + subject % 2);
  });
  run_expecting_success(study.make_command(R"(
group: {permutations: 200, tests: {slope: {effect: a, covariate: trait}}}
rois: {r: {cluster: slope, near: [15, 0, 0]}}
correlations: {same: {effect: a, with: trait}, proxy: {effect: a, with: proxy}})"));
  EXPECT_THAT(study.read_result_table("rois/correlations.tsv").get_numbers("circular"), ElementsAre(1, 0));
  EXPECT_EQ(filter_rows(study.read_result_table("rois/influence.tsv"), "name", "proxy").get_numbers("value"),
            study.read_result_table("rois/values.tsv").get_numbers("value_left_out"));
}

TEST(Rois, ReportsInfluentialParticipant) {
  const MapStudy study;
  study.write_maps("a", 20, [](int subject, const io::Point& mm) {
    return subject == 7 ? 12 * evaluate_blob(mm, 15) : 0;
  });
  study.write_participants(
      "score", 20, [](int subject) { return fmt::format("{}", subject == 7 ? 20 : get_trait(subject)); });
  const std::string log = run_expecting_success(study.make_command(R"(
group: {permutations: 100, tests: {slope: {effect: a, covariate: score, variance: equal}}}
rois: {east: {sphere: [15, 0, 0], radius: 6}, west: {sphere: [-15, 0, 0], radius: 6}}
correlations: {c: {effect: a, with: score}})"))
                              .log;
  EXPECT_THAT(study.read_result_table("rois/correlations.tsv").get_cells("decisive_participant"),
              ElementsAre("sub-07", "n/a"));
  EXPECT_THAT(filter_rows(study.read_result_table("rois/tests.tsv"), "test", "slope")
                  .get_cells("decisive_participant"),
              ElementsAre("sub-07", "n/a"));
  EXPECT_THAT(log, HasSubstr("sub-07"));
  EXPECT_THAT(read_file(study / "out/report.html"), HasSubstr("one participant, sub-07"));
}

TEST(Rois, PrecisionWeightsComeFromMeanVarianceOfVoxels) {
  const TemporaryDirectory directory;
  const io::Grid grid{.shape = {2, 1, 1}};
  const std::vector<float> effects{1, 1.25, 1.5, 2}, variances{2, 4, 8, 16};
  for (std::size_t i = 0; i < effects.size(); ++i) {
    io::write_image(directory / fmt::format("sub-{}_effect.nii", i + 1), grid,
                    std::vector<float>(2, effects[i]));
    io::write_image(directory / fmt::format("sub-{}_variance.nii", i + 1), grid,
                    std::vector<float>{variances[i] - 1, variances[i] + 1});
  }
  run_expecting_success({"group", directory.write_file("study.yaml", R"(
output: out
designs: {d: {maps: {a: 'sub-{subject}_effect.nii'}, variances: {a: 'sub-{subject}_variance.nii'}}}
group: {weights: precision}
rois: {r: {sphere: [0, 0, 0], radius: 20}})")});
  // The effects vary less than their variances imply, so the between-participant variance is 0.
  const double expected =
      (1 / 2.0 + 1.25 / 4 + 1.5 / 8 + 2 / 16.0) / (1 / 2.0 + 1 / 4.0 + 1 / 8.0 + 1 / 16.0);
  EXPECT_NEAR(io::read_table(directory / "out/rois/tests.tsv").get_numbers("estimate")[0], expected, 1e-6);
}

TEST(Rois, ThreeSessionTestUsesOnlyCompleteCases) {
  const MapStudy study;
  for (const int session : {1, 2, 3}) {
    study.write_maps(fmt::format("a_ses-{}", session), 8, [&](int subject, const io::Point& mm) {
      return subject == 2 && session == 2 && mm[0] > 0 ? not_available : 0;
    });
  }
  run_expecting_success(
      study.make_command("group: {permutations: 0, tests: {time: {effect: a, within: session}}}\n"
                         "rois: {east: {sphere: [15, 0, 0], radius: 3}}"));
  const io::Table test = filter_rows(study.read_result_table("rois/tests.tsv"), "test", "time");
  EXPECT_THAT(test.get_numbers("n"), ElementsAre(7));
  EXPECT_THAT(test.get_numbers("df2"), ElementsAre(5));  // Hotelling's: n less the two differences
}

TEST(Rois, RejectsTwoRoisOnSameCluster) {
  const MapStudy study;
  study.write_maps("a", 10, [](int, const io::Point& mm) { return 4 * evaluate_blob(mm, 0); });
  const auto make_roi_command = [&](const char* first, const char* second) {
    return study.make_command(
        fmt::format("rois: {{l: {{cluster: a, near: [-5, 0, 0]{}}}, r: {{cluster: a, near: [5, 0, 0]{}}}}}",
                    first, second));
  };
  EXPECT_THAT(run_expecting_error(make_roi_command("", "")), HasSubstr("the same cluster"));
  run_expecting_success(make_roi_command(", inside: left", ", inside: right"));
  EXPECT_THAT(study.read_result_table("rois/regions.tsv").get_numbers("x_mm"),
              ElementsAre(testing::Lt(-3), testing::Gt(3)));
}

TEST(Rois, ChangedInputsInvalidateStoredResults) {
  const MapStudy study;
  study.write_maps("a", 8, [](int subject, const io::Point&) { return get_trait(subject); });
  const auto make_command = [&] {
    return study.make_command(
        "rois: {ball: {sphere: [0, 0, 0], radius: 9}}\ncorrelations: {c: {effect: a, with: trait}}");
  };
  write_traits(study, 8);
  run_expecting_success(make_command());
  const double r = study.read_result_table("rois/correlations.tsv").get_numbers("r")[0];
  study.write_participants("trait", 8, [](int subject) { return fmt::format("{}", -get_trait(subject)); });
  run_expecting_success(make_command());
  EXPECT_DOUBLE_EQ(study.read_result_table("rois/correlations.tsv").get_numbers("r")[0], -r);
}

TEST(Rois, RejectsInvalidRoisAndCorrelations) {
  const MapStudy study;
  study.write_maps("a", 5, [](int, const io::Point&) { return 0; });
  write_traits(study, 5);
  io::write_image(study / "blurred.nii", {{1, 1, 1}}, std::vector<float>{0.5});
  io::write_image(study / "lost.nii", {.shape = {1, 1, 1}, .space_code = 0}, std::vector<float>{1});
  const auto error_message = [&](const std::string& roi, const std::string& rest = "") {
    return run_expecting_error(study.make_command("rois: {r: {" + roi + "}}\n" + rest));
  };
  EXPECT_THAT(error_message("sphere: [0, 0, 0]"), HasSubstr("radius"));
  EXPECT_THAT(error_message("sphere: [0, 0, 0], radius: 3, mask: lost.nii"), HasSubstr("exactly one way"));
  EXPECT_THAT(error_message("labels: blurred.nii"), HasSubstr("integer labels"));
  EXPECT_THAT(error_message("mask: lost.nii"), HasSubstr("neither a qform nor an sform"));
  EXPECT_THAT(error_message("conjunction: c, near: [0, 0, 0]"), HasSubstr("no conjunction"));
  EXPECT_THAT(
      error_message("sphere: [0, 0, 0], radius: 3", "correlations: {c: {rois: q, effect: a, with: trait}}"),
      HasSubstr("no ROI \"q\""));
  EXPECT_THAT(error_message("sphere: [0, 0, 0], radius: 3",
                            "correlations: {c: {effect: a, with: trait, where: age < 23}}"),
              HasSubstr("sub-01, sub-02"));
}

}  // namespace
}  // namespace deltabold::test
