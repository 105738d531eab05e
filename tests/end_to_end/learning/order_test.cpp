#include <algorithm>
#include <cmath>

#include "deltabold/core/random.hpp"
#include "tests/end_to_end/learning/bandit_study.hpp"

namespace deltabold::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class TrialOrder : public testing::Test, public BanditStudy {
 protected:
  void count_through_blocks() {
    columns["trial"] = [](const BanditRow& row) { return std::to_string(row.get_total_trial()); };
  }
  void add_onsets() {
    columns["onset"] = [](const BanditRow& row) { return std::to_string(4.5 * row.get_total_trial()); };
  }
  void sort_rows(const CellFormat& get_key) {
    rows = simulated_rows;
    std::ranges::stable_sort(rows, {}, get_key);
  }
  void shuffle_rows() { Random(1, "rows").shuffle_values(rows); }
  void expect_time_order(const std::string& extra_keys = "") const {
    EXPECT_THAT(fit_model(given_q, extra_keys), Not(HasSubstr("warning")));
    EXPECT_THAT(get_fitted_values("nll"), is_close_to(compute_nll(), 1e-9));
  }
};

TEST_F(TrialOrder, UniqueTrialNumberGivesOrder) {
  count_through_blocks();
  sort_rows(columns["trial"]);
  expect_time_order();
  columns["trial"] = [](const BanditRow& row) { return "trial_" + std::to_string(row.get_total_trial()); };
  expect_time_order();
  shuffle_rows();
  expect_time_order();
}

TEST_F(TrialOrder, TrialNumbersThatRestartAreSortedWithinBlocks) {
  expect_time_order();
  sort_rows([](const BanditRow& row) { return std::to_string(row.block) + std::to_string(row.trial); });
  expect_time_order();
  std::ranges::reverse(rows);
  expect_time_order();
  shuffle_rows();
  expect_time_order();
}

TEST_F(TrialOrder, OnsetsGiveOrder) {
  add_onsets();
  shuffle_rows();
  expect_time_order();
  columns.erase("trial");
  expect_time_order();
}

TEST_F(TrialOrder, ConflictingOrderColumnsRequireOrderBy) {
  add_onsets();
  const auto swap_pair = [](int trial) { return trial == 7 ? 8 : trial == 8 ? 7 : trial; };
  columns["trial"] = [&](const BanditRow& row) { return std::to_string(swap_pair(row.get_total_trial())); };
  EXPECT_THAT(expect_model_error(given_q),
              contains_substrings({"trials.tsv:8", "disagree", "trials.order_by: onset"}));
  expect_time_order("trials: {order_by: onset}");
  columns["trial"] = [&](const BanditRow& row) { return std::to_string(swap_pair(row.trial)); };
  EXPECT_THAT(expect_model_error(given_q), contains_substrings({"trials.tsv:9", "disagree"}));
  expect_time_order("trials: {order_by: row}");
}

TEST_F(TrialOrder, ClockThatRestartsWithEachBlockIsNotSorted) {
  columns["onset"] = [](const BanditRow& row) { return std::to_string(4.5 * row.trial + 0.1 * row.block); };
  expect_time_order();
  count_through_blocks();
  expect_time_order();
}

TEST_F(TrialOrder, RejectsAmbiguousOrder) {
  add_onsets();
  columns.erase("trial");
  sort_rows([](const BanditRow& row) { return std::to_string(row.condition); });
  EXPECT_THAT(expect_model_error(given_q),
              contains_substrings({"goes back", "dataset.run", "trials.order_by: onset"}));
  expect_time_order("trials: {order_by: onset}");

  columns.erase("onset");
  columns["trial"] = [](const BanditRow& row) { return std::to_string(row.trial); };
  sort_rows([](const BanditRow& row) { return std::string(1, char('A' + row.trial)); });
  EXPECT_THAT(expect_model_error(given_q), HasSubstr("trials.order_by: [block, trial]"));
  expect_time_order("trials: {order_by: [block, trial]}");
}

TEST_F(TrialOrder, RowsConfirmedByOtherColumnsAreNotSorted) {
  const auto expect_error = [&](const std::string& reason) {
    EXPECT_THAT(expect_model_error(given_q), contains_substrings({reason, "trials.order_by: row"}));
    expect_time_order("trials: {order_by: row}");
  };
  // Identifiers from 1 to 120, which are in another order across the blocks, and then only within them.
  columns["trial"] = [](const BanditRow& row) { return std::to_string(row.get_total_trial() * 7 % 120 + 1); };
  expect_error("interleave the blocks");
  columns["trial"] = [](const BanditRow& row) { return std::to_string(30 * row.block + row.trial * 7 % 30); };
  columns["cue_onset"] = [](const BanditRow& row) { return std::to_string(4.5 * row.get_total_trial()); };
  expect_error("cue_onset");
  columns.erase("trial");
  columns["onset"] = [](const BanditRow& row) {
    return std::to_string(1 + row.get_total_trial() * 67 % 120 / 120.0);
  };
  expect_error("too close together");
}

TEST_F(TrialOrder, PerConditionCounterIsNotTreatedAsUnsorted) {
  std::map<std::pair<int, int>, int> counts;
  for (BanditRow& row : rows) row.trial = ++counts[{row.subject, row.condition}];
  expect_time_order();
}

TEST_F(TrialOrder, AcceptsAnyOrderIfResultsAreOrderIndependent) {
  add_onsets();
  columns["trial"] = [](const BanditRow& row) { return std::to_string(1000 - row.get_total_trial()); };
  write_file("rules.yaml", "parameters: {bias: {bounds: [-5, 5]}}\nchoice: {logit: bias}");
  EXPECT_THAT(fit_model("rules: rules.yaml"), Not(HasSubstr("order")));
  EXPECT_THAT(
      expect_model_error("rules: rules.yaml", "behaviour: {stay: {mean: choice == previous(choice)}}"),
      HasSubstr("disagree"));
}

TEST_F(TrialOrder, MultiRowTrialsAreSortedAsUnits) {
  write_table("events.tsv",
              "onset kind choice reward\n0 start n/a n/a\n20 cue 1 n/a\n23 outcome n/a 0\n"
              "10 cue 1 n/a\n21 outcome n/a 1\n30 cue 2 n/a\n33 outcome n/a 1\n");
  run_command(
      "dataset: {events: events.tsv}\ntrials: {starts: kind == \"cue\"}\n"
      "models: {m: {type: q_learning, parameters: {alpha: 0.5, beta: 2}}}",
      "fit");
  // The values of option 1 before the three trials are 0, 0.5 and 0.25.
  EXPECT_THAT(get_fitted_values("nll"),
              is_close_to({std::log(2) + std::log1p(std::exp(-1)) + std::log1p(std::exp(0.5))}, 1e-12));
}

}  // namespace
}  // namespace deltabold::test
