#include <fmt/core.h>

#include <array>
#include <cmath>

#include "tests/end_to_end/learning/bandit_study.hpp"

namespace deltabold::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;

class Labels : public testing::Test, public BanditStudy {
 protected:
  /// A delta rule whose learning rate is 0.6 where `test` holds, and 0.1 elsewhere.
  void write_rules(const std::string& test, const std::string& inputs = "cond: label") const {
    write_file("rules.yaml",
               fmt::format("inputs: {{reward: outcome, {}}}\nstate: {{Q: {{by: [arm], initial: 0}}}}\n"
                           "choice:\n  softmax: 3 * Q[option]\nupdates:\n"
                           "  Q[chosen]: Q[chosen] + if({}, 0.6, 0.1) * (reward - Q[chosen])\n",
                           inputs, test));
  }
  void set_conditions(const std::string& label_0, const std::string& label_1) {
    columns["cond"] = [=](const BanditRow& row) { return row.condition == 0 ? label_0 : label_1; };
  }
  void set_arms(const std::string& label_0, const std::string& label_1,
                const std::string& column = "choice") {
    columns[column] = [=](const BanditRow& row) { return row.arm == 0 ? label_0 : label_1; };
  }
  /// The last trial of each block has `marker` as its response.
  void set_misses(const std::string& marker, const std::string& column = "choice") {
    columns[column] = [=](const BanditRow& row) {
      return row.trial == 30 ? marker : row.arm == 0 ? "left" : "right";
    };
  }

  const std::string rules = "rules: rules.yaml, reset: block";
};

TEST_F(Labels, RulesReceiveOriginalLabels) {
  const std::vector<std::array<std::string, 3>> cases{
      {"0", "1", "cond == 1"},          {"2", "-1", "cond < 0"},
      {"0.25", "0.75", "cond == 0.75"}, {"placebo", "drug", "cond == \"drug\""},
      {"FALSE", "TRUE", "cond"},        {"none", "1", "cond == 1"}};
  for (const auto& [label_0, label_1, test] : cases) {
    set_conditions(label_0, label_1);
    write_rules(test);
    EXPECT_THAT(fit_model(rules), Not(HasSubstr("labels of cond are used as numbers"))) << test;
    EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(0.1, 0.6), 1e-9)) << test;
  }
}

TEST_F(Labels, LabelsCompareAcrossColumns) {
  set_arms("left", "right");
  // The column has labels that no option has, which would shift a separate numbering.
  columns["target"] = [](const BanditRow& row) {
    return row.condition == 0 ? "centre" : row.arm == 0 ? "left" : "right";
  };
  write_rules("chosen == target", "target: label");
  fit_model(rules);
  EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(0.1, 0.6), 1e-9));
  set_arms("Left", "Right");
  EXPECT_THAT(expect_model_error(rules), contains_substrings({"Left", "left", "spelling"}));
}

TEST_F(Labels, LiteralsThatMatchNoLabelAreReported) {
  set_conditions("placebo", "drug");
  write_rules("cond == \"durg\"");
  EXPECT_THAT(fit_model(rules),
              contains_substrings({"warning", "rules.yaml:6", "never \"durg\"", "drug, placebo"}));
  write_rules("cond == \"Drug\"");
  EXPECT_THAT(expect_model_error(rules), contains_substrings({"rules.yaml:6", "Drug", "spelling"}));
  write_rules("reward == \"win\"");
  EXPECT_THAT(expect_model_error(rules), contains_substrings({"rules.yaml:6", "not compared with a label"}));
  write_rules("cond == 1");
  EXPECT_THAT(fit_model(rules), contains_substrings({"warning", "in the order drug, placebo"}));
  EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(0.1, 0.6), 1e-9));
}

TEST_F(Labels, PositionalIndicesAndInitialZeroWorkUnderAnyLabels) {
  write_file(
      "rules.yaml",
      "inputs: {reward: outcome}\nstate: {Q: {by: [arm], initial: 0}}\nchoice:\n  logit: 3 * (Q[1] - Q[2])\n"
      "updates:\n  Q[chosen]: Q[chosen] + 0.3 * (reward - Q[chosen])\n");
  write_file("sticky.yaml",
             "inputs: {reward: outcome}\nstate: {Q: {by: [arm], initial: 0}, last: 0}\n"
             "choice:\n  softmax: 3 * Q[option] + 0.5 * (option == last)\n"
             "updates:\n  Q[chosen]: Q[chosen] + 0.3 * (reward - Q[chosen])\n  last: chosen\n");
  for (const auto& [label_0, label_1] : {std::pair{"1", "2"}, {"0", "1"}, {"right", "left"}}) {
    set_arms(label_0, label_1);
    EXPECT_THAT(fit_model(rules), Not(HasSubstr("warning")));
    EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9)) << label_0;
    EXPECT_THAT(fit_model("rules: sticky.yaml, reset: block"), Not(HasSubstr("warning")));
    EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(0.3, 0.3, 0.5), 1e-9)) << label_0;
  }
}

