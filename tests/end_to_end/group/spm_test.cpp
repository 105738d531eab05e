#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/end_to_end/group/map_study.hpp"

namespace deltabold::test {
namespace {

using testing::NanSensitiveDoubleNear;
using testing::Pointwise;

// SPM forms its contrasts from betas that were stored in single precision.
constexpr double tolerance = 1e-5;

std::filesystem::path get_spm_path(const std::string& relative) {
  return get_reference_path("spm/group/n20/" + relative);
}

void run_as_spm(const MapStudy& study, const std::string& tests) {
  run_expecting_success(
      {"run", study.write_file("study.yaml", fmt::format(R"(
output: out
dataset: {{participants: {0}/participants.tsv}}
designs: {{d: {{maps: {{R_c: '{0}/inputs/sub-{{subject}}_R_c.nii.gz', R_u: '{0}/inputs/sub-{{subject}}_minus_R_u.nii.gz'}}}}}}
first_level: {{preset: spm}}
rois: {{ball: {{sphere: [12, 12, -9], radius: 10}}, box: {{mask: {0}/inputs/svc_mask.nii.gz}}}}
group: {{permutations: 0, threshold: {{correction: cluster_fdr}}, tests: {{{1}}}}})",
                                                         get_spm_path("").string(), tests))});
}

void expect_table(const MapStudy& study, const std::string& actual_name, const std::string& spm_name,
                  const std::set<std::string>& except = {}) {
  const io::Table actual =
      study.read_result_table("designs/d/group/contrast-" + actual_name + "_clusters.tsv");
  const io::Table expected = io::read_table(get_spm_path(spm_name + ".tsv"));
  for (const std::string& column : expected.get_names()) {
    if (except.contains(column)) continue;
    EXPECT_THAT(actual.get_numbers(column),
                Pointwise(NanSensitiveDoubleNear(tolerance), expected.get_numbers(column)))
        << spm_name << ": " << column;
  }
}

TEST(SpmTables, OneSampleWithExtentAndSmallVolumes) {
  const MapStudy study;
  run_as_spm(study, R"(
    negative: {effect: R_c, threshold: {sides: negative}}, k10: {effect: R_c, threshold: {extent: 10}},
    fwe: {effect: R_c, threshold: {height: 3.724671848e-6}},
    ball: {effect: R_c, threshold: {small_volume: ball}}, box: {effect: R_c, threshold: {small_volume: box}})");
  expect_table(study, "Rc_test-mean", "one_sample_R_c/table_mean");
  expect_table(study, "Ru_test-mean", "one_sample_minus_R_u/table_mean");
  expect_table(study, "Rc_test-negative", "one_sample_R_c/table_negative");
  expect_table(study, "Rc_test-k10", "one_sample_R_c/table_mean_k10");
  expect_table(study, "Rc_test-fwe", "one_sample_R_c/table_mean_fwe05");
  expect_table(study, "Rc_test-ball", "one_sample_R_c/table_mean_svc_sphere");
  expect_table(study, "Rc_test-box", "one_sample_R_c/table_mean_svc_mask");

  const auto actual =
      nlohmann::json::parse(std::ifstream(study / "out/designs/d/group/contrast-Rc_test-mean_statmap.json"));
  const auto expected = nlohmann::json::parse(std::ifstream(get_spm_path("one_sample_R_c/results.json")));
  EXPECT_THAT(actual["FwhmVoxels"].get<std::vector<double>>(),
              Pointwise(NanSensitiveDoubleNear(1e-7), expected["fwhm_voxels"].get<std::vector<double>>()));
}

TEST(SpmTables, TwoSamplesAndCovariate) {
  const MapStudy study;
  run_as_spm(study, R"(
    equal: {effect: R_c, between: {group: [A, B]}, variance: equal}, unequal: {effect: R_c, between: group},
    kappa: {effect: R_u, covariate: kappa}, adjusted: {effect: R_u, adjust: [kappa]})");
  expect_table(study, "Rc_test-equal", "two_sample_equal/table_A_gt_B");
  expect_table(study, "Rc_test-unequal", "two_sample_unequal/table_A_gt_B");
  expect_table(study, "Ru_test-kappa", "covariate/table_kappa");
  expect_table(study, "Ru_test-adjusted", "covariate/table_mean");
  EXPECT_THAT(study.read_map("designs/d/group/contrast-Rc_test-unequal_stat-effect_statmap.nii.gz"),
              Pointwise(testing::NanSensitiveFloatNear(tolerance),
                        io::read_volume(get_spm_path("two_sample_unequal/con_0001.nii.gz")).values));
}

TEST(SpmTables, BothSignsShareOneErrorRate) {
  const MapStudy study;
  run_as_spm(study, "both: {effect: R_c, threshold: {sides: both}}");
  const io::Table both = study.read_result_table("designs/d/group/contrast-Rc_test-both_clusters.tsv");
  std::vector<double> expected =
      io::read_table(get_spm_path("one_sample_R_c/table_negative.tsv")).get_numbers("cluster_p_fwe");
  for (double& p : expected) p = 1 - (1 - p) * (1 - p);
  EXPECT_THAT(filter_rows(both, "sign", "-1").get_numbers("cluster_p_fwe"),
              Pointwise(NanSensitiveDoubleNear(tolerance), expected));
}

TEST(SpmTables, FTestOfTwoSamplesIsTheirTTestOfBothSigns) {
  const MapStudy study;
  run_as_spm(study, R"(
    equal: {effect: R_c, between: group, variance: equal, threshold: {sides: both, height: 0.0005}},
    unequal: {effect: R_c, between: group, threshold: {sides: both, height: 0.0005}})");
  for (const std::string test : {"equal", "unequal"}) {
    // The height is t here and F there, and an uncorrected p is one-sided here.
    expect_table(study, "Rc_test-" + test, "two_sample_" + test + "/table_A_vs_B_F",
                 {"peak_stat", "peak_z", "peak_p_unc"});
  }
}

}  // namespace
}  // namespace deltabold::test
