#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/random.hpp"
#include "deltabold/glm/contrast.hpp"
#include "deltabold/glm/tile_solver.hpp"
#include "deltabold/stats/linear_algebra.hpp"

// The fit is compared with textbook generalised least squares on dense matrices in double precision.
// Tolerances are single-precision rounding, relative to values near 1.
namespace deltabold::glm {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using stats::compute_cross_product;
using stats::compute_product;
using stats::invert_matrix;

constexpr Index scans = 60, voxels = 70;

MatrixXd make_normal_matrix(Random& random, Index rows, Index columns) {
  return MatrixXd::NullaryExpr(rows, columns, [&] { return random.draw_normal(); });
}

MatrixXd join_columns(const MatrixXd& a, const MatrixXd& b) {
  MatrixXd both(a.rows(), a.cols() + b.cols());
  both << a, b;
  return both;
}

PreparedRun make_prepared_run(const MatrixXd& data, const Nuisance& nuisance,
                              const PrepareOptions& options = {}) {
  RunData run{Series(data.rows(), data.cols())};
  for (Index voxel = 0; voxel < data.cols(); ++voxel) {
    for (Index scan = 0; scan < data.rows(); ++scan)
      run.series.at(scan, voxel) = static_cast<float>(data(scan, voxel));
  }
  return prepare_run(std::move(run), nuisance, 2, options);
}

struct ReferenceFit {
  VectorXd betas, residuals;
  MatrixXd covariance;
  double variance = 0;
};

/// A run with censored scans that hold wild values, and a different noise model in neighbouring voxels.
struct Example {
  explicit Example(int seed, double signal = 1)
      : random(seed, "example"), regressors(make_normal_matrix(random, scans, 3)) {
    nuisance = {std::vector<std::uint8_t>(scans, 1), make_normal_matrix(random, scans, 2),
                make_normal_matrix(random, scans, 2)};
    data = (signal * compute_product(regressors, make_normal_matrix(random, 3, voxels)) +
            make_normal_matrix(random, scans, voxels))
               .array() +
           100;
    data = data.cast<float>().cast<double>();
    for (const Index scan : {0, 17, 18, 40}) {
      nuisance.kept[scan] = 0;
      data.row(scan).fill(scan == 17 ? NAN : 1e6);
    }
    noise.models = {{0, 0}, {0.4, 0.9}, {0.7, 0.5}, {-0.2, 0.2}};
    for (Index voxel = 0; voxel < voxels; ++voxel) noise.model_indices.push_back(voxel % 4);
  }

  RunFit fit_example(const FitOptions& options = {}) const {
    return fit_run(make_prepared_run(data, nuisance), regressors, noise, options);
  }

  ReferenceFit fit_reference(Index voxel, const MatrixXd& columns) const {
    const std::vector<Index> kept = nuisance.list_kept_scans();
    const auto n = static_cast<Index>(kept.size());
    const MatrixXd all = join_columns(join_columns(columns, MatrixXd::Ones(scans, 1)),
                                      join_columns(nuisance.cosines, nuisance.confounds));
    MatrixXd x(n, all.cols()), v(n, n), y(n, 1);
    const Arma model = noise.models[noise.model_indices[voxel]];
    for (Index i = 0; i < n; ++i) {
      x.row(i) = all.row(kept[i]);
      y(i) = data(kept[i], voxel);
      for (Index j = 0; j < n; ++j)
        v(i, j) = i == j ? 1 : model.first * std::pow(model.decay, std::abs(kept[i] - kept[j]) - 1);
    }
    y *= 100 / y.mean();
    const MatrixXd precision = invert_matrix(v),
                   unit = invert_matrix(compute_cross_product(x, compute_product(precision, x)));
    const MatrixXd betas = compute_product(unit, compute_cross_product(x, compute_product(precision, y))),
                   residuals = y - compute_product(x, betas);
    const double variance = compute_cross_product(residuals, compute_product(precision, residuals))(0) /
                            static_cast<double>(n - x.cols());
    return {betas.topRows(columns.cols()), residuals,
            variance * unit.topLeftCorner(columns.cols(), columns.cols()), variance};
  }

