#include <fmt/core.h>

#include "tests/end_to_end/learning/tables.hpp"

namespace deltabold::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// Two participants, each with two runs of two trials.
class SmallStudy : public testing::Test, public Workspace {
 protected:
  SmallStudy() {
    write_table("trials.tsv",
                "subject run choice reward rate\n"
                "1 1 left 1 0.5\n1 1 left -1 0.5\n1 2 left 1 0.5\n1 2 right 0 0.5\n"
                "2 1 right 1 0.25\n2 1 right 1 0.25\n2 2 right 0 0.25\n2 2 left 1 0.25\n");
  }

  static std::string make_config(const std::string& model, const std::string& extra_keys = "") {
    return format_dataset_line("trials.tsv") + "models:\n  q: {type: q_learning, " + model + "}\n" +
           extra_keys;
  }

  std::vector<double> read_values(int subject) const {
    std::vector<double> all;
    for (const int run : {1, 2}) {
      const io::Table table =
          read_result(fmt::format("latents/sub-{0}/sub-{0}_run-{1}_desc-latents_events.tsv", subject, run));
      std::ranges::copy(table.get_numbers("q.q_chosen"), std::back_inserter(all));
    }
    return all;
  }
};

TEST_F(SmallStudy, StatePersistsUnlessReset) {
  EXPECT_THAT(run_command(make_config("parameters: {alpha: 0.5, beta: 1, q0: 0.5}")),
              HasSubstr("carries over"));
  EXPECT_THAT(read_values(1), ElementsAre(0.5, 0.75, -0.125, 0.5));
  run_command(make_config("parameters: {alpha: 0.5, beta: 1, q0: 0.5}, reset: run"));
  EXPECT_THAT(read_values(1), ElementsAre(0.5, 0.75, 0.5, 0.5));
}

TEST_F(SmallStudy, SupportsSeparateGainAndLossRates) {
  run_command(
      make_config("settings: {rates: separate}, parameters: {alpha_gain: 0.5, alpha_loss: 0.25, beta: 1}"));
  EXPECT_THAT(read_values(1), ElementsAre(0, 0.5, 0.125, 0));
}

TEST_F(SmallStudy, ParametersComeFromColumnsOrTable) {
  run_command(make_config("parameters: {alpha: rate, beta: 1}"));
  EXPECT_THAT(read_values(2), ElementsAre(0, 0.25, 0.4375, 0));
  write_table("given.tsv", "participant_id beta alpha\nsub-2 1 0.5\nsub-1 1 1\n");
  run_command(make_config("parameters: given.tsv"));
  EXPECT_THAT(read_values(2), ElementsAre(0, 0.5, 0.75, 0));
}

TEST_F(SmallStudy, GroupMeanAffectsSignalsButNotParameterTable) {
  run_command(make_config("parameters: {alpha: rate, beta: 1}, use: group_mean"));
  EXPECT_EQ(read_values(2)[1], 0.375);
  EXPECT_THAT(read_result("models/q/parameters.tsv").get_numbers("alpha"), ElementsAre(0.5, 0.25));
}

TEST_F(SmallStudy, ErrorsReportSourceLocation) {
  EXPECT_THAT(expect_input_error(make_config("method: ml", "trials: {options: [left, rihgt]}")),
              contains_substrings({"trials.tsv:5", "right", "trials.options"}));
  EXPECT_THAT(expect_input_error(make_config("parameters: {alpha: 1.5}")),
              contains_substrings({"study.yaml:4", "alpha is 1.5", "[0, 1]"}));
  EXPECT_THAT(expect_input_error(make_config("parameters: {alhpa: 0.5}")),
              contains_substrings({"study.yaml:4", "alhpa", "alpha"}));
  EXPECT_THAT(expect_input_error(make_config("prior_by: rate")),
              contains_substrings({"study.yaml:4", "hierarchical"}));
  write_table("given.tsv", "participant_id beta alpha\nsub-1 99 1\n");
  EXPECT_THAT(expect_input_error(make_config("parameters: given.tsv")),
              contains_substrings({"no row for sub-2", "given.tsv:2", "beta of sub-1"}));
}

TEST_F(SmallStudy, OutlierLabelIsNotTreatedAsOption) {
  write_table("trials.tsv", "subject choice reward\n1 left 1\n1 right 0\n1 Left 1\n1 left 0\n");
  EXPECT_THAT(expect_input_error(make_config("method: ml")), contains_substrings({"trials.tsv:4", "Left"}));
  write_table("trials.tsv", "subject choice reward\n1 1 1\n1 2 0\n1 0 0\n1 1 0\n1 2 1\n1 2 1\n1 1 1\n");
  EXPECT_THAT(expect_input_error(make_config("method: ml")),
              contains_substrings({"trials.tsv:4", "trials.missed"}));
  run_command(make_config("method: ml", "trials: {missed: choice == 0}"), "fit");
  EXPECT_THAT(read_result("models/q/parameters.tsv").get_numbers("n_trials"), ElementsAre(6));
}

