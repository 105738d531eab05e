#include "deltabold/glm/evidence.hpp"

#include <gmock/gmock.h>

#include "deltabold/core/random.hpp"
#include "deltabold/glm/tile_solver.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::glm {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using stats::compute_cross_product;
using stats::compute_product;

constexpr Index scans = 60, voxels = 70;

MatrixXd make_normal_matrix(Index rows, Index columns, Random& random) {
  return MatrixXd::NullaryExpr(rows, columns, [&] { return random.draw_normal(0, 1); });
}

/// A run with confounds, censored scans, a loudness of its own, and two kinds of noise in turn.
struct Example {
  Nuisance nuisance{std::vector<std::uint8_t>(scans, 1), MatrixXd(scans, 0)};
  CandidateColumns columns;
  MatrixXd data;
  Noise noise{{{0.4, 0.6}, {-0.1, 0}}};

  explicit Example(Random& random) {
    nuisance.confounds = make_normal_matrix(scans, 2, random);
    nuisance.kept[std::size_t(random.draw_uniform(0, scans))] = 0;
    columns = {make_normal_matrix(scans, 2, random), make_normal_matrix(scans, 3, random)};
    columns.specific.col(0) += columns.shared.col(0);
    data = random.draw_uniform(0.5, 3) * make_normal_matrix(scans, voxels, random) +
           compute_product(columns.shared, make_normal_matrix(2, voxels, random));
    for (Index voxel = 0; voxel < voxels; ++voxel) {
      data.col(voxel) += 0.02 * double(voxel) * (columns.specific.col(0) - columns.specific.col(1));
      noise.model_indices.push_back(voxel % 2);
    }
  }

  RunSquares compute_squares() const {
    return {{to_tiles(nuisance.censor_scans(data)), {}, nuisance, 2}, columns, noise};
  }

  /// The textbook's P, for which e'Pe is the weighted sum of squares left by the shared columns.
  MatrixXd compute_weights(Index voxel) const {
    const std::vector<Index> kept = nuisance.list_kept_scans();
    const Arma& model = noise.models[noise.model_indices[voxel]];
    const MatrixXd precision =
        stats::invert_matrix(MatrixXd::NullaryExpr(scans - 1, scans - 1, [&](Index i, Index j) {
          return i == j ? 1 : model.first * std::pow(model.decay, std::abs(kept[i] - kept[j]) - 1);
        }));
    const MatrixXd common = stats::concatenate_columns(
        {stats::concatenate_columns({MatrixXd::Ones(scans, 1), nuisance.confounds}), columns.shared})(
        kept, Eigen::all);
    const MatrixXd weighted = compute_product(precision, common);
    MatrixXd all = MatrixXd::Zero(scans, scans);
    all(kept, kept) =
        precision -
        compute_product(
            compute_product(weighted, stats::invert_matrix(compute_cross_product(common, weighted))),
            weighted.transpose());
    return all;
  }
};

/// Dense generalised least squares in one voxel, with the first `columns` of the own ones.
struct ReferenceImplementation {
  static constexpr double observations = scans - 1 - 5;
  const std::vector<Example>& runs;
  Index voxel = 0;

  double compute_squares(std::size_t run, const MatrixXd& betas) const {
    const MatrixXd errors =
        runs[run].data.col(voxel) - compute_product(runs[run].columns.specific.leftCols(betas.rows()), betas);
    return compute_cross_product(errors, compute_product(runs[run].compute_weights(voxel), errors))(0, 0);
  }

  MatrixXd compute_betas(const std::vector<std::size_t>& used, Index columns = 3) const {
    MatrixXd left = MatrixXd::Zero(columns, columns), right = MatrixXd::Zero(columns, 1);
    for (const std::size_t run : used) {
      const Index rank = runs[run].columns.specific.col(2).isZero() ? 2 : 3;
      const double variance =
          used.size() == 1 ? 1
                           : compute_squares(run, compute_betas({run}, rank)) / (observations - double(rank));
      const MatrixXd specific = runs[run].columns.specific.leftCols(columns);
      const MatrixXd weighted = compute_product(runs[run].compute_weights(voxel), specific) / variance;
      left += compute_cross_product(weighted, specific);
      right += compute_cross_product(weighted, runs[run].data.col(voxel));
    }
    return compute_product(stats::invert_matrix(left), right);
  }
};