  Random random;
  MatrixXd regressors, data;
  Nuisance nuisance;
  Noise noise;
};

std::vector<RunFit> fit_runs(const std::vector<Example>& runs) {
  std::vector<RunFit> fits;
  fits.reserve(runs.size());
  for (const Example& run : runs) fits.push_back(run.fit_example());
  return fits;
}

TEST(Fit, EqualsGeneralisedLeastSquaresOnKeptScans) {
  const Example example(1);
  const RunFit fit = example.fit_example({.residuals = true});
  EXPECT_EQ(fit.model.get_df(), scans - 4 - 8);
  for (Index voxel = 0; voxel < voxels; ++voxel) {
    const ReferenceFit expected = example.fit_reference(voxel, example.regressors);
    for (Index i = 0; i < 3; ++i) EXPECT_NEAR(fit.betas.at(i, voxel), expected.betas[i], 1e-5);
    EXPECT_NEAR(fit.variance[voxel] / expected.variance, 1, 1e-5);
    EXPECT_TRUE(expected.covariance.isApprox(
        fit.variance[voxel] * fit.covariances[fit.get_model_index(voxel)], 1e-5));
    EXPECT_NEAR(fit.residuals.at(19, voxel), expected.residuals[16], 1e-5);
    EXPECT_EQ(fit.residuals.at(17, voxel), 0);
  }
}

TEST(Fit, IsAccurateForLowAndHighExplainedVariance) {
  for (const double signal : {0.0, 30.0}) {
    Example example(3, signal);
    example.data.array() += 1000;
    example.data = example.data.cast<float>().cast<double>();
    example.noise.models = {{0, 0}, {0.1, 0.9}, {0.2, 0.5}, {-0.1, 0.2}};
    const RunFit fit = example.fit_example({.residuals = true});
    for (Index voxel = 0; voxel < voxels; ++voxel) {
      const ReferenceFit expected = example.fit_reference(voxel, example.regressors);
      EXPECT_NEAR(fit.betas.at(1, voxel), expected.betas[1], 1e-5);
      EXPECT_NEAR(fit.variance[voxel] / expected.variance, 1,
                  2e-5);  // the data's rounding, at 100 times the noise
      EXPECT_NEAR(fit.residuals.at(19, voxel), expected.residuals[16], 1e-5);
    }
  }
}

TEST(Projection, BlockedProjectionMatchesDenseProduct) {
  constexpr Index length = 1300;
  Random random(1, "long run");
  Nuisance nuisance{
      std::vector<std::uint8_t>(length, 1),
      MatrixXd::NullaryExpr(
          length, 40, [](Index scan, Index k) { return std::cos(M_PI * (scan + 0.5) * (k + 1.0) / length); }),
      make_normal_matrix(random, length, 2)};
  std::fill_n(&nuisance.kept[250], 12, 0);
  const MatrixXd basis = LinearModel({}, nuisance).get_basis(), data = make_normal_matrix(random, length, 3);
  const MatrixXd expected = compute_cross_product(basis, data),
                 residuals = data - compute_product(basis, expected);
  Series tile = to_tiles(data), coefficients(basis.cols(), 3);
  Projection(basis).decompose_tile(tile.get_tile(0), coefficients.get_tile(0), tile.get_tile(0));
  for (Index row = 0; row < basis.cols(); ++row) EXPECT_NEAR(coefficients.at(row, 2), expected(row, 2), 1e-5);
  for (Index scan = 0; scan < length; ++scan) EXPECT_NEAR(tile.at(scan, 2), residuals(scan, 2), 1e-5);
}

TEST(Fit, SingleTrialEstimatesMatchSeparateModels) {
  Example example(2);
  SingleTrials trials{join_columns(make_normal_matrix(example.random, scans, 66), example.regressors.col(2)),
                      std::vector<Index>(66, 1)};
  trials.parents.push_back(2);  // an event with just one trial
  trials.amplitude_weights = MatrixXd::Identity(3, 3)(Eigen::all, trials.parents);
  // Column 0 is a modulator of the event in column 1.
  trials.amplitude_weights.topLeftCorner(1, 66) = make_normal_matrix(example.random, 1, 66);
  example.regressors.col(0) = compute_product(trials.responses, trials.amplitude_weights.row(0).transpose());
  example.regressors.col(1) = trials.responses.leftCols(66).rowwise().sum();
  const RunFit fit = example.fit_example({.trials = trials});
  for (const Index voxel : {0, 1, 2, 67}) {
    for (const Index trial : {0, 30, 65}) {
      MatrixXd separate = join_columns(example.regressors, trials.responses.col(trial));
      separate.col(0) -= trials.amplitude_weights(0, trial) * trials.responses.col(trial);
      separate.col(1) -= trials.responses.col(trial);
      EXPECT_NEAR(fit.trials.at(trial, voxel), example.fit_reference(voxel, separate).betas[3], 1e-4);
    }
    EXPECT_EQ(fit.trials.at(66, voxel), fit.betas.at(2, voxel));
  }
}

TEST(Contrast, RunsAreAveragedByPrecisionOrEqually) {
  const std::vector runs{Example(3), Example(4)};
  const std::vector<RunFit> fits = fit_runs(runs);
  const MatrixXd weights{{1, -2, 0}};
  const auto precise = test_contrast(fits, {weights, weights}, Statistic::t, Combine::precision).value();
  const auto equal = test_contrast(fits, {weights, weights}, Statistic::t, Combine::mean).value();
  EXPECT_EQ(precise.df, 96);
  for (const Index voxel : {0, 1, 2, 69}) {
    Eigen::Array2d effects, variances;
    for (const int run : {0, 1}) {
      const ReferenceFit expected = runs[run].fit_reference(voxel, runs[run].regressors);
      effects[run] = compute_product(weights, expected.betas)(0);
      variances[run] = compute_product(compute_product(weights, expected.covariance), weights.transpose())(0);
    }
    const double variance = 1 / variances.inverse().sum(), effect = variance * (effects / variances).sum();
    EXPECT_NEAR(precise.effects[0][voxel], effect, 1e-5);
    EXPECT_NEAR(precise.statistic[voxel], effect / std::sqrt(variance), 1e-4);
    EXPECT_NEAR(equal.effects[0][voxel], effects.mean(), 1e-5);
    EXPECT_NEAR(equal.variance[voxel], variances.sum() / 4, 1e-6);
  }
}

TEST(Contrast, FIsWaldStatistic) {
  const std::vector runs{Example(5)};
  const MatrixXd rows{{1, 0, 0}, {1, -1, 0}, {0, 0, 3}};
  const auto maps = test_contrast(fit_runs(runs), {rows}, Statistic::f, Combine::precision).value();
  EXPECT_EQ(maps.effects.size(), 3);
  for (const Index voxel : {0, 1, 2, 3}) {
    const ReferenceFit expected = runs[0].fit_reference(voxel, runs[0].regressors);
    const double wald = compute_cross_product(
        expected.betas, compute_product(invert_matrix(expected.covariance), expected.betas))(0);
    EXPECT_NEAR(maps.statistic[voxel] / (wald / 3), 1, 1e-5);
  }
}

TEST(Contrast, RowWithZeroWeightsInRunIsAveragedOverOthers) {
  std::vector runs{Example(6), Example(7), Example(8), Example(9)};
  runs[1].regressors.col(0).setZero();
  runs[2].regressors.col(0).fill(2);
  runs[3].regressors.col(0) = runs[3].regressors.col(1) - 5 * runs[3].nuisance.confounds.col(0);
  const std::vector<RunFit> fits = fit_runs(runs);
  ContrastWeights first(4, MatrixXd::Zero(1, 3));
  first[0](0, 0) = 1;
  const ContrastWeights last(4, MatrixXd{{0, 0, 1}});

  const auto maps = test_contrast(fits, first, Statistic::t, Combine::precision).value();
  EXPECT_EQ(maps.df, 48);
  EXPECT_NEAR(maps.effects[0][1], runs[0].fit_reference(1, runs[0].regressors).betas[0], 1e-5);
  EXPECT_EQ(test_contrast(fits, last, Statistic::t, Combine::precision).value().df, 48 + 3 * 49);
  EXPECT_FALSE(test_contrast(std::span(fits).subspan(1), {first.begin() + 1, first.end()}, Statistic::t,
                             Combine::mean));
  EXPECT_TRUE(fits[3].model.is_estimable(Eigen::Vector3d(1, 1, 0)));
}

TEST(PrepareRun, UnusableVoxelsAreMarkedWithoutAffectingNeighbours) {
  Example example(10);
  const float before = example.fit_example().betas.at(0, 3);
  example.data(5, 0) = NAN;
  example.data.col(1).fill(123.456);
  example.data.col(2) *= -1;
  const PreparedRun run = make_prepared_run(example.data, example.nuisance);
  EXPECT_THAT(std::span(run.usable).first(4), testing::ElementsAre(0, 0, 0, 1));
  EXPECT_FALSE(run.is_likely_demeaned);
  EXPECT_EQ(example.fit_example().betas.at(0, 3), before);
  EXPECT_TRUE(make_prepared_run(example.data.array() - 100, example.nuisance).is_likely_demeaned);
}

/// Null data: white noise in the lower half of a cube, and AR(1) plus white noise in the upper half.
struct NullCube {
  static constexpr Index length = 200;

