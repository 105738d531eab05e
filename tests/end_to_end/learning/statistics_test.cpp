#include <fmt/core.h>

#include <array>
#include <cmath>

#include "tests/end_to_end/learning/tables.hpp"

namespace deltabold::test {
namespace {

/// Eight participants whose learning rate is given, in two sessions. Expected values are SciPy's and
/// statsmodels'.
class GivenParameters : public testing::Test, public Workspace {
 protected:
  GivenParameters() {
    constexpr std::array before{0.2, 0.35, 0.3, 0.5, 0.45, 0.7, 0.4, 0.9};
    constexpr std::array after{0.3, 0.4, 0.5, 0.45, 0.6, 0.9, 0.35, 0.95};
    constexpr std::array<double, 8> score{3, 1, 4, 1.5, 5, 9, 2, 6};
    std::string rows = "subject group score session rate choice reward\n";
    for (std::size_t participant = 0; participant < score.size(); ++participant) {
      const std::string row_prefix = fmt::format("{} {} {}", participant + 1,
                                                 participant < 3 ? "control" : "patient", score[participant]);
      rows += fmt::format("{0} pre {1} 1 1\n{0} post {2} 2 0\n", row_prefix, before[participant],
                          after[participant]);
    }
    write_table("trials.tsv", rows);
  }

  static std::string make_config(const std::string& statistic) {
    return "dataset: {events: trials.tsv, subject: subject, sessions: separate}\n"
           "models: {q: {type: q_learning, parameters: {alpha: rate, beta: 1}}}\nstatistics:\n  s: " +
           statistic;
  }