TEST_F(SmallStudy, ModelsScoredOnDifferentTrialsAreNotCompared) {
  EXPECT_THAT(
      run_command(make_config("method: ml", "  late: {type: q_learning, scored: trial_total > 1}"), "fit"),
      HasSubstr("different trials"));
  const io::Table comparison = read_result("models/comparison.tsv");
  EXPECT_THAT(comparison.get_numbers("set"), ElementsAre(1, 2));
  EXPECT_THAT(comparison.get_cells("protected_exceedance"), Each("n/a"));
}

TEST_F(SmallStudy, FitWithoutLikelihoodIsNotWritten) {
  write_file("custom.yaml", "parameters: {a: {bounds: [1, 2]}}\nchoice: {logit: log(-a)}");
  write_file("study.yaml",
             format_dataset_line("trials.tsv") + "output: out\nmodels: {custom: {rules: custom.yaml}}");
  EXPECT_THAT(run_expecting_error({"fit", *this / "study.yaml"}),
              contains_substrings({"sub-1", "no finite likelihood"}));
  EXPECT_FALSE(std::filesystem::exists(*this / "out/models/custom/parameters.tsv"));
}

TEST_F(SmallStudy, RulesFileErrorsReportLine) {
  write_file("custom.yaml",
             "inputs: {reward: outcome}\n"
             "parameters: {alpha: {bounds: [0, 1]}}\n"
             "state: {Q: {by: [arm], initial: 0}}\n"
             "choice: {softmax: 'reward * Q[option]'}\n"
             "updates:\n"
             "  Q[chosen]: alhpa * reward\n"
             "  alpha: 1\n");
  EXPECT_THAT(
      expect_input_error(format_dataset_line("trials.tsv") + "models: {custom: {rules: custom.yaml}}"),
      contains_substrings({"custom.yaml:4", "not known until after", "custom.yaml:6", "alhpa",
                           "custom.yaml:7", "not state"}));
}

TEST_F(SmallStudy, ShippedRulesFollowTheirEquations) {
  const auto read_signal = [&](const std::string& file, const std::string& given, const std::string& name) {
    run_command(fmt::format("{}models: {{m: {{rules: '{}', parameters: {{{}, beta: 1}}}}}}",
                            format_dataset_line("trials.tsv"), get_shipped_config("models/" + file), given));
    return read_result("latents/sub-1/sub-1_run-2_desc-latents_events.tsv").get_numbers("m." + name).front();
  };
  // After rewards of 1 and -1, from a value of 0.5.
  EXPECT_EQ(read_signal("asymmetric.yaml", "alpha_positive: 0.5, alpha_negative: 0.25", "q_chosen"),
            0.75 - 0.25 * 1.75);
  EXPECT_EQ(read_signal("pearce_hall.yaml", "kappa: 0.5, eta: 0.5", "q_chosen"), 0.75 - 0.5 * 0.75 * 1.75);
  // Without drift, a Kalman filter averages the prior and the rewards by their precisions.
  EXPECT_NEAR(read_signal("kalman.yaml", "drift: 0, bonus: 0, sd0: 0.5", "value"), 0.5 / 3, 1e-15);
  // With it, the variances are 1 and 1.5 before these trials and 1.6 after them.
  EXPECT_NEAR(read_signal("kalman.yaml", "drift: 1, bonus: 0, sd0: 1, noise: 1", "uncertainty"),
              std::sqrt(1.6), 1e-15);
}

TEST_F(SmallStudy, BehaviourIsAveragedByLevel) {
  run_command(make_config("parameters: {alpha: 0, beta: 0}, simulations: 1000",
                          "behaviour: {left: {mean: choice == \"left\", count: [run], by: [count]}}"),
              "fit");
  const io::Table table = read_result("behaviour/left.tsv");
  EXPECT_THAT(table.get_numbers("observed"), ElementsAre(1, 0.5, 0, 0.5));
  // 2,000 fair choices have a standard error of 0.011.
  EXPECT_THAT(table.get_numbers("q"), Each(testing::DoubleNear(0.5, 0.045)));
}

TEST_F(SmallStudy, BehaviourColumnNamesDoNotCollide) {
  write_table("trials.tsv", "subject choice reward n q\n1 1 1 5 7\n1 2 0 6 7\n");
  const std::string summary = "behaviour: {b: {mean: reward, by: [participant_id, n, q]}}";
  const std::string model = "parameters: {alpha: 0, beta: 0}";
  EXPECT_THAT(expect_input_error(make_config(model, "  observed: {type: q_learning}\n" + summary), "fit"),
              contains_substrings({"study.yaml:5", "another name"}));
  run_command(make_config(model, summary), "run");
  const io::Table table = read_result("behaviour/b.tsv");
  EXPECT_THAT(table.get_names(), ElementsAre("participant_id", "(n)", "(q)", "n_trials", "observed", "q"));
  EXPECT_EQ(find_cell(read_result("behaviour/b_mean.tsv"), {{"(n)", "5"}, {"source", "observed"}}, "mean"),
            1);
}