TEST_F(Labels, SpellingVariantIsRejectedUnlessFolded) {
  const std::vector<std::pair<std::string, std::string>> spellings{{"win", "Win"},
                                                                   {"gagn\u00e9", "gagne\u0301"},
                                                                   {"big win", "big  win"},
                                                                   {"win", "['win']"},
                                                                   {"win", "win."}};
  for (const auto& spelling : spellings) {
    columns["outcome"] = [&](const BanditRow& row) {
      return row.reward == 0 ? "loss" : row.subject == 2 ? spelling.second : spelling.first;
    };
    EXPECT_THAT(expect_model_error(given_q, "trials: {reward: outcome == \"" + spelling.first + "\"}"),
                contains_substrings({"trials.tsv:", spelling.second, "fold(outcome)"}));
    fit_model(given_q, "trials: {reward: fold(outcome) == \"" + spelling.first + "\"}");
    EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9));
  }
}

TEST_F(Labels, ExactDistinguishesSpellingVariants) {
  for (const auto& [label_0, label_1] : {std::pair{"a", "A"}, {"1.1", "1.10"}}) {
    set_arms(label_0, label_1);
    EXPECT_THAT(expect_model_error(given_q), contains_substrings({"trials.tsv:", "exact(choice)"}));
    fit_model(given_q, "trials: {choice: exact(choice)}");
    EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9));
  }
}

TEST_F(Labels, SpellingsAreCheckedInEveryKindOfLabel) {
  set_conditions("easy", "Easy");
  for (const char* more :
       {"trials: {state: cond}", "behaviour: {b: {mean: reward, by: [cond]}}",
        "behaviour: {b: {mean: reward, count: [cond]}}", "  other: {type: q_learning, reset: cond}"})
    EXPECT_THAT(expect_model_error(given_q, more), contains_substrings({"trials.tsv:", "Easy", "spelling"}))
        << more;
}

TEST_F(Labels, NoResponseMarkersAreMisses) {
  set_misses("n/a");
  fit_model(given_q);
  const std::vector<double> expected = get_fitted_values("nll");
  for (const char* marker : {"None", "[]", "<undefined>", "<missing>", "NoResp"}) {
    set_misses(marker);
    for (const char* more :
         {"", "trials: {choice: choice == \"left\"}", "trials: {missed: missing(choice)}"}) {
      EXPECT_THAT(fit_model(given_q, more), HasSubstr("12 missed")) << marker << more;
      EXPECT_THAT(get_fitted_values("nll"), is_close_to(expected, 1e-9)) << marker << more;
    }
  }
}

TEST_F(Labels, RejectsAmbiguousNoResponseMarker) {
  for (const char* label : {"none", "Too slow", "-"}) {
    set_misses(label);
    EXPECT_THAT(expect_model_error(given_q), contains_substrings({"trials.tsv:31", label, "trials.options"}));
  }
  set_misses("None");
  EXPECT_THAT(fit_model(given_q, "trials: {options: [left, right, None]}"), HasSubstr(" 0 missed"));
  const std::string derived = "trials:\n  choice: if(choice == \"left\", block, block + 4)\n";
  EXPECT_THAT(expect_model_error(given_q, derived), contains_substrings({"trials.tsv:31", "trials.missed"}));
  EXPECT_THAT(fit_model(given_q, derived + "  missed: missing(choice)"), HasSubstr("12 missed"));
  columns["choice"] = [](const BanditRow& row) {
    return std::to_string(row.trial == 30 ? 999 : row.arm + 1);
  };
  EXPECT_THAT(expect_model_error(given_q), contains_substrings({"trials.tsv:31", "999", "trials.missed"}));
}

TEST_F(Labels, NoResponseMarkerIsNoGoResponse) {
  set_arms("None", "space", "key");
  write_file(
      "rules.yaml",
      "response: go\nparameters: {p: {bounds: [0, 1]}}\nchoice: {weight: 'if(option == 1, p, 1 - p)'}");
  std::vector<double> expected(3);
  for (const BanditRow& row : rows) expected[row.subject - 1] += row.arm / 120.0;
  for (const std::string go : {"not missing(key)", "key == \"space\""}) {
    fit_model("rules: rules.yaml", "trials: {go: " + go + "}");
    EXPECT_THAT(get_fitted_values("p"), is_close_to(expected)) << go;
  }
}