std::vector<Example> make_examples(std::size_t runs, std::uint64_t seed) {
  Random random(seed, "evidence");
  std::vector<Example> all;
  while (all.size() < runs) all.emplace_back(random);
  return all;
}

std::vector<RunSquares> make_run_squares(const std::vector<Example>& runs) {
  std::vector<RunSquares> squares(runs.size());
  std::ranges::transform(runs, squares.begin(), &Example::compute_squares);
  return squares;
}

TEST(Likelihood, EqualsDenseLeastSquaresAtSmallestResidualVariance) {
  const std::vector<Example> runs = make_examples(3, 1);
  std::vector<Example> nested = runs;
  for (Example& run : nested) run.columns.specific = run.columns.specific.leftCols(1).eval();
  const std::vector<Eigen::MatrixXf> likelihoods =
      compute_likelihoods({make_run_squares(runs), make_run_squares(nested)});
  for (const Index voxel : {0, 7, 34, 69}) {
    const ReferenceImplementation book{runs, voxel};
    MatrixXd gradient = MatrixXd::Zero(3, 1), information = MatrixXd::Zero(3, 3);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const double variance = std::min(
          book.compute_squares(run, book.compute_betas({run})) / (ReferenceImplementation::observations - 3),
          book.compute_squares(run, book.compute_betas({run}, 1)) /
              (ReferenceImplementation::observations - 1));
      const MatrixXd weighted =
          compute_product(runs[run].compute_weights(voxel), runs[run].columns.specific) / variance;
      gradient += compute_cross_product(weighted, runs[run].data.col(voxel));
      information += compute_cross_product(weighted, runs[run].columns.specific);
    }
    const Eigen::VectorXd expected{{0, gradient(0), gradient(1), gradient(2), information(0, 0),
                                    information(1, 0), information(1, 1), information(2, 0),
                                    information(2, 1), information(2, 2)}};
    EXPECT_TRUE(likelihoods[0].col(voxel).cast<double>().isApprox(expected, 1e-5));
    EXPECT_TRUE(likelihoods[1].col(voxel).cast<double>().isApprox(
        Eigen::Vector3d(0, gradient(0), information(0, 0)), 1e-5));
  }
}

TEST(Likelihood, IsZeroWithoutSpecificColumnsAndMissingWithoutSignal) {
  std::vector<Example> runs = make_examples(2, 6);
  for (Example& run : runs) run.columns.specific.resize(scans, 0);
  runs[1].data.col(3).setZero();
  const Eigen::MatrixXf terms = compute_likelihoods({make_run_squares(runs)})[0];
  ASSERT_EQ(terms.rows(), 1);
  EXPECT_EQ(terms(0, 2), 0);
  EXPECT_TRUE(std::isnan(terms(0, 3)));
}

TEST(PooledBetas, WeighRunsByPrecisionAndAreMissingWhereUndetermined) {
  std::vector<Example> runs = make_examples(3, 7);
  const MatrixXd expected = ReferenceImplementation{runs, 34}.compute_betas({0, 1, 2});
  EXPECT_TRUE(compute_pooled_betas(make_run_squares(runs)).col(34).isApprox(expected, 1e-5));

  for (Example& run : runs)
    run.columns.specific =
        stats::concatenate_columns({run.columns.specific, 2 * run.columns.specific.col(2)});
  const MatrixXd betas = compute_pooled_betas(make_run_squares(runs));
  EXPECT_TRUE(betas.col(34).head(2).isApprox(expected.topRows(2), 1e-5));
  EXPECT_TRUE(betas.bottomRows(2).array().isNaN().all());
}

TEST(CandidateColumns, SharesColumnOnlyIfAllDesignsHaveItInAllRuns) {
  Random random(8, "rivals");
  const std::vector<MatrixXd> first{make_normal_matrix(scans, 3, random),
                                    make_normal_matrix(scans, 3, random)};
  std::vector<MatrixXd> second{first[0].rowwise().reverse(), first[1].rowwise().reverse()};
  second[1](5, 1) += 1e-3;
  const std::vector<MatrixXd> third{first[0].leftCols(2), first[1].leftCols(2)};
  const auto partitioned = partition_candidate_columns({first, second, third});
  for (const auto& design : partitioned) EXPECT_EQ(design[1].shared, first[1].leftCols(1));
  EXPECT_EQ(partitioned[1][1].specific, second[1].leftCols(2));
  EXPECT_EQ(partitioned[2][0].specific, first[0].col(1));
}

}  // namespace
}  // namespace deltabold::glm
