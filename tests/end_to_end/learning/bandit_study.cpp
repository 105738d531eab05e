#include "tests/end_to_end/learning/bandit_study.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::test {
namespace {

constexpr int block_count = 4;
constexpr int trials_per_block = 30;

std::vector<BanditRow> simulate_rows(std::uint64_t seed, int participant_count) {
  std::vector<BanditRow> rows;
  for (int subject = 1; subject <= participant_count; ++subject) {
    Random random(seed, "bandit", subject);
    for (int block = 1; block <= block_count; ++block) {
      std::array<double, 2> values{};
      for (int trial = 1; trial <= trials_per_block; ++trial) {
        const int arm = int(random.chance(1 / (1 + std::exp(4 * (values[0] - values[1])))));
        const int reward = int(random.chance(arm == block % 2 ? 0.7 : 0.3));
        values.at(arm) += 0.35 * (reward - values.at(arm));
        rows.push_back({subject, block, trial, int(random.chance(0.5)), arm, reward});
      }
    }
  }
  return rows;
}

}  // namespace

int BanditRow::get_total_trial() const { return (block - 1) * trials_per_block + trial; }

BanditStudy::BanditStudy(std::uint64_t seed, int participant_count)
    : simulated_rows(simulate_rows(seed, participant_count)),
      rows(simulated_rows),
      columns{{"subject", [](const BanditRow& row) { return std::to_string(row.subject); }},
              {"block", [](const BanditRow& row) { return std::to_string(row.block); }},
              {"trial", [](const BanditRow& row) { return std::to_string(row.trial); }},
              {"choice", [](const BanditRow& row) { return std::to_string(row.arm + 1); }},
              {"reward", [](const BanditRow& row) { return std::to_string(row.reward); }}} {}

std::string BanditStudy::make_config(const std::string& model, const std::string& extra_keys) const {
  std::string text;
  for (std::size_t line = 0; line <= rows.size(); ++line) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const auto& [name, format] : columns) cells.push_back(line == 0 ? name : format(rows[line - 1]));
    if (reverses_columns) std::ranges::reverse(cells);
    text += join_strings(cells, "\t") + "\n";
  }
  write_file("trials.tsv", text);
  return format_dataset_line("trials.tsv") + "models:\n  m: {" + model + "}\n" + extra_keys;
}

std::string BanditStudy::fit_model(const std::string& model, const std::string& extra_keys) const {
  return run_command(make_config(model, extra_keys), "fit");
}

std::string BanditStudy::expect_model_error(const std::string& model, const std::string& extra_keys) const {
  return expect_input_error(make_config(model, extra_keys), "fit");
}

std::vector<double> BanditStudy::get_fitted_values(const std::string& column) const {
  return read_result("models/m/parameters.tsv").get_numbers(column);
}

std::vector<double> BanditStudy::compute_nll(double rate_0, double rate_1, double stickiness) const {
  std::vector<double> totals(simulated_rows.back().subject);
  std::array<double, 2> values{};
  int last_arm = -1;
  for (const BanditRow& row : simulated_rows) {
    if (row.trial == 1) values = {};
    const double repeat = row.trial == 1 ? 0 : row.arm == last_arm ? 1 : -1;
    const double logit = 3 * (values.at(row.arm) - values.at(1 - row.arm)) + stickiness * repeat;
    totals[row.subject - 1] += std::log1p(std::exp(-logit));
    values.at(row.arm) += (row.condition == 0 ? rate_0 : rate_1) * (row.reward - values.at(row.arm));
    last_arm = row.arm;
  }
  return totals;
}

}  // namespace deltabold::test