TEST_F(Labels, OptionSetContainsOnlyStimuliOfBlock) {
  const std::vector<CellFormat> stimuli{
      [](const BanditRow& row) { return fmt::format("s{}{}", row.block, row.arm); },
      [](const BanditRow& row) { return fmt::format("s{}{}{}", row.subject, row.block, row.arm); },
      // Each participant has the same eight stimuli, in other pairs.
      [](const BanditRow& row) { return std::to_string((2 * row.block + row.arm + row.subject) % 8 + 1); }};
  for (const CellFormat& format : stimuli) {
    columns["choice"] = format;
    for (const std::string& model :
         {given_q, std::string("type: q_learning, parameters: {alpha: 0.3, beta: 3}")}) {
      EXPECT_THAT(fit_model(model), Not(HasSubstr("warning")));
      EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9)) << format(rows[0]) << model;
    }
  }
}

TEST_F(Labels, OverlappingBlocksKeepSeparateOptionSets) {
  for (const int last_subject : {1, 100}) {
    columns["choice"] = [=](const BanditRow& row) {
      return fmt::format("s{}", (row.subject <= last_subject ? 1 : 2) * row.block + row.arm);
    };
    fit_model(given_q);
    EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9)) << last_subject;
  }
}

TEST_F(Labels, RarelyChosenArmOfBlockIsOption) {
  columns["choice"] = [](const BanditRow& row) {
    const int arm = row.subject == 1 && row.block == 1 ? (row.trial == 1 ? 2 : row.trial % 2) : row.trial % 3;
    return fmt::format("s{}{}{}", row.subject, row.block, arm);
  };
  fit_model("type: q_learning, reset: block, parameters: {alpha: 0.3, beta: 0}");
  EXPECT_THAT(get_fitted_values("nll"), Each(testing::DoubleNear(120 * std::log(3), 1e-9)));
}

TEST_F(Labels, ReportsFrequentUnrewardedZeroChoice) {
  columns["choice"] = [](const BanditRow& row) {
    return std::to_string(row.trial % 5 == 0 ? 0 : row.arm + 1);
  };
  columns["reward"] = [](const BanditRow& row) {
    return std::to_string(row.trial % 5 == 0 ? 0 : row.trial % 2);
  };
  EXPECT_THAT(fit_model(given_q), contains_substrings({"warning", "outcome never varies"}));
  EXPECT_THAT(fit_model(given_q, "trials: {missed: choice == 0}"), Not(HasSubstr("never varies")));
}

TEST_F(Labels, UnchosenArmRemainsInOptionSet) {
  columns["choice"] = [](const BanditRow& row) {
    return std::to_string(row.subject > 1 && row.trial % 3 == 0 ? 3 : row.arm + 1);
  };
  fit_model("type: q_learning, parameters: {alpha: 0.3, beta: 0}");
  EXPECT_THAT(get_fitted_values("nll"), Each(testing::DoubleNear(120 * std::log(3), 1e-9)));
}

TEST_F(Labels, ReportsAmbiguousOptionSets) {
  columns["choice"] = [](const BanditRow& row) {
    return fmt::format("s{}{}", row.block, row.block > 1 ? 0 : row.arm);
  };
  EXPECT_THAT(expect_model_error(given_q), contains_substrings({"trials.tsv:32", "s20", "option1"}));
  set_conditions("AB", "CD");
  columns["choice"] = [](const BanditRow& row) {
    return std::string(1, char('A' + 2 * row.condition + row.arm));
  };
  EXPECT_THAT(fit_model(given_q), contains_substrings({"on offer together", "\"cond\""}));
  for (const char* more : {"trials: {options: [A, B, C, D]}",
                           "trials: {option1: 'substr(cond, 1, 1)', option2: 'substr(cond, 2, 1)'}"})
    EXPECT_THAT(fit_model(given_q, more), Not(HasSubstr("on offer together")));
}

TEST_F(Labels, ChoiceLabelIsNotParsedAsPosition) {
  set_arms("cat", "dog");
  columns["option1"] = [](const BanditRow& row) { return row.condition == 0 ? "cat" : "dog"; };
  columns["option2"] = [](const BanditRow& row) { return row.condition == 0 ? "dog" : "cat"; };
  fit_model(given_q);
  EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9));
  columns["choice"] = [](const BanditRow& row) { return row.arm == row.condition ? "top" : "bottom"; };
  EXPECT_THAT(fit_model(given_q), contains_substrings({"warning", "bottom, top"}));
  fit_model(given_q, "trials: {choice: 'if(choice == \"top\", 1, 2)'}");
  EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9));
}

}  // namespace
}  // namespace deltabold::test