TEST_F(SmallStudy, TiedModelsHaveNoWinner) {
  EXPECT_THAT(run_command(make_config("method: ml", "  twin: {type: q_learning, method: ml}"), "run"),
              HasSubstr("tie for the best BIC"));
  for (const std::string criterion : {"aic", "bic"}) {
    EXPECT_THAT(read_result("models/comparison.tsv").get_numbers("wins_" + criterion), ElementsAre(0, 0));
    EXPECT_THAT(read_result("models/winners.tsv").get_cells("best_" + criterion), ElementsAre("n/a", "n/a"));
  }
}

/// A coin that came up 1 on 30 of 100 trials, for which everything is known in closed form.
class BinomialModel : public testing::Test, public Workspace {
 protected:
  BinomialModel() {
    std::string rows = "subject session go\n";
    for (int trial = 0; trial < 100; ++trial)
      rows += fmt::format("1 {} {:d}\n", trial < 50 ? "a" : "b", trial < 20 || trial >= 90);
    write_table("trials.tsv", rows);
    write_file("coin.yaml",
               "response: go\nparameters: {p: {bounds: [0, 1], prior: 'beta(11, 11)'}}\n"
               "choice: {weight: 'if(option == 1, p, 1 - p)'}");
  }

  io::Table fit_model(const std::string& keys, const std::string& sessions = "pooled") const {
    run_command(
        fmt::format("dataset: {{events: trials.tsv, subject: subject, sessions: {}}}\nmodels: {{m: {{rules: "
                    "coin.yaml, {}}}}}",
                    sessions, keys),
        "fit");
    return read_result("models/m/parameters.tsv");
  }

  static double compute_nll(double p) { return -30 * std::log(p) - 70 * std::log(1 - p); }
};

TEST_F(BinomialModel, MeasuresAndIntervalsAreThoseOfBinomial) {
  const io::Table table = fit_model("method: ml");
  EXPECT_NEAR(table.get_numbers("p")[0], 0.3, 1e-6);
  EXPECT_NEAR(table.get_numbers("bic")[0], 2 * compute_nll(0.3) + std::log(100), 1e-8);
  EXPECT_NEAR(table.get_numbers("aic")[0], 2 * compute_nll(0.3) + 2, 1e-8);
  EXPECT_NEAR(table.get_numbers("pseudo_r2")[0], 1 - compute_nll(0.3) / compute_nll(0.5), 1e-9);
  // The search for a limit stops within 0.01 of z = 1.96.
  for (const char* limit : {"ci_low", "ci_high"})
    EXPECT_NEAR(compute_nll(read_result("models/m/intervals.tsv").get_numbers(limit)[0]) - compute_nll(0.3),
                1.9207, 0.02);
}

TEST_F(BinomialModel, PriorAffectsEstimateButNotInformationCriteria) {
  const io::Table table = fit_model("method: map");
  EXPECT_NEAR(table.get_numbers("p")[0], 40.0 / 120, 1e-6);
  EXPECT_NEAR(table.get_numbers("bic")[0], 2 * compute_nll(0.3) + std::log(100), 1e-8);
  EXPECT_NEAR(fit_model("priors: {p: 'beta(21, 1)'}").get_numbers("p")[0], 50.0 / 120, 1e-6);
}

TEST_F(BinomialModel, SessionsHaveSeparateEstimatesUnlessShared) {
  EXPECT_THAT(fit_model("method: ml", "separate").get_numbers("p"), is_close_to({0.4, 0.2}));
  EXPECT_THAT(fit_model("method: ml, shared: [p]", "separate").get_numbers("p"), is_close_to({0.3, 0.3}));
}

TEST_F(BinomialModel, FlagsBoundEstimateAndChanceFit) {
  EXPECT_EQ(fit_model("method: ml, bounds: {p: [0.5, 1]}").get_cells("flags")[0], "bound:p chance");
}

TEST(Fit, FlagsConstantSignal) {
  const Workspace workspace;
  workspace.run_command(
      format_cohort_dataset() +
          "models: {q: {type: counterfactual_q, parameters: {alpha: 0, alpha_unchosen: 0, q0_1: 1, "
          "q0_2: 1, beta: 1}}}",
      "fit");
  EXPECT_THAT(workspace.read_result("models/q/parameters.tsv").get_cells("flags"),
              Each(HasSubstr("constant:q_chosen")));
}

TEST(Fit, ResultsDoNotDependOnThreads) {
  const Workspace workspace;
  const std::string config = workspace.write_file(
      "study.yaml",
      format_cohort_dataset() +
          "trials: {reward: reward_chosen}\n"
          "models: {q: {type: q_learning, method: hierarchical}}\nbehaviour: {earned: {mean: reward}}");
  for (const char* threads : {"1", "3"})
    run_expecting_success({"fit", config, "--threads", threads, "--output", workspace / threads});
  for (const std::string file : {"models/q/parameters.tsv", "models/q/intervals.tsv", "behaviour/earned.tsv"})
    EXPECT_EQ(read_file(workspace / "1" / file), read_file(workspace / "3" / file)) << file;
}

}  // namespace
}  // namespace deltabold::test