  NullCube() : regressors(length, 1) {
    nuisance = {std::vector<std::uint8_t>(length, 1), MatrixXd(length, 6)};
    for (Index scan = 0; scan < length; ++scan) {
      regressors(scan) = scan / 10 % 2 == 0 ? 1 : 0;
      for (Index k = 0; k < 6; ++k)
        nuisance.cosines(scan, k) = std::cos(M_PI * (scan + 0.5) * (k + 1.0) / length);
    }
  }

  ContrastMaps run_test(bool whitened) const {
    RunData data{Series(length, mask.size())};
    Random random(11, "null");
    for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
      double slow = random.draw_normal();
      for (Index scan = 0; scan < length; ++scan) {
        slow = 0.75 * slow + random.draw_normal(0, std::sqrt(1 - 0.75 * 0.75));
        data.series.at(scan, voxel) =
            static_cast<float>(random.draw_normal(100) + (voxel < mask.size() / 2 ? 0 : slow));
      }
    }
    const PreparedRun run = prepare_run(std::move(data), nuisance, 2, {});
    const RunFit fit =
        fit_run(run, regressors, whitened ? estimate_voxelwise_noise(run, regressors, mask, 0) : Noise());
    return test_contrast({&fit, 1}, {MatrixXd{{1}}}, Statistic::t, Combine::precision).value();
  }

