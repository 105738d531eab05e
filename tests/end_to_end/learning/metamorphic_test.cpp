// Transformations of a study's files that must leave its estimates unchanged, or change them in a known way.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/core/text.hpp"
#include "tests/end_to_end/learning/bandit_study.hpp"

namespace deltabold::test {
namespace {

class Metamorphic : public testing::TestWithParam<int>, public BanditStudy {
 protected:
  Metamorphic() : BanditStudy(GetParam()), random(GetParam(), "transformations") {}

  std::vector<double> get_estimates(std::size_t participant_count = 3) const {
    std::vector<double> estimates;
    for (const char* column : {"alpha", "beta", "nll", "bic"})
      std::copy_n(get_fitted_values(column).begin(), participant_count, std::back_inserter(estimates));
    return estimates;
  }

  /// Searches stop within 1e-9 of the optimum's value, and so within about 1e-4 of its position.
  static constexpr double tolerance = 1e-3;
  Random random;
};

TEST_P(Metamorphic, RenamingLabelsChangesNoEstimate) {
  columns["state"] = [](const BanditRow& row) { return std::to_string(row.condition + 1); };
  for (const std::string& model :
       {fitted_q, "reset: block, rules: '" + get_shipped_config("models/counterfactual_q.yaml") +
                      "', parameters: {alpha_unchosen: 0, q0_1: 0, q0_2: 0}"}) {
    const std::string inputs =
        model == fitted_q ? "" : "trials: {reward_chosen: reward, reward_unchosen: n/a, pair: state}";
    fit_model(model, inputs);
    const std::vector<double> expected = get_estimates();
    std::vector<std::string> names{"0",     "-1",  "2.5",           "17",  "left",
                                   "Right", "b 2", "\u00e9t\u00e9", "007", "TRUE"};
    random.shuffle_values(names);
    const auto original = columns;
    columns["choice"] = [&](const BanditRow& row) { return names[row.arm]; };
    columns["state"] = [&](const BanditRow& row) { return names[2 + row.condition]; };
    columns["block"] = [&](const BanditRow& row) { return "block " + names[3 + row.block]; };
    fit_model(model, inputs);
    EXPECT_THAT(get_estimates(), is_close_to(expected, tolerance)) << join_strings(names);
    columns = original;
  }
}

TEST_P(Metamorphic, RescalingOutcomesRescalesOnlyParametersWithTheirUnit) {
  struct Case {
    std::string model;
    std::string inputs;
    std::map<std::string, int> powers;
  };
  const std::string bandit = "trials: {reward_chosen: reward, reward_unchosen: other}";
  const std::vector<Case> cases{
      {"type: q_learning", "", {{"alpha", 0}, {"beta", -1}}},
      {"type: q_learning, method: ml", "", {{"alpha", 0}, {"beta", -1}}},
      {"type: q_learning, method: hierarchical", "", {{"alpha", 0}, {"beta", -1}}},
      {"type: counterfactual_q", bandit, {{"alpha", 0}, {"beta", -1}, {"q0_1", 1}}},
      {"type: policy_gradient", bandit, {{"eta", 0}, {"alpha", -1}}},
      {"type: lagged_logistic", bandit, {{"b_repeat", 0}, {"b_chosen", -1}}},
      {"type: gonogo_m2", "trials: {go: choice - 1, cue: block}", {{"alpha", 0}, {"rho", -1}}}};
  for (const Case& test : cases) {
    const auto fit_scaled = [&](double factor) {
      columns["reward"] = [=](const BanditRow& row) { return format_number(factor * row.reward); };
      columns["other"] = [=](const BanditRow& row) { return format_number(factor * row.condition); };
      fit_model(test.model + ", reset: block, intervals: false", test.inputs);
      std::vector<double> estimates = get_fitted_values("nll");
      for (const auto& [name, power] : test.powers) {
        for (const double value : get_fitted_values(name))
          estimates.push_back(value / std::pow(factor, power));
      }
      return estimates;
    };
    const double factor = std::pow(10, random.draw_uniform(-3, 3));
    EXPECT_THAT(fit_scaled(factor), is_close_to(fit_scaled(1), tolerance)) << test.model << " by " << factor;
  }
}

TEST_P(Metamorphic, ReorderingRowsOrColumnsChangesNoResult) {
  fit_model(fitted_q);
  const std::string expected = read_file(*this / "out/models/m/parameters.tsv");
  std::filesystem::remove_all(*this / "out");
  reverses_columns = true;
  random.shuffle_values(rows);
  fit_model(fitted_q);
  EXPECT_EQ(read_file(*this / "out/models/m/parameters.tsv"), expected);
}

TEST_P(Metamorphic, SplittingAndReorderingFilesChangesNoResult) {
  fit_model(fitted_q);
  const std::vector<double> expected = get_estimates();
  std::vector<std::pair<int, int>> files;
  files.reserve(12);
  for (int index = 0; index < 12; ++index) files.emplace_back(1 + index / 4, 1 + index % 4);
  random.shuffle_values(files);
  for (const auto& [subject, block] : files) {
    std::string text = "choice reward\n";
    for (const BanditRow& row : rows) {
      if (row.subject == subject && row.block == block)
        text += fmt::format("{} {}\n", row.arm + 1, row.reward);
    }
    write_table(fmt::format("sub-{}_run-{}.tsv", subject, block), text);
  }
  run_command("dataset: {events: 'sub-{subject}_run-{run}.tsv'}\nmodels: {m: {type: q_learning, reset: run}}",
              "fit");
  EXPECT_EQ(get_estimates(), expected);
}

TEST_P(Metamorphic, AddingParticipantDoesNotChangeOtherEstimates) {
  columns["choice"] = [](const BanditRow& row) {
    return fmt::format("{}{}", row.subject > 3 ? "a" : "b", row.arm);
  };
  columns["reward"] = [](const BanditRow& row) {
    return std::to_string(row.reward * (row.subject > 3 ? 50 : 10));
  };
  fit_model(fitted_q);
  const std::vector<double> expected = get_estimates();
  for (BanditRow row : BanditStudy(random.draw_bits(), 1).rows) {
    row.subject = 4;
    rows.push_back(row);
  }
  std::rotate(rows.begin(), rows.begin() + std::ssize(simulated_rows), rows.end());
  fit_model(fitted_q);
  ASSERT_EQ(get_fitted_values("alpha").size(), 4);
  EXPECT_EQ(get_estimates(), expected);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Metamorphic, testing::Values(1, 2, 3));

}  // namespace
}  // namespace deltabold::test
