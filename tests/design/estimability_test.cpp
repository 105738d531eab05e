#include "deltabold/design/estimability.hpp"

#include <gmock/gmock.h>

#include "deltabold/core/random.hpp"
#include "deltabold/glm/linear_model.hpp"
#include "tests/support/designs.hpp"

namespace deltabold::design {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using testing::ElementsAre;
using enum Estimability;

constexpr Sampling sampling{2, 100, 1};
constexpr Index cue = 0, x = 1, y = 2;

/// An event with the centred modulators x and y, which are independent and have an s.d. near 1.
Condition make_cue(std::uint64_t seed) {
  Random random(seed, "cue");
  Condition condition{"cue", {}, std::vector(20, 0.0), {{"x"}, {"y"}}};
  for (int trial = 0; trial < 20; ++trial) {
    condition.onsets.push_back(4 + 9 * trial + random.draw_normal(0, 1));
    for (Modulator& modulator : condition.modulators) modulator.values.push_back(random.draw_normal(0, 1));
  }
  for (Modulator& modulator : condition.modulators) centre_values(modulator.values);
  return condition;
}

Condition scale_x(Condition condition, double factor) {
  for (double& value : condition.modulators[0].values) value *= factor;
  return condition;
}

/// Sets y to x plus `noise` times the former y.
Condition copy_x_to_y(Condition condition, double noise) {
  for (std::size_t i = 0; i < condition.onsets.size(); ++i) {
    double& value = condition.modulators[1].values[i];
    value = condition.modulators[0].values[i] + noise * value;
  }
  return condition;
}

ParticipantDesign make_cue_design(const std::vector<Condition>& conditions_by_run) {
  std::vector<RunDesign> runs;
  runs.reserve(conditions_by_run.size());
  for (const Condition& condition : conditions_by_run)
    runs.push_back(test::make_run("run", sampling, {condition}));
  return test::make_design(runs);
}

std::vector<Estimability> resolve_column(ParticipantDesign design, Index column,
                                         const std::map<std::string, double>& sds = {}) {
  resolve_estimability(design, sds);
  std::vector<Estimability> by_run;
  by_run.reserve(design.runs.size());
  for (const RunDesign& run : design.runs) by_run.push_back(run.estimability[column]);
  return by_run;
}

void censor_other_scans(RunDesign& run, std::size_t kept_count) {
  for (std::size_t scan = 0, kept = 0; scan < sampling.scan_count; ++scan) {
    if (scan % 4 == 0 && kept++ < kept_count) continue;
    run.nuisance.censored.push_back(scan);
  }
}

TEST(Estimability, NegligibleModulatorExcludesOnlyAffectedRun) {
  for (const auto& [factor, expected] :
       {std::pair{0.1, estimable}, {0.01, imprecise}, {1e-6, absent}, {0.0, absent}}) {
    const ParticipantDesign design = make_cue_design({make_cue(1), scale_x(make_cue(2), factor)});
    EXPECT_THAT(resolve_column(design, x), ElementsAre(estimable, expected)) << factor;
    EXPECT_THAT(resolve_column(design, y), ElementsAre(estimable, estimable)) << factor;
  }
}

TEST(Estimability, DoesNotDependOnModulatorsUnitOrOffset) {
  for (const double factor : {1e-9, 1e9}) {
    const ParticipantDesign design =
        make_cue_design({scale_x(make_cue(1), factor), scale_x(make_cue(2), factor)});
    for (const Index column : {cue, x, y})
      EXPECT_THAT(resolve_column(design, column), ElementsAre(estimable, estimable));
  }
  Condition uncentred = make_cue(1);
  for (double& value : uncentred.modulators[0].values) value += 1000;
  EXPECT_THAT(resolve_column(make_cue_design({uncentred}), x), ElementsAre(estimable));
}

TEST(Estimability, NegligibleModulatorRelativeToStudyIsInestimable) {
  const ParticipantDesign design = make_cue_design({scale_x(make_cue(1), 1e-6)});
  EXPECT_THAT(resolve_column(design, x, {{"x", 1.0}}), ElementsAre(absent));
  EXPECT_THAT(resolve_column(design, x, {{"x", 1e-5}}), ElementsAre(estimable));
}

TEST(Estimability, BarelySampledEventIsInestimable) {
  // The last scan is at 199 s, and the response 0.5 s after an impulse is 0.001 of its peak.
  const auto resolve_onset = [](double onset) {
    return resolve_column(make_cue_design({{"late", {onset}, {0}}}), 0)[0];
  };
  EXPECT_NE(resolve_onset(198.5), estimable);
  EXPECT_EQ(resolve_onset(190), estimable);
}

TEST(Estimability, CollinearModulatorsAreInestimableButTheirSumIsEstimable) {
  for (const double noise : {0.0, 1e-9, 1e-6, 1e-3}) {
    ParticipantDesign design = make_cue_design({make_cue(1), copy_x_to_y(make_cue(2), noise)});
    design.contrasts.push_back({"sum", false, MatrixXd{{0, 1, 1}}});
    resolve_estimability(design);
    EXPECT_THAT(design.runs[1].estimability, ElementsAre(estimable, confounded, confounded)) << noise;
    EXPECT_EQ(design.contrasts.back().count_runs(0), 2) << noise;
    EXPECT_EQ(design.contrasts.back().run_weights[1], (MatrixXd{{0, 1, noise > 1e-5 ? 1.0 : 0.0}})) << noise;
  }
}

TEST(Estimability, RegressorThatConfoundExplainsIsNotFitted) {
  ParticipantDesign design = make_cue_design({make_cue(1)});
  design.runs[0].nuisance.confounds = design.runs[0].matrix.col(x).replicate(1, 2);
  resolve_estimability(design);
  EXPECT_THAT(design.runs[0].estimability, ElementsAre(estimable, confounded, estimable));
  EXPECT_THAT(design.runs[0].fitted_columns, ElementsAre(cue, y));
  EXPECT_THAT(design.runs[0].fitted_confounds, ElementsAre(0));
}

TEST(Estimability, RunWithFewDegreesOfFreedomIsUsedOnlyAsBestRun) {
  // The constant, three cosines and three regressors take 7 degrees of freedom.
  const auto get_used_runs = [](std::size_t first_count, std::size_t second_count) {
    ParticipantDesign design = make_cue_design({make_cue(1), make_cue(2)});
    censor_other_scans(design.runs[0], first_count);
    censor_other_scans(design.runs[1], second_count);
    resolve_estimability(design);
    return design.get_used_runs();
  };
  EXPECT_THAT(get_used_runs(25, 17), ElementsAre(0, 1));
  EXPECT_THAT(get_used_runs(25, 16), ElementsAre(0));
  EXPECT_THAT(get_used_runs(14, 15), ElementsAre(1));
  EXPECT_THAT(get_used_runs(0, 8), ElementsAre());
}

TEST(Estimability, FTestRowsAreAveragedOverEstimableRuns) {
  ParticipantDesign design = make_cue_design({make_cue(1), scale_x(make_cue(2), 0)});
  design.contrasts = {{"pairs", true, MatrixXd{{1, 0, -1}, {2, 0, -2}, {0, 1, -1}, {1, -1, 0}}}};
  resolve_estimability(design);
  EXPECT_THAT(design.contrasts[0].tested_rows, ElementsAre(0, 2));
  EXPECT_EQ(design.contrasts[0].get_mean_weights(0), (MatrixXd{{0.5, 0, -0.5}, {0, 1, -1}}));
  EXPECT_EQ(design.contrasts[0].get_mean_weights(1), (MatrixXd{{0.5, 0, -0.5}, {0, 0, 0}}));
}

TEST(Estimability, DegreesOfFreedomEqualThoseOfSingularValueDecomposition) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    ParticipantDesign design =
        make_cue_design({seed % 2 == 0 ? make_cue(seed) : copy_x_to_y(make_cue(seed), 0)});
    RunDesign& run = design.runs[0];
    censor_other_scans(run, 12 + seed % 14);
    resolve_estimability(design);
    glm::Nuisance nuisance{std::vector<std::uint8_t>(sampling.scan_count, 1), run.nuisance.cosines};
    for (const std::size_t scan : run.nuisance.censored) nuisance.kept[scan] = 0;
    EXPECT_EQ(run.df, glm::LinearModel(run.matrix, nuisance).get_df()) << seed;
  }
}

}  // namespace
}  // namespace deltabold::design
