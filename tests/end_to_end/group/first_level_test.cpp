// Group tests of our own first level, and of learning models' parameters.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/stats/classical.hpp"
#include "tests/end_to_end/group/map_study.hpp"

namespace deltabold::test {
namespace {

constexpr int subjects = 8;

/// Random choices, and images of noise.
class GroupFromFirstLevel : public testing::Test {
 protected:
  GroupFromFirstLevel() {
    const io::Grid grid{.shape = {4, 4, 4}};
    Random random(1, "study");
    std::string parameters = "participant_id\talpha\tbeta\n";
    for (int subject = 1; subject <= subjects; ++subject) {
      std::string events = "onset\tduration\tchoice\treward\n";
      for (int trial = 0; trial < 20; ++trial)
        events += fmt::format("{}\t0\t{}\t{}\n", 9 * trial, 1 + random.draw_index(2), random.draw_index(2));
      study.write_file(fmt::format("sub-{:02}.tsv", subject), events);
      std::vector<float> bold(grid.size() * 100);
      for (float& value : bold) value = static_cast<float>(random.draw_normal(100));
      io::write_image(study / fmt::format("sub-{:02}.nii", subject), grid, bold);
      parameters += fmt::format("{}\t{}\t3\n", subject, rates.emplace_back(0.1 * subject));
    }
    study.write_file("parameters.tsv", parameters);
    io::write_image(study / "mask.nii", grid, std::vector<float>(grid.size(), 1));
  }

  std::vector<std::string> make_command(const std::string& rest, const std::string& use = "individual",
                                        const std::string& scale = "standardise: false") const {
    return {"group", study.write_file("study.yaml", fmt::format(R"(
output: out
dataset: {{events: 'sub-{{subject}}.tsv', bold: 'sub-{{subject}}.nii', tr: 2, start_time: 1}}
first_level: {{mask: mask.nii, noise: none}}
models: {{q: {{type: q_learning, parameters: parameters.tsv, use: {}}}}}
designs:
  d:
    events: {{outcome: {{modulators: {{r: reward, v: q.q_chosen}}, {}}}}}
    contrasts: {{any: [r, v], twice: [r, r + r, v, r + v]}}
{})",
                                                                use, scale, rest))};
  }

  std::vector<double> read_effects(const std::string& contrast, const std::string& stat = "effect") const {
    std::vector<double> values;
    for (int subject = 1; subject <= subjects; ++subject)
      values.push_back(
          study.read_map(fmt::format("designs/d/sub-{0:02}/sub-{0:02}_contrast-{1}_stat-{2}_statmap.nii.gz",
                                     subject, contrast, stat))[0]);
    return values;
  }

  double read_group_value(const std::string& contrast, const std::string& test,
                          const std::string& stat) const {
    return study.read_map(
        fmt::format("designs/d/group/contrast-{}_test-{}_stat-{}_statmap.nii.gz", contrast, test, stat))[0];
  }

  MapStudy study;
  std::vector<double> rates;
};

TEST_F(GroupFromFirstLevel, FContrastGetsHotellingTestOfItsIndependentRows) {
  run_expecting_success(make_command(""));
  const double a = inference::test_mean(read_effects("r")).statistic,
               b = inference::test_mean(read_effects("v")).statistic;
  const double r = stats::compute_pearson(read_effects("r"), read_effects("v")).r;
  const double f = (a * a - 2 * r * a * b + b * b) / (1 - r * r) * (subjects - 2) / (2 * (subjects - 1));
  // Maps are stored in single precision.
  EXPECT_NEAR(read_group_value("r", "mean", "t"), a, 1e-5);
  EXPECT_NEAR(read_group_value("any", "mean", "F"), f, 1e-5);
  EXPECT_NEAR(read_group_value("twice", "mean", "F"), f, 1e-5);
  EXPECT_EQ(read_group_value("any", "mean", "df"), subjects - 2);
}

TEST_F(GroupFromFirstLevel, SlopeOnParameterHasWeakerStatisticOfBothScalings) {
  const std::string test = "group: {variance: equal, tests: {rate: {effect: v, covariate: q.alpha}}}";
  const auto compute_t = [&](const char* scale) {
    run_expecting_success(make_command(test, "individual", scale));
    const double r = stats::compute_pearson(read_effects("v"), rates).r;
    return r * std::sqrt((subjects - 2) / (1 - r * r));
  };
  const double per_sd = compute_t("standardise: true");
  const double standardised_t = read_group_value("v", "rate", "t"),
               slope_per_sd = read_group_value("v", "rate", "effect");
  const double per_unit = compute_t("standardise: false");
  ASSERT_GT(std::abs(per_sd - per_unit), 1e-2);
  const double expected = per_sd * per_unit < 0                   ? 0
                          : std::abs(per_sd) < std::abs(per_unit) ? per_sd
                                                                  : per_unit;
  EXPECT_NEAR(standardised_t, expected, 1e-5);
  EXPECT_NEAR(read_group_value("v", "rate", "t"), expected, 1e-5);
  EXPECT_NEAR(read_group_value("v", "rate", "effect_desc-persd"), slope_per_sd, 1e-5);
}

TEST_F(GroupFromFirstLevel, PrecisionWeightsUseFirstLevelVariances) {
  run_expecting_success(make_command("group: {weights: precision}"));
  const std::vector<double> values = read_effects("v"), variances = read_effects("v", "variance");
  double weighted_sum = 0, total_weight = 0;
  for (int i = 0; i < subjects; ++i) {
    const double weight = 1 / (variances[i] + read_group_value("v", "mean", "variance_desc-between"));
    weighted_sum += weight * values[i];
    total_weight += weight;
  }
  EXPECT_NEAR(read_group_value("v", "mean", "effect"), weighted_sum / total_weight, 1e-5);
  EXPECT_GT(std::abs(read_group_value("v", "mean", "effect") - stats::summarise_values(values).mean), 1e-3);
}

}  // namespace
}  // namespace deltabold::test
