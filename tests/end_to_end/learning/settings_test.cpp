#include <fmt/core.h>

#include <cmath>

#include "tests/end_to_end/learning/bandit_study.hpp"

namespace deltabold::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Settings : public testing::Test, public BanditStudy {
 protected:
  std::vector<std::string> get_flags() const {
    return read_result("models/m/parameters.tsv").get_cells("flags");
  }

  const std::string separate_rates = fitted_q + ", settings: {rates: separate}";
};

TEST_F(Settings, RejectsParameterIneffectiveForAllParticipants) {
  columns["reward"] = [](const BanditRow& row) { return std::to_string(10 + 80 * row.reward); };
  EXPECT_THAT(expect_model_error(separate_rates),
              contains_substrings({"study.yaml:4", "no effect", "parameters: {alpha_loss: 0.5}"}));
  fit_model(separate_rates + ", parameters: {alpha_loss: 0.5}");
  write_file("rules.yaml",
             "parameters: {a: {bounds: [0, 1]}, b: {bounds: [0, 1]}}\nchoice: {softmax: a * option + b}");
  EXPECT_THAT(expect_model_error("rules: rules.yaml"), HasSubstr("the parameter b has no effect"));
}

TEST_F(Settings, EstimateWithoutEffectIsFlaggedAndExcludedFromStatistics) {
  columns["reward"] = [](const BanditRow& row) {
    return row.subject == 2 && row.reward == 0 ? "0.1" : std::to_string(row.reward);
  };
  EXPECT_THAT(fit_model(separate_rates, "statistics: {s: {of: m.alpha_gain - m.alpha_loss}}"),
              contains_substrings({"warning", "alpha_loss has no effect", "sub-2"}));
  EXPECT_THAT(get_flags(), ElementsAre("none", "no_effect:alpha_loss", "none"));
  EXPECT_THAT(read_result("statistics/tests.tsv").get_numbers("n"), ElementsAre(2));
  EXPECT_EQ(find_cell(read_result("models/m/summary.tsv"), {{"parameter", "alpha_loss"}}, "n"), 2);
}

TEST_F(Settings, ReportsResetThatNeverTriggers) {
  for (const std::string reset : {"run", "session", "subject"})
    EXPECT_THAT(fit_model("type: q_learning, reset: " + reset),
                contains_substrings({"warning", "study.yaml:4", "never restarts"}));
  EXPECT_THAT(fit_model(fitted_q), Not(HasSubstr("warning")));
}

TEST_F(Settings, ConditionResetsOnlyWhereItHolds) {
  fit_model("type: q_learning, reset: trial == 1, parameters: {alpha: 0.3, beta: 3}");
  EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9));
}

TEST_F(Settings, ConditionResetsOnlyWhereItHoldsIfFirstTrialIsAbsent) {
  rows.erase(rows.begin());
  fit_model(given_q);
  const std::vector<double> expected = get_fitted_values("nll");
  fit_model("type: q_learning, reset: trial == 1, parameters: {alpha: 0.3, beta: 3}");
  EXPECT_THAT(get_fitted_values("nll"), is_close_to(expected, 1e-9));
}

TEST_F(Settings, ImportedEstimatesCountAsParametersAndAreComparedApart) {
  write_table("fits.tsv", "participant_id alpha beta q0\nsub-1 0.3 3 0\nsub-2 0.4 4 0\nsub-3 0.2 5 0\n");
  fit_model(fitted_q + ", parameters: fits.tsv", "  here: {" + fitted_q + "}\n  fixed: {" + given_q + "}");
  EXPECT_NEAR(get_fitted_values("bic")[0], 2 * compute_nll()[0] + 2 * std::log(120), 1e-9);
  const io::Table comparison = read_result("models/comparison.tsv");
  EXPECT_THAT(comparison.get_numbers("n_parameters"), ElementsAre(2, 2, 0));
  EXPECT_THAT(comparison.get_numbers("set"), ElementsAre(1, 2, 2));
}

TEST_F(Settings, ImportedColumnThatIsNotUsedIsReported) {
  fit_model(fitted_q);
  write_file("fits.tsv", read_file(*this / "out/models/m/parameters.tsv"));
  EXPECT_THAT(fit_model(fitted_q + ", parameters: fits.tsv"), Not(HasSubstr("warning")));
  write_table("fits.tsv", "id alpha alpha_sd beta persev\n1 0.3 0.1 3 1\n2 0.4 0.1 4 2\n3 0.2 0.1 5 1\n");
  EXPECT_THAT(fit_model(fitted_q + ", parameters: fits.tsv"),
              contains_substrings({"warning", "fits.tsv:1", "no parameter persev,"}));
}

