#include "deltabold/inference/fit.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "deltabold/inference/leave_one_out.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/distributions.hpp"
#include "deltabold/stats/linear_algebra.hpp"
#include "tests/inference/samples.hpp"

namespace deltabold::inference {
namespace {

using Eigen::MatrixXd;

// Maps are stored in single precision.
void expect_close(double actual, double expected) {
  EXPECT_NEAR(actual, expected, 2e-6 * (1 + std::abs(expected)));
}

/// The textbook fit of one voxel, on the rows of those who cover it.
struct ReferenceFit {
  ReferenceFit(const Sample& sample, std::size_t voxel, const Model& model) {
    std::vector<std::size_t> present;
    for (std::size_t i = 0; i < sample.subjects; ++i) {
      if (!std::isnan(sample.at(voxel)[i])) present.push_back(i);
    }
    MatrixXd x(present.size(), model.columns.size());
    MatrixXd y(present.size(), sample.components);
    for (int i = 0; i < x.rows(); ++i) {
      for (int j = 0; j < x.cols(); ++j) x(i, j) = model.columns[j].values[present[i]];
      for (int j = 0; j < y.cols(); ++j) y(i, j) = sample.at(voxel)[j * sample.subjects + present[i]];
    }
    const MatrixXd unscaled = stats::invert_matrix(stats::compute_cross_product(x, x));
    const MatrixXd beta = stats::compute_product(unscaled, stats::compute_cross_product(x, y));
    const MatrixXd residuals = y - stats::compute_product(x, beta);
    df = static_cast<double>(x.rows() - x.cols());
    const MatrixXd tested = beta.bottomRows(model.tested_count);
    effect = tested(0, 0);
    const MatrixXd hypothesis = stats::compute_cross_product(
        tested, stats::compute_product(
                    stats::invert_matrix(unscaled.bottomRightCorner(model.tested_count, model.tested_count)),
                    tested));
    ratio = stats::compute_product(hypothesis,
                                   stats::invert_matrix(stats::compute_cross_product(residuals, residuals)));
  }

