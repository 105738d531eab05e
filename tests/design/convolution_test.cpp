#include "deltabold/design/convolution.hpp"

#include <nlohmann/json.hpp>

#include "deltabold/core/random.hpp"
#include "deltabold/design/diagnostics.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using design::Hrf;

std::vector<double> get_column(const Eigen::MatrixXd& matrix, int index) {
  return {matrix.col(index).begin(), matrix.col(index).end()};
}

TEST(Basis, MatchesSpm) {
  const auto settings = nlohmann::json::parse(read_file(get_reference_path("spm/hrf/settings.json")));
  ASSERT_EQ(settings["basis"].size(), 9);
  for (const auto& set : settings["basis"]) {
    const io::Table expected = io::read_table(get_reference_path("spm/hrf") / set["file"].get<std::string>());
    const std::size_t count = expected.get_names().size();
    const auto functions = design::sample_basis({static_cast<Hrf>(count - 1)}, set["dt"].get<double>());
    for (std::size_t i = 0; i < count; ++i)
      EXPECT_THAT(functions.at(i), is_close_to(expected.get_numbers(expected.get_names()[i]), 1e-12))
          << set["file"];
  }
}

TEST(Convolution, RandomImpulsesMatchClosedForm) {
  Random random(1, "impulses");
  for (int repeat = 0; repeat < 30; ++repeat) {
    const double tr = random.draw_uniform(0.4, 3), start = random.draw_uniform(0, tr);
    design::Condition condition{.modulators = {{}}};
    for (int i = 0; i < 6; ++i) {
      condition.onsets.push_back(random.draw_uniform(-10, 50 * tr));
      condition.durations.push_back(0);
      condition.modulators[0].values.push_back(random.draw_normal());
    }
    const Eigen::MatrixXd columns = design::build_regressors(condition, {tr, 50, start}, {});
    ASSERT_THAT(get_column(columns, 0),
                is_close_to(make_impulse_regressor(condition.onsets, {}, 50, start, tr)));
    ASSERT_THAT(
        get_column(columns, 1),
        is_close_to(make_impulse_regressor(condition.onsets, condition.modulators[0].values, 50, start, tr)));
  }
}

TEST(Convolution, EpochIsIntegralOfImpulses) {
  for (const double duration : {0.001, 1.0, 17.3}) {
    constexpr int steps = 2000;
    std::vector<double> onsets(steps);
    for (int i = 0; i < steps; ++i) onsets[i] = 3.3 + (i + 0.5) * duration / steps;
    EXPECT_THAT(get_column(design::build_regressors({"", {3.3}, {duration}}, {2, 30, 1}, {}), 0),
                is_close_to(make_impulse_regressor(onsets, std::vector(steps, duration / steps), 30), 1e-5));
  }
}

TEST(Convolution, FirBinsMarkScansAtEachLag) {
  const Eigen::MatrixXd bins = design::build_regressors({"", {2, 4}, {0, 0}}, {2, 6, 0}, {{Hrf::fir, 2, 2}});
  EXPECT_THAT(get_column(bins, 0), is_close_to({0, 1, 1, 0, 0, 0}, 0));
  EXPECT_THAT(get_column(bins, 1), is_close_to({0, 0, 1, 1, 0, 0}, 0));
}

TEST(Diagnostics, ComputesVarianceInflationAndFilteredFraction) {
  // Orthonormal cosines make the correlation 0.6, once the first cosine is filtered out.
  const Eigen::MatrixXd waves = design::make_high_pass_cosines(64, 2, 32);
  Eigen::MatrixXd regressors(64, 3);
  regressors << waves.col(3) + 2 * waves.col(0), 3 * waves.col(3) + 4 * waves.col(4),
      Eigen::VectorXd::Zero(64);
  const design::Diagnostics actual =
      design::diagnose_regressors(regressors, Eigen::MatrixXd(64, 0), waves.leftCols(1));
  EXPECT_NEAR(actual.correlations(0, 1), 0.6, 1e-9);
  EXPECT_NEAR(actual.inflation[0], 1 / (1 - 0.36), 1e-9);
  EXPECT_NEAR(actual.efficiency[1], 16, 1e-9);
  EXPECT_NEAR(actual.filtered_fraction[0], 0.8, 1e-9);
  EXPECT_TRUE(std::isnan(actual.inflation[2]));
}

}  // namespace
}  // namespace deltabold::test
