#include "deltabold/analysis/fit/model_fit.hpp"
#include "deltabold/analysis/fit/model_comparison.hpp"
#include "deltabold/analysis/fit/recovery.hpp"
#include "tests/analysis/bias_model.hpp"

namespace deltabold::analysis {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

TEST(ModelFit, MatchesClosedFormOfBernoulliModel) {
  Diagnostics diagnostics;
  const ModelFitResult fit = fit_model(make_bias_spec({8, 3}), make_subject_ids("ab"), diagnostics);
  const double nll = -8 * std::log(0.8) - 2 * std::log(0.2);
  EXPECT_NEAR(fit.values[0][0], std::log(4), 1e-4);
  EXPECT_NEAR(fit.values[1][0], std::log(3.0 / 7), 1e-4);
  EXPECT_NEAR(fit.measures[0].nll, nll, 1e-7);
  EXPECT_NEAR(fit.measures[0].aic, 2 * nll + 2, 1e-7);
  EXPECT_NEAR(fit.measures[0].bic, 2 * nll + std::log(10), 1e-7);
  EXPECT_NEAR(fit.measures[0].pseudo_r2, 1 - nll / (10 * std::log(2)), 1e-7);
  ASSERT_EQ(fit.intervals.size(), 2);
  EXPECT_EQ(fit.intervals[1].subject, 1);
  EXPECT_LT(fit.intervals[1].ci_low, std::log(3.0 / 7));
  EXPECT_GT(fit.intervals[1].ci_high, 0);
}

TEST(ModelFit, RejectsNonFiniteLikelihood) {
  ModelSpec spec = make_bias_spec({5});
  spec.given = {{0}};
  spec.model.start = [](auto, const learning::Trials&) { return std::make_unique<BiasAgent>(not_available); };
  EXPECT_THAT([&] { fit_subjects(spec, make_subject_ids("a"), {0}, false); },
              throws_input_error("fit_failed", spec.location));
}

TEST(Population, AveragesSessionsAndOmitsIneffectiveEstimates) {
  SubjectFits fits{{0, 1, 2, 3, 4}};
  for (const double value : {0, 2, 2, 3, 40})
    fits.fits.push_back(
        {.parameters = {{.value = value, .is_free = true, .has_effect = value < 40}}, .ml_values = {value}});
  Diagnostics diagnostics;
  const PopulationResult result =
      summarise_population(make_bias_spec({5, 5, 5, 5, 5}), make_subject_ids("aabcc"), fits, diagnostics);
  // The participants' values are 1, 2 and 3. With 2 degrees of freedom, p = 1 - t / sqrt(t^2 + 2).
  const ParameterSummaryRow& row = result.summary.at(0);
  EXPECT_EQ(row.n, 3);
  EXPECT_DOUBLE_EQ(row.mean, 2);
  EXPECT_DOUBLE_EQ(row.sd, 1);
  EXPECT_NEAR(row.t, std::sqrt(12), 1e-10);
  EXPECT_NEAR(row.p, 1 - std::sqrt(12.0 / 14), 1e-10);
  EXPECT_TRUE(result.population.empty());
}

TEST(Population, GroupDifferenceIsWelchTestOfPopulationMeans) {
  ModelSpec spec = make_bias_spec({36, 30, 24, 4, 10, 16}, 40);
  spec.method = learning::Method::hierarchical;
  spec.has_intervals = false;
  spec.model.parameters[0].low = -5;
  spec.model.parameters[0].high = 5;
  spec.prior_groups = {{"first", {0, 1, 2}}, {"second", {3, 4, 5}}};
  Diagnostics diagnostics;
  const PopulationResult result = fit_model(spec, make_subject_ids("abcdef"), diagnostics).population;
  ASSERT_EQ(result.groups.size(), 2);
  const GroupPopulationRow& first = result.groups[0];
  const GroupPopulationRow& second = result.groups[1];
  // The groups' choices are mirror images.
  EXPECT_NEAR(first.median, std::log(3), 0.2);
  EXPECT_NEAR(second.median, -first.median, 1e-3);
  const GroupDifferenceRow& difference = result.group_differences.at(0);
  EXPECT_EQ(difference.comparison, "first minus second");
  EXPECT_NEAR(difference.logit_difference, first.logit_mean - second.logit_mean, 1e-10);
  EXPECT_NEAR(difference.se, std::hypot(first.logit_se, second.logit_se), 1e-10);
  EXPECT_THAT(io::make_table(result.groups).get_names(),
              ElementsAre("group", "n", "parameter", "median", "ci_low", "ci_high", "logit_mean", "logit_se",
                          "logit_sd"));
}

TEST(FitFlags, OmitUnknownKindsAndUnusedSignals) {
  const std::vector<FitFlag> flags =
      select_reported_flags(parse_flags("bound:alpha constant:pe constant:q other"),
                            [](const std::string& signal) { return signal == "q"; });
  ASSERT_EQ(flags.size(), 2);
  EXPECT_EQ(flags[1].name, "q");
  const Diagnostic warning = make_flag_warning(flags[0], "m", "sub-a");
  EXPECT_EQ(warning.kind, "fit_bound");
  EXPECT_THAT(warning.scope, ElementsAre("sub-a"));
  EXPECT_TRUE(parse_flags("none").empty());
}

FittedModel make_fitted_model(const ModelSpec& spec, const std::vector<double>& criteria) {
  FittedModel model{&spec};
  for (const double criterion : criteria) model.measures.push_back({.bic = criterion, .aic = criterion});
  return model;
}

TEST(CompareModels, SumsSessionsAndGivesTiesNoWinner) {
  const ModelSpec first = make_bias_spec({5, 5, 5, 5});
  ModelSpec second = first;
  second.name = "other";
  const std::vector models{make_fitted_model(first, {10, 10, 20, 30}),
                           make_fitted_model(second, {9, 15, 20, 22})};
  const ModelComparison result = compare_models(models, make_subject_ids("aabc"));
  ASSERT_EQ(result.winners.size(), 3);
  EXPECT_EQ(result.winners[0].best_bic, "m");
  EXPECT_EQ(result.winners[0].bic_margin, 4);
  EXPECT_EQ(result.winners[1].best_bic, "n/a");
  EXPECT_EQ(result.winners[2].best_aic, "other");
  EXPECT_EQ(result.models.at(0).n, 3);
  EXPECT_EQ(result.models.at(0).bic, 17.5);
  EXPECT_EQ(result.models.at(0).wins_bic, 1);
  EXPECT_GT(result.models.at(1).frequency, 0.5);
}

TEST(CompareModels, SeparatesImportedEstimatesAndDifferentTrials) {
  const ModelSpec fitted = make_bias_spec({5});
  ModelSpec imported = fitted;
  imported.name = "imported";
  imported.imported_parameter_count = 1;
  ModelSpec partial = fitted;
  partial.name = "partial";
  partial.trials.by_subject[0][0].scored = false;
  const std::vector models{make_fitted_model(fitted, {1}), make_fitted_model(imported, {2}),
                           make_fitted_model(partial, {3})};
  const ModelComparison result = compare_models(models, make_subject_ids("a"));
  EXPECT_THAT(result.names_by_scored_trials,
              ElementsAre(ElementsAre("m", "imported"), ElementsAre("partial")));
  EXPECT_TRUE(result.separates_imported);
  EXPECT_EQ(result.models.at(2).set, 3);
  EXPECT_TRUE(std::isnan(result.models.at(0).wins_bic));
  EXPECT_TRUE(result.winners.empty());
}

TEST(ModelValues, GroupMeanOmitsIneffectiveEstimates) {
  ModelSpec spec = make_bias_spec({1, 1, 1}, 2);
  spec.uses_group_mean = true;
  FittedModel model = make_fitted_model(spec, {7, 8, 9});
  model.values = {{1}, {3}, {40}};
  model.flags = {{}, {}, parse_flags("no_effect:bias")};
  ModelValues values{.signals = std::vector<NamedValues>(3)};
  append_model_values({&model, 1}, {}, values);
  EXPECT_THAT(values.parameters.at(0).second, ElementsAre(2, 2, 2));
  EXPECT_THAT(values.measures.at(0).second, ElementsAre(1, 3, testing::IsNan()));
  EXPECT_THAT(values.measures, testing::Contains(testing::Pair("m.bic", ElementsAre(7, 8, 9))));
  EXPECT_THAT(values.signals[0].at(0), testing::Pair("m.shifted", ElementsAre(2, 3)));
  EXPECT_THAT(values.individual->signals[0].at(0).second, ElementsAre(1, 2));
}

TEST(Recovery, ComputesBiasCoverageAndWinFractions) {
  const ModelSpec spec = make_bias_spec({5, 5, 5});
  const auto make_fit = [](double estimate, double nll) {
    return learning::SessionFit{
        .parameters = {{estimate, true, estimate - 1.5, estimate + 1.5}}, .nll_ml = nll, .scored = {0, 1}};
  };
  const std::vector<RecoveryCandidate> candidates{
      {&spec, true, {make_fit(1, 5), make_fit(4, 5), make_fit(2, 5)}},
      {&spec, false, {make_fit(0, 6), make_fit(0, 6), make_fit(0, 5)}}};
  RecoveryResult result;
  measure_recovery({"agents", {"sub-a", "sub-b", "sub-c"}, {"bias"}, {{1}, {2}, {3}}}, candidates, result);
  // The errors are 0, 2 and -1.
  ASSERT_EQ(result.parameters.size(), 1);
  const ParameterRecoveryRow& row = result.parameters[0];
  EXPECT_DOUBLE_EQ(row.bias, 1.0 / 3);
  EXPECT_DOUBLE_EQ(row.rmse, std::sqrt(5.0 / 3));
  EXPECT_DOUBLE_EQ(row.coverage, 2.0 / 3);
  EXPECT_THAT(row.r, DoubleNear(std::sqrt(3.0 / 28), 1e-12));
  EXPECT_THAT(row.rho, DoubleNear(0.5, 1e-12));
  EXPECT_DOUBLE_EQ(result.confusion.at(0).best_bic, 2.0 / 3);
  EXPECT_EQ(result.confusion.at(1).best_aic, 0);
}

}  // namespace
}  // namespace deltabold::analysis