  double df;
  double effect;
  /// The hypothesis's cross-products over the errors'.
  MatrixXd ratio;
};

std::vector<double> select_group_values(const Sample& sample, std::size_t voxel, const Model& model,
                                        int group) {
  std::vector<double> values;
  for (std::size_t i = 0; i < sample.subjects; ++i) {
    if (model.groups[i] == group) values.push_back(sample.at(voxel)[i]);
  }
  return values;
}

TEST(GroupFit, MatchesLeastSquaresOnAvailableSubjects) {
  Random random(1, "least squares");
  for (int trial = 0; trial < 24; ++trial) {
    const Model model =
        make_model(make_random_terms(30, 1 + trial % 3, trial % 2 == 1, trial / 8, random), Variance::equal);
    const Sample sample = make_noise_sample({5, 1, 1}, 30, 1, 0.5, 0.1, random);
    const StatisticMaps maps = fit_model(sample, model).maps;
    for (std::size_t voxel = 0; voxel < 5; ++voxel) {
      const ReferenceFit expected(sample, voxel, model);
      const auto q = static_cast<double>(model.tested_count);
      const double f = expected.ratio(0, 0) * expected.df / q;
      const double t = std::copysign(std::sqrt(f), expected.effect);
      expect_close(maps.df[voxel], expected.df);
      expect_close(maps.statistic[voxel], q == 1 ? t : f);
      expect_close(maps.z[voxel],
                   q == 1 ? stats::convert_t_to_z(t, expected.df) : stats::convert_f_to_z(f, q, expected.df));
      if (q == 1) expect_close(maps.effect[voxel], expected.effect);
    }
  }
}

TEST(GroupFit, EachVoxelMatchesParticipantTest) {
  Random random(9, "one test");
  for (int trial = 0; trial < 12; ++trial) {
    const bool is_mixed = trial >= 6;
    const Model model =
        make_model(make_random_terms(24, 1 + trial % 3, trial % 2 == 1, 1, random), Variance::welch);
    Sample sample = make_noise_sample({4, 1, 1}, 24, 1, 0.5, is_mixed ? 0.1 : 0, random);
    while (is_mixed && sample.variances.size() < sample.values.size())
      sample.variances.push_back(static_cast<float>(random.draw_uniform(0.1, 2)));
    const StatisticMaps maps = fit_model(sample, model).maps;
    for (std::size_t voxel = 0; voxel < 4; ++voxel) {
      ParticipantValues values{{{sample.at(voxel).begin(), sample.at(voxel).end()}}};
      if (is_mixed)
        values.variances.assign(&sample.variances[24 * voxel], &sample.variances[24 * voxel] + 24);
      const TestResult expected = test_participants(model, values);
      expect_close(maps.statistic[voxel], expected.statistic);
      expect_close(maps.df[voxel], expected.df2);
    }
  }
}

TEST(GroupFit, MapsBeyondFourfoldGapInScaleAreOutliers) {
  const auto find_outliers = [](const std::vector<double>& scales) {
    Coverage coverage;
    for (const double scale : scales) coverage.subjects.push_back({.scale = scale});
    return find_scale_outliers(coverage);
  };
  using Indices = std::vector<std::size_t>;
  EXPECT_EQ(find_outliers({1, 100, 1.2, 0.01, not_available, 0.9}), (Indices{1, 3}));
  EXPECT_EQ(find_outliers({1, 100, 1.2, 90}), (Indices{1, 3}));
  EXPECT_EQ(find_outliers({1, 3, 9, 27}), Indices());
  EXPECT_EQ(find_outliers({not_available}), Indices());
}

TEST(GroupFit, JointTestsMatchHotellingAndWilks) {
  Random random(2, "joint");
  const Sample sample = make_noise_sample({6, 1, 1}, 24, 2, 0.3, 0.1, random);
  for (const std::size_t groups : {1, 2, 3}) {
    const Model model = make_model(make_random_terms(24, groups, false, 1, random), Variance::equal);
    const StatisticMaps maps = fit_model(sample, model).maps;
    for (std::size_t voxel = 0; voxel < 6; ++voxel) {
      const ReferenceFit expected(sample, voxel, model);
      const MatrixXd& r = expected.ratio;
      const double inverse_lambda = (1 + r(0, 0)) * (1 + r(1, 1)) - r(0, 1) * r(1, 0);
      // The exact F for two variables (Anderson 2003, section 8.4).
      const double f = groups < 3 ? r.trace() * (expected.df - 1) / 2
                                  : (std::sqrt(inverse_lambda) - 1) * (expected.df - 1) / 2;
      expect_close(maps.statistic[voxel], f);
      expect_close(maps.df[voxel], (groups < 3 ? 1 : 2) * (expected.df - 1));
    }
  }
}

TEST(GroupFit, TwoUnequalVarianceGroupsGiveWelchT) {
  Random random(3, "welch");
  const Model model = make_model(make_random_terms(21, 2, false, 0, random), Variance::welch);
  const Sample sample = make_noise_sample({20, 1, 1}, 21, 1, 100, 0.15, random);
  const StatisticMaps maps = fit_model(sample, model).maps;
  for (std::size_t voxel = 0; voxel < 20; ++voxel) {
    const stats::Summary a = stats::summarise_values(select_group_values(sample, voxel, model, 0));
    const stats::Summary b = stats::summarise_values(select_group_values(sample, voxel, model, 1));
    const double u = a.sem * a.sem, v = b.sem * b.sem;
    expect_close(maps.effect[voxel], a.mean - b.mean);
    expect_close(maps.statistic[voxel], (a.mean - b.mean) / std::sqrt(u + v));
    expect_close(maps.df[voxel], (u + v) * (u + v) / (u * u / (a.n - 1) + v * v / (b.n - 1)));
  }
}

TEST(GroupFit, SeveralUnequalVarianceGroupsGiveWelchF) {
  Random random(4, "anova");
  const double k = 4;
  const Model model = make_model(make_random_terms(30, 4, false, 0, random), Variance::welch);
  const Sample sample = make_noise_sample({10, 1, 1}, 30, 1, 0, 0.1, random);
  const StatisticMaps maps = fit_model(sample, model).maps;
  for (std::size_t voxel = 0; voxel < 10; ++voxel) {  // Welch (1951)
    std::vector<stats::Summary> groups;
    double total = 0;
    double mean = 0;
    for (int group = 0; group < k; ++group) {
      const stats::Summary& summary =
          groups.emplace_back(stats::summarise_values(select_group_values(sample, voxel, model, group)));
      total += 1 / (summary.sem * summary.sem);
      mean += summary.mean / (summary.sem * summary.sem);
    }
    double between = 0;
    double spread = 0;
    for (const stats::Summary& summary : groups) {
      between += std::pow((summary.mean - mean / total) / summary.sem, 2) / (k - 1);
      spread += std::pow(1 - 1 / (summary.sem * summary.sem * total), 2) / (summary.n - 1);
    }
    expect_close(maps.statistic[voxel], between / (1 + 2 * (k - 2) / (k * k - 1) * spread));
    expect_close(maps.df[voxel], (k * k - 1) / (3 * spread));
  }
}

TEST(GroupFit, KeepsVoxelWhenSingletonNuisanceCategoryIsMissing) {
  Random random(5, "category");
  Terms terms = make_random_terms(12, 1, true, 0, random);
  Sample sample = make_noise_sample({1, 1, 1}, 12, 1, 0, 0, random);
  sample.values[0] = not_available;
  const ReferenceFit expected(sample, 0, make_model(terms, Variance::equal));
  terms.adjust.push_back({"site", {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}});
  const StatisticMaps maps = fit_model(sample, make_model(terms, Variance::equal)).maps;
  expect_close(maps.effect[0], expected.effect);
  expect_close(maps.df[0], 9);
}

TEST(GroupFit, PerfectFitHasNoStatistic) {
  Random random(6, "perfect");
  const Model model = make_model(make_random_terms(6, 2, false, 0, random), Variance::equal);
  const Sample sample{space::make_full_mask({.shape = {1, 1, 1}}), 6, 1, {1, 2, 1, 2, 1, 2}};
  EXPECT_TRUE(std::isnan(fit_model(sample, model).maps.z[0]));
}

TEST(LoadSample, RequiresCoveragePerGroupAndCountsDroppedVoxels) {
  const float none = not_available;
  const std::vector<std::vector<float>> values{
      {1, 1, none, 7}, {2, 2, none, 7}, {3, none, 3, 7}, {4, 4, 4, 7}, {5, none, 5, 7}};
  Coverage coverage;
  const Sample sample = load_sample({{.shape = {4, 1, 1}}, 5, 1, [&](std::size_t i) { return values[i]; }},
                                    std::vector{0, 0, 0, 1, 1}, 0.5, coverage);
  EXPECT_EQ(sample.mask.voxels, (std::vector<std::uint32_t>{0, 1}));  // the last voxel is constant
  EXPECT_EQ(coverage.counts, (std::vector<float>{5, 3, 3, 5}));
  EXPECT_EQ(coverage.dropped_count, 1);
  EXPECT_EQ(coverage.subjects[0].dropped_count, 1);
  EXPECT_EQ(coverage.subjects[2].dropped_count, 0);
  EXPECT_EQ(coverage.subjects[2].missing_count, 1);
}

TEST(LeaveOneOut, MatchesTestOfRemainingSubjects) {
  Random random(7, "leave one out");
  const Sample sample = make_noise_sample({200, 1, 1}, 10, 1, 0.8, 0.1, random);
  const auto map_of = [&](std::size_t subject) {
    std::vector<float> map(200);
    for (std::size_t voxel = 0; voxel < map.size(); ++voxel) map[voxel] = sample.at(voxel)[subject];
    return map;
  };
  const LeaveOneOut rest({sample.mask.grid, 10, 1, map_of}, 0.8, 0.02);
  for (std::size_t without = 0; without <= 10; ++without) {
    const space::Mask expected = space::make_mask(sample.mask.grid, [&](std::size_t voxel) {
      std::vector<double> others(sample.at(voxel).begin(), sample.at(voxel).end());
      if (without < 10) others[without] = not_available;
      const inference::TestResult test = inference::test_mean(others);
      return test.n >= 8 && test.statistic > 0 && test.p / 2 < 0.02;
    });
    EXPECT_GT(expected.size(), 20);
    EXPECT_EQ(rest.find_suprathreshold_voxels(without, 1).voxels, expected.voxels);
  }
}

}  // namespace
}  // namespace deltabold::inference