TEST_F(Settings, AmbiguousNameIsReportedAndCanBeQualified) {
  const std::string recoded = "trials: {reward: 2 * reward}\nbehaviour: {b: {mean: ";
  EXPECT_THAT(fit_model(given_q, recoded + "reward}}"),
              contains_substrings({"warning", "events.reward or trials.reward"}));
  EXPECT_THAT(fit_model(given_q, recoded + "trials.reward - 2 * events.reward}}"),
              Not(HasSubstr("events.reward or")));
  EXPECT_THAT(read_result("behaviour/b.tsv").get_numbers("observed"), Each(0));

  write_table("participants.tsv", "participant_id earned\nsub-1 1\nsub-2 2\nsub-3 3\n");
  EXPECT_THAT(expect_input_error("dataset: {events: trials.tsv, participants: participants.tsv}\n"
                                 "behaviour: {earned: {mean: reward}}\nstatistics: {s: {of: earned}}",
                                 "fit"),
              contains_substrings({"\"earned\" is both", "another name"}));
}

TEST_F(Settings, UsersValuesAndBoundsAreInUnitsOfData) {
  columns["reward"] = [](const BanditRow& row) { return std::to_string(100 * row.reward); };
  fit_model(fitted_q + ", parameters: {alpha: 0.3, beta: 0.03}");
  EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9));
  fit_model(fitted_q + ", parameters: {beta: 3}");
  EXPECT_THAT(get_fitted_values("beta"), Each(3));
  fit_model(fitted_q + ", method: ml, bounds: {beta: [0, 0.01]}");
  EXPECT_THAT(get_fitted_values("beta"), Each(0.01));
  EXPECT_THAT(get_flags(), Each(HasSubstr("bound:beta")));
  EXPECT_THAT(fit_model("type: hybrid, intervals: false"), contains_substrings({"warning", "reward / 100"}));
}

TEST_F(Settings, SmallEstimateIsOnBoundOnlyIfItsIntervalReachesIt) {
  // Participant 1 never presses, and the others press with odds of 100 p.
  columns["go"] = [](const BanditRow& row) { return std::to_string(row.subject == 1 ? 0 : row.arm); };
  for (const char* prior : {"flat", "beta(1.1, 1.1)"}) {
    write_file("rules.yaml", fmt::format("response: go\nparameters: {{p: {{bounds: [0, 1], prior: '{}'}}}}\n"
                                         "choice: {{weight: 'if(option == 1, 100 * p, 1)'}}",
                                         prior));
    for (const std::string intervals : {"true", "false"}) {
      fit_model("rules: rules.yaml, intervals: " + intervals);
      EXPECT_THAT(get_fitted_values("p"), Each(testing::Lt(0.02)));
      EXPECT_THAT(get_flags(), ElementsAre("bound:p", Not(HasSubstr("bound")), Not(HasSubstr("bound"))))
          << prior;
    }
  }
}

TEST_F(Settings, RegularLimitIsNotFlagged) {
  columns["go"] = [](const BanditRow&) { return "0"; };
  write_file(
      "rules.yaml",
      "response: go\nparameters: {p: {bounds: [0, 1], flag_bounds: false}}\nchoice: {weight: 'if(option == "
      "1, p, 1)'}");
  fit_model("rules: rules.yaml");
  EXPECT_THAT(get_flags(), Each("none"));
  fit_model("rules: rules.yaml, bounds: {p: [0.1, 1]}");
  EXPECT_THAT(get_flags(), Each("bound:p"));
}

TEST_F(Settings, ConstantSignalIsReportedOnlyIfDesignUsesIt) {
  columns["onset"] = [](const BanditRow& row) { return std::to_string(4 * row.get_total_trial()); };
  const std::string model = "type: q_learning, parameters: {alpha: 0, beta: 1}";
  EXPECT_THAT(fit_model(model), Not(HasSubstr("is constant")));
  EXPECT_THAT(fit_model(model, "designs: {d: {events: {cue: {duration: 0, modulators: {v: m.q_chosen}}}}}"),
              HasSubstr("the signal q_chosen is constant: sub-1, sub-2, sub-3"));
}

TEST_F(Settings, StoredColumnIsMatchedOnlyIfItFollowsSignal) {
  columns["offer_value"] = [](const BanditRow& row) { return std::to_string(row.condition); };
  columns["stored_pe"] = columns["reward"];
  EXPECT_THAT(fit_model(given_q), Not(HasSubstr("offer_value")));
  EXPECT_THAT(read_result("models/stored_latents.tsv").get_cells("column"), Each("stored_pe"));
}

TEST_F(Settings, ConstantMeasureIsPlottedWithoutTest) {
  run_command(make_config(given_q, "behaviour: {w: {mean: 1}}\nstatistics: {s: {of: w}}"), "run");
  EXPECT_THAT(read_file(*this / "out/report.html"), HasSubstr("too little variation for a test"));
}

}  // namespace
}  // namespace deltabold::test
