#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "deltabold/analysis/design/collinearity.hpp"
#include "deltabold/analysis/design/confounds.hpp"
#include "deltabold/analysis/design/mask.hpp"
#include "deltabold/analysis/design/nuisance.hpp"
#include "tests/analysis/design_inputs.hpp"

namespace deltabold::analysis {
namespace {

using Eigen::MatrixXd;
using test::expect_input_error;
using test::make_square_wave;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

const SourceLocation config_location{"study.yaml", 7, 3};

/// Two orthogonal waves, mixed so that the columns have correlation `r` and variance 1.
MatrixXd make_correlated_columns(double r) {
  MatrixXd columns(32, 2);
  columns << make_square_wave(32, 1),
      r * make_square_wave(32, 1) + std::sqrt(1 - r * r) * make_square_wave(32, 2);
  return columns;
}

TEST(EventConditions, StandardisesOverAllRunsAndCentresEachPowerWithinTheRun) {
  // The five values have an s.d. of 2. The selected ones become 0.5, 0.5 and 2.5.
  const EventOccurrences event{"cue", {0, 1, 2, 3, 4}, {0, 4, 8, 0, 4}, {0, 0, 0, 0, 0}, {{1, 1, 5, 5, 3}}};
  const EventSpec spec{.name = "cue", .modulators = {{"x", {}, {"x", "x_2"}}}, .standardise = true};
  const design::Condition condition = make_condition(spec, event, {0, 1, 2});
  EXPECT_THAT(condition.modulators[0].values, Pointwise(DoubleNear(1e-12), {-2.0 / 3, -2.0 / 3, 4.0 / 3}));
  EXPECT_THAT(condition.modulators[1].values, Pointwise(DoubleNear(1e-12), {-4.0 / 9, -4.0 / 9, 8.0 / 9}));
}

TEST(EventConditions, SelectsTheRowsOfTheRunInOrderOfOnset) {
  const EventOccurrences event{"cue", {0, 1, 2, 3, 4}, {1, 20, 9, -40, 2}, {0, 0, 0, 0, 0}};
  EXPECT_THAT(select_occurrences(event, {1, 5}, {2, 10}, false), ElementsAre(4, 2));
  EXPECT_THAT(select_occurrences(event, {1, 4}, {2, 10}, true), ElementsAre(3, 2, 1));
}

TEST(DesignBuilder, OrdersColumnsAndDropsDummyVolumesAfterConvolution) {
  DesignSpec spec{.name = "d",
                  .convolution = {{design::Hrf::fir, 1, 2}},
                  .events = {{.name = "cue", .modulators = {{"x", {}, {"x"}}}}},
                  .continuous = {{"ramp"}},
                  .contrasts = {{"difference", false, {{{"x_bin1", 1}, {"ramp", -2}}}}},
                  .single_trials = {"cue"}};
  const EventOccurrences cue{"cue", {0, 2}, {5, 13}, {0, 0}, {{1, 5}}}, missed{"missed", {1}, {9}, {0}};
  DesignRun run = test::make_design_run("run-1", 21, {0, 3}, 2);
  run.read_continuous = [](std::size_t) {
    const Eigen::VectorXd ramp = Eigen::VectorXd::LinSpaced(21, 0, 20);
    return std::vector<double>(ramp.begin(), ramp.end());
  };
  const std::vector<const EventOccurrences*> events{&cue, &missed};
  const design::ParticipantDesign design = build_participant_design(spec, events, {run});

  EXPECT_THAT(design.columns, ElementsAre("cue_bin1", "x_bin1", "missed_bin1", "ramp"));
  // Row i is the scan at 2 * (i + 2) s, and a bin covers the 2 s after its onset.
  MatrixXd expected = MatrixXd::Zero(19, 4);
  expected.row(1) << 1, -2, 0, 0;
  expected.row(3) << 0, 0, 1, 0;
  expected.row(5) << 1, 2, 0, 0;
  expected.col(3) = Eigen::VectorXd::LinSpaced(19, -8, 10);
  EXPECT_TRUE(design.runs[0].matrix.isApprox(expected, 1e-12)) << design.runs[0].matrix;
  EXPECT_EQ(design.runs[0].df, 19 - 5);
  EXPECT_EQ(design.contrasts[0].weights, Eigen::RowVector4d(0, 1, 0, -2));
  EXPECT_THAT(design.runs[0].single_trials[0].rows, ElementsAre(0, 2));
}

TEST(DesignBuilder, RejectsDuplicateColumnNames) {
  const DesignSpec spec{.location = config_location, .continuous = {{"x"}, {"x"}}};
  expect_input_error([&] { build_participant_design(spec, {}, {}); }, "ambiguous_name", config_location);
}

TEST(DesignDiagnosis, ReportsTheClosedFormInflationAndWarnsOfCollinearity) {
  for (const double r : {0.6, 0.99}) {
    Diagnostics diagnostics;
    const DesignDiagnostics result = diagnose_design(
        test::make_continuous_design({"a", "b"}, {make_correlated_columns(r)}), "sub-01", diagnostics);
    ASSERT_EQ(result.regressors.size(), 2);
    EXPECT_NEAR(result.regressors[1].vif, 1 / (1 - r * r), 1e-6);
    EXPECT_NEAR(result.regressors[1].efficiency, 32 * (1 - r * r), 1e-6);
    EXPECT_NEAR(result.correlations.at(0).r, r, 1e-9);
    ASSERT_EQ(diagnostics.get_warnings().size(), r > 0.9 ? 2 : 0);
    for (const Diagnostic& warning : diagnostics.get_warnings()) {
      EXPECT_EQ(warning.kind, "collinear_regressor");
      EXPECT_THAT(warning.scope, ElementsAre("sub-01"));
    }
  }
}

TEST(DesignDiagnosis, StopsAtTheFirstParticipantWhoEstimatesAllContrasts) {
  const std::vector<std::string> names{"sub-01", "sub-02", "sub-03"};
  const EstimabilitySpec spec{config_location, {"a", "b"}};
  Diagnostics diagnostics;
  std::vector<std::size_t> built;
  const auto build_design = [&](std::size_t participant) {
    built.push_back(participant);
    return test::make_continuous_design({"a", "b"}, {make_correlated_columns(participant == 1 ? 0 : 1)});
  };
  check_study_estimability(spec, names, build_design, diagnostics);
  EXPECT_THAT(built, ElementsAre(0, 1));
  EXPECT_TRUE(diagnostics.get_warnings().empty());
  expect_input_error(
      [&] { check_study_estimability(spec, std::span(names).first(1), build_design, diagnostics); },
      "inestimable_design", config_location);
}

TEST(DesignDiagnosis, SummarisesStoredRows) {
  const double infinity = std::numeric_limits<double>::infinity();
  const InflationSummary summary =
      summarise_inflation("x", std::vector<double>{30, 25, 2, infinity, not_available});
  EXPECT_EQ(summary.max_vif, infinity);
  EXPECT_EQ(summary.inestimable_run_count, 1);
  EXPECT_EQ(summary.collinear_run_count, 2);
  EXPECT_EQ(summarise_inflation("x", std::vector{30.0, 2.0}).collinear_run_count, 0);
  EXPECT_EQ(summarise_inflation("x", std::vector{not_available}).inestimable_run_count, 1);
  EXPECT_EQ(summarise_inflation("missed", std::vector{not_available}).inestimable_run_count, 0);

  const std::vector<RegressorPairRow> means =
      average_correlations(std::vector<RegressorPairRow>{{"1", "a", "b", 0.25},
                                                         {"1", "b", "c", 0.5},
                                                         {"2", "a", "b", 0.75},
                                                         {"2", "a", "c", -1},
                                                         {"2", "b", "c"}});
  EXPECT_THAT(means, ElementsAre(testing::FieldsAre("", "a", "b", 0.5), testing::FieldsAre("", "a", "c", -1),
                                 testing::FieldsAre("", "b", "c", 0.5)));
}

TEST(RunNuisanceBuilder, CentresConfoundsAndCensorsSpikesAfterTheDummyVolumes) {
  NuisanceBuilder builder({.dummy_volumes = 1}, 0, "run-1", {2, 5});
  builder.censor_flagged_scans("unsteady", std::vector<double>{1, 1, 0, 0, 0});
  builder.add_confound("x", std::vector<double>{100, 1, 2, 3, 6});
  builder.add_confound("spike", std::vector<double>{0, 0, 0, 1, 0});
  builder.censor_high_motion(std::vector<double>{0, 0, 0.5, 0.9, 0.6}, 0.5);
  const design::RunNuisance nuisance = builder.build_nuisance();
  EXPECT_THAT(nuisance.names, ElementsAre("x"));
  EXPECT_EQ(nuisance.confounds, Eigen::Vector4d(-2, -1, 0, 3));
  EXPECT_THAT(nuisance.censored, ElementsAre(0, 2, 3));
  EXPECT_THAT(nuisance.censored_names, ElementsAre("censored_2", "spike", "censored_5"));
  EXPECT_EQ(find_first_kept_scan(nuisance), 2);
}

TEST(RunNuisanceBuilder, RejectsACutoffThatIsAFrequency) {
  const NuisanceSpec spec{.high_pass_seconds = 0.008, .high_pass_location = config_location};
  expect_input_error(
      [&] {
        NuisanceBuilder(spec, 0, "run-1", {2, 100}).build_nuisance();
      },
      "invalid_config", config_location);
}

TEST(ResidualDf, CountsTheRankAndTheCensoredScans) {
  design::RunNuisance nuisance = test::make_design_run("run-1", 4, {}).nuisance;
  EXPECT_TRUE(has_residual_df(MatrixXd::Identity(4, 2), nuisance));
  EXPECT_FALSE(has_residual_df(MatrixXd::Identity(4, 3), nuisance));
  EXPECT_TRUE(has_residual_df(MatrixXd::Identity(4, 1).replicate(1, 3), nuisance));
  nuisance.censored = {3};
  EXPECT_FALSE(has_residual_df(MatrixXd::Identity(4, 2), nuisance));
}

ImageSource make_image_source(const std::string& file, const std::vector<float>& values) {
  return {{file}, [values] { return io::Image{{{4, 1, 1}}, 1, values}; }};
}

TEST(AnalysisMask, UsesIntensityOnlyWithoutAMaskImageOrUnderTheImplicitMask) {
  // The global signal is 80, so the thresholds are 20 and, for SPM's mask, 64.
  MaskInputs inputs{.grid = {{4, 1, 1}}, .first_scans = {make_image_source("bold.nii", {1, 40, 100, 100})}};
  EXPECT_THAT(compute_analysis_mask({}, inputs).voxels, ElementsAre(1, 2, 3));
  inputs.mask_images = {make_image_source("mask.nii", {1, 1, 1, 0})};
  EXPECT_THAT(compute_analysis_mask({}, inputs).voxels, ElementsAre(0, 1, 2));
  EXPECT_THAT(compute_analysis_mask({.implicit_mask = true}, inputs).voxels, ElementsAre(2));
}

TEST(AnalysisMask, LocatesTheInputThatEmptiesIt) {
  MaskInputs inputs{.grid = {{4, 1, 1}}, .mask_images = {make_image_source("a.nii", {1, 1, 0, 0})}};
  inputs.load_roi_union = [&] { return space::Mask{inputs.grid, {3}}; };
  const auto compute_mask = [&] { compute_analysis_mask({.rois_location = config_location}, inputs); };
  expect_input_error(compute_mask, "empty_mask", config_location);
  inputs.mask_images.push_back(make_image_source("b.nii", {0, 0, 1, 1}));
  expect_input_error(compute_mask, "empty_mask", {"b.nii"});
}

}  // namespace
}  // namespace deltabold::analysis