  space::Mask mask = space::make_full_mask({{16, 16, 64}, {{{3, 0, 0, 0}, {0, 3, 0, 0}, {0, 0, 3, 0}}}});
  MatrixXd regressors;
  Nuisance nuisance;
};

double count_false_positives(std::span<const float> z) {
  return static_cast<double>(std::ranges::count_if(z, [](float value) { return std::abs(value) > 1.96; })) /
         static_cast<double>(z.size());
}

TEST(VoxelwiseNoise, ControlsBlockDesignErrorRateInEachRegion) {
  const NullCube cube;
  const std::vector<float> z = cube.run_test(true).z, unwhitened = cube.run_test(false).z;
  // The rate over 8,192 voxels has a standard error of 0.0024.
  EXPECT_NEAR(count_false_positives(std::span(z).first(8192)), 0.05, 0.01);
  EXPECT_NEAR(count_false_positives(std::span(z).last(8192)), 0.05, 0.01);
  EXPECT_GT(count_false_positives(std::span(unwhitened).last(8192)), 0.15);
}

TEST(VoxelwiseNoise, IsByteIdenticalOnAnyNumberOfThreads) {
  std::vector<float> one, three;
  run_with_threads(1, [&] { one = NullCube().run_test(true).statistic; });
  run_with_threads(3, [&] { three = NullCube().run_test(true).statistic; });
  EXPECT_EQ(one, three);
}

}  // namespace
}  // namespace deltabold::glm