  void expect_statistic(const std::string& statistic, const std::map<std::string, double>& expected) const {
    run_command(make_config(statistic), "fit");
    const io::Table tests = read_result("statistics/tests.tsv");
    for (const auto& [column, value] : expected)
      EXPECT_NEAR(tests.get_numbers(column)[0], value, 1e-8) << statistic << " " << column;
  }
};

TEST_F(GivenParameters, GroupsAreComparedByWelchTest) {
  expect_statistic(
      "{of: q, between: {group: [patient, control]}}",
      {{"n", 8}, {"t", 2.447954164}, {"df", 5.332314452}, {"p", 0.055011547}, {"ci_low", -0.008548237}});
  EXPECT_NEAR(find_cell(read_result("statistics/means.tsv"), {{"group", "patient"}}, "mean"), 0.62, 1e-12);
  expect_statistic(R"({of: q.alpha, between: 'if(score > median(score), "high", "low")'})",
                   {{"t", 2.269181383}, {"p", 0.088363808}});
}

TEST_F(GivenParameters, ConditionGivesTrueMinusFalse) {
  expect_statistic("{of: q.alpha, between: score > median(score)}", {{"t", 2.269181383}});
  EXPECT_EQ(read_result("statistics/tests.tsv").get_cells("comparison")[0], "true minus false");
}

TEST_F(GivenParameters, BehaviourCountsParticipantsAndSupportsSessionSplit) {
  run_command(make_config("{of: q.alpha}\nbehaviour: {all: {mean: rate}, each: {mean: rate, by: [session]}}"),
              "run");
  const io::Table all = read_result("behaviour/all_mean.tsv");
  EXPECT_EQ(find_cell(all, {{"source", "observed"}}, "n"), 8);
  EXPECT_NEAR(find_cell(all, {{"source", "observed"}}, "sem"), 0.08168667, 1e-8);
  EXPECT_EQ(find_cell(read_result("behaviour/each.tsv"), {{"participant_id", "sub-2"}, {"session", "post"}},
                      "observed"),
            0.4);
  EXPECT_NEAR(
      find_cell(read_result("behaviour/each_mean.tsv"), {{"session", "pre"}, {"source", "observed"}}, "mean"),
      3.8 / 8, 1e-12);
}

TEST_F(GivenParameters, SessionsAndMeasuresArePaired) {
  expect_statistic("{of: q.alpha, within: {session: [post, pre]}}",
                   {{"t", 2.303243959}, {"df", 7}, {"p", 0.054728863}});
  expect_statistic("{of: [q.alpha - score / 10, q.alpha - 0.1]}",
                   {{"t", 1.981750006}, {"p_corrected", 0.0879546}});
  EXPECT_NEAR(read_result("statistics/tests.tsv").get_numbers("p_corrected")[1], 2 * 0.001418267, 1e-8);
  EXPECT_NEAR(find_cell(read_result("models/q/summary.tsv"), {{"parameter", "alpha"}}, "sem"), 0.08168667,
              1e-8);
}

TEST_F(GivenParameters, MeasureBoundedAtZeroHasNoTestAgainstZero) {
  run_command(
      make_config(
          "{of: [q, 1 - q.alpha, 2 * q.alpha * score, abs(q.alpha - 0.5), log(q.alpha), q.alpha - 0.01, "
          "score]}"),
      "fit");
  const io::Table tests = read_result("statistics/tests.tsv");
  for (std::size_t row = 0; row < 7; ++row)
    EXPECT_EQ(std::isnan(tests.get_numbers("p").at(row)), row < 5) << row;
  EXPECT_NEAR(tests.get_numbers("estimate")[0], 8.25 / 16, 1e-12);
  EXPECT_EQ(read_result("models/q/summary.tsv").get_cells("p")[0], "n/a");
}

TEST_F(GivenParameters, ThreeGroupsGetWelchOmnibusTest) {
  run_command(make_config("{of: q.alpha, between: (score > 2.5) + (score > 5.5)}"), "fit");
  const io::Table tests = read_result("statistics/tests.tsv");
  EXPECT_THAT(tests.get_cells("test"),
              testing::ElementsAre("difference", "difference", "difference", "omnibus"));
  const std::map<std::string, double> expected{
      {"f", 16.922326505}, {"df1", 2}, {"df", 2.458025301}, {"p", 0.036546956}, {"p_corrected", 0.036546956}};
  for (const auto& [column, value] : expected)
    EXPECT_NEAR(tests.get_numbers(column)[3], value, 1e-8) << column;
}

TEST(Priors, PriorThatFavoursOneSideOfZeroIsNotUsedInTest) {
  const Workspace workspace;
  workspace.run_command(
      format_cohort_dataset() +
          "models:\n  centred: {type: lagged_logistic}\n  ml: {type: lagged_logistic, method: ml}\n"
          "  shifted: {type: lagged_logistic, priors: {intercept: 'normal(1, 0.2)'}}\n"
          "statistics: {s: {of: [centred.intercept, shifted.intercept, shifted.b_chosen - "
          "shifted.b_unchosen]}}",
      "fit");
  const io::Table tests = workspace.read_result("statistics/tests.tsv");
  EXPECT_THAT(tests.get_cells("measure"), testing::ElementsAre("centred.intercept", "shifted.intercept (ml)",
                                                               "shifted.b_chosen - shifted.b_unchosen"));
  const double expected = workspace.read_result("models/ml/summary.tsv").get_numbers("t")[0];
  // Separate searches find the same maximum of the likelihood.
  EXPECT_NEAR(tests.get_numbers("t")[1], expected, 0.01);
  EXPECT_NEAR(workspace.read_result("models/shifted/summary.tsv").get_numbers("t")[0], expected, 0.01);
}

TEST(Statistics, ReportsInfluentialParticipant) {
  const Workspace workspace;
  // SciPy gives p = 0.029 for all three values, and p = 0.186 without the second.
  workspace.write_table("trials.tsv", "subject x\n1 0.7\n2 1\n3 1.3\n");
  workspace.run_command("dataset: {events: trials.tsv, subject: subject}\nstatistics: {s: {of: [x, x + 10]}}",
                        "fit");
  EXPECT_THAT(workspace.read_result("statistics/tests.tsv").get_cells("decisive_participant"),
              testing::ElementsAre("sub-2", "n/a"));
}

TEST_F(GivenParameters, CorrelationsMayBeAdjusted) {
  expect_statistic("{of: q.alpha, with: score}\ngroup: {variance: equal}",
                   {{"r", 0.766479962}, {"p", 0.026520284}, {"rho", 0.718575757}});
  expect_statistic("{of: q.alpha, with: score, adjust: [group]}\ngroup: {variance: equal}",
                   {{"p", 0.06504898}, {"df", 5}});
}

TEST_F(GivenParameters, UnknownNamesAreRejectedBeforeFitting) {
  EXPECT_THAT(expect_input_error(make_config("{of: q.alhpa}"), "fit"),
              contains_substrings({"study.yaml:5", "q.alpha"}));
  EXPECT_THAT(expect_input_error(make_config("{of: q, between: {group: [patients, control]}}"), "fit"),
              contains_substrings({"study.yaml:5", "patients"}));
}

TEST(Groups, HierarchicalFitDetectsGroupDifferenceWithLowerErrorThanMl) {
  const Workspace workspace;
  workspace.run_command(
      "task: {name: selection, runs: 2}\nagents:\n"
      "  fast: {type: q_learning, count: 15, parameters: {alpha: 'beta(9, 11)', beta: 'lognormal(4, 0.3)'}}\n"
      "  slow: {type: q_learning, count: 15, parameters: {alpha: 'beta(2, 18)', beta: 'lognormal(4, 0.3)'}}",
      "simulate");
  std::filesystem::rename(workspace / "out", workspace / "study");
  workspace.run_command(
      "dataset: {bids: study}\nmodels:\n  ml: {type: q_learning, method: ml}\n"
      "  h: {type: q_learning, method: hierarchical, prior_by: group}\n"
      "statistics:\n  error: {of: [(h.alpha - true_alpha)^2, (ml.alpha - true_alpha)^2, (h.beta - "
      "true_beta)^2, (ml.beta - true_beta)^2], between: group}\n"
      "  mean: {of: [h.alpha - 0.1, ml.alpha - 0.1]}",
      "fit");
  const io::Table differences = workspace.read_result("models/h/group_differences.tsv");
  EXPECT_LT(find_cell(differences, {{"parameter", "alpha"}, {"comparison", "fast minus slow"}}, "p"), 0.001);
  EXPECT_GT(find_cell(differences, {{"parameter", "beta"}}, "p"), 0.05);
  EXPECT_NEAR(find_cell(workspace.read_result("models/h/groups.tsv"),
                        {{"parameter", "alpha"}, {"group", "fast"}}, "median"),
              0.45, 0.1);
  // The test is Welch's, of the populations' means and standard errors.
  const auto get_alpha = [&](const char* group, const char* column) {
    return find_cell(workspace.read_result("models/h/groups.tsv"), {{"parameter", "alpha"}, {"group", group}},
                     column);
  };
  EXPECT_NEAR(find_cell(differences, {{"parameter", "alpha"}}, "t"),
              (get_alpha("fast", "logit_mean") - get_alpha("slow", "logit_mean")) /
                  std::hypot(get_alpha("fast", "logit_se"), get_alpha("slow", "logit_se")),
              1e-6);
  const std::vector<double> means = workspace.read_result("statistics/means.tsv").get_numbers("mean");
  EXPECT_LT(means[0] + means[1], means[2] + means[3]);
  EXPECT_LT(means[4] + means[5], means[6] + means[7]);
  // A test against 0 takes estimates that are not shrunk.
  const io::Table tests = workspace.read_result("statistics/tests.tsv");
  EXPECT_NEAR(find_cell(tests, {{"measure", "h.alpha - 0.1 (ml)"}}, "t"),
              find_cell(tests, {{"measure", "ml.alpha - 0.1"}}, "t"), 0.01);
}

TEST(Groups, CollinsPatientsHaveLowerWorkingMemoryWeightAndFasterDecay) {
  SKIP_WITHOUT(get_real_data_path("behaviour/collins2014_rlwm"));
  const Workspace workspace;
  workspace.run_command(format_dataset_line(get_real_data_path("behaviour/collins2014_rlwm/trials.tsv")) +
                            "models: {rlwm: {type: rlwm, method: ml, intervals: false}}\n"
                            "statistics: {patients: {of: rlwm, between: {group: [patient, control]}}}",
                        "fit");
  const io::Table tests = workspace.read_result("statistics/tests.tsv");
  EXPECT_LT(find_cell(tests, {{"measure", "rlwm.rho"}}, "ci_high"), 0);
  EXPECT_GT(find_cell(tests, {{"measure", "rlwm.decay_wm"}}, "ci_low"), 0);
  const std::vector<double> actual = workspace.read_result("models/rlwm/parameters.tsv").get_numbers("nll");
  const std::vector<double> published =
      io::read_table(get_real_data_path("behaviour/collins2014_rlwm/authors_fits.tsv")).get_numbers("nll");
  for (std::size_t subject = 0; subject < published.size(); ++subject)
    EXPECT_LT(actual[subject], published[subject] + 0.01) << subject + 1;
}

}  // namespace
}  // namespace deltabold::test
