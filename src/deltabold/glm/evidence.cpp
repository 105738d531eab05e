#include "deltabold/glm/evidence.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "deltabold/core/missing.hpp"
#include "deltabold/glm/run_fit.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::glm {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

/// As a fraction of each column's information. It makes the beta of an absent column 0, and moves no other.
constexpr double ridge = 1e-9;
/// A beta whose variance the other columns inflate by more than this rests on the ridge.
constexpr double max_inflation = 1e5;

bool has_column(const std::vector<MatrixXd>& design, const std::vector<MatrixXd>& source, Index column) {
  for (Index candidate = 0; candidate < design[0].cols(); ++candidate) {
    const auto are_equal = [&](const MatrixXd& a, const MatrixXd& b) {
      return a.col(candidate).isApprox(b.col(column), 1e-10);
    };
    if (std::ranges::equal(design, source, are_equal)) return true;
  }
  return false;
}

/// One over the residual variance.
double compute_precision(const RunSquares& run, const RunSquares::Quadratic& squares) {
  return (run.get_observation_count() - double(run.get_rank())) / squares.minimum;
}

void add_likelihood(const RunSquares::Quadratic& squares, double precision,
                    Eigen::Ref<Eigen::VectorXf> terms) {
  Index term = 1;
  for (const double gradient : squares.gradient) terms[term++] += float(precision * gradient);
  for (Index row = 0; row < squares.gradient.size(); ++row) {
    for (Index column = 0; column <= row; ++column)
      terms[term++] += float(precision * (*squares.curvature)(row, column));
  }
}

/// The normal equations of one voxel, in which each run counts by one over its noise variance.
class PooledRuns {
 public:
  explicit PooledRuns(std::span<const RunSquares> runs)
      : runs_(runs), squares_(runs.size()), weights_(runs.size()) {}

  /// False if a run holds no signal there.
  bool move_to(std::size_t voxel) {
    floor_.setZero(runs_[0].get_column_count());
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      runs_[run].compute_quadratic(voxel, squares_[run]);
      if (!(squares_[run].minimum > 0)) return false;
      weights_[run] = compute_precision(runs_[run], squares_[run]);
      floor_ += ridge * weights_[run] * squares_[run].curvature->diagonal();
    }
    floor_ = (floor_.array() > 0).select(floor_, 1);
    return true;
  }

  VectorXd solve_betas() {
    fit_runs();
    const VectorXd variances = factor_.solve(MatrixXd::Identity(betas_.size(), betas_.size())).diagonal();
    return (variances.cwiseProduct(floor_).array() < max_inflation * ridge).select(betas_, not_available);
  }

 private:
  void fit_runs() {
    curvature_ = floor_.asDiagonal();
    betas_.setZero(floor_.size());
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      curvature_ += weights_[run] * *squares_[run].curvature;
      betas_ += weights_[run] * squares_[run].gradient;
    }
    betas_ = factor_.compute(curvature_).solve(betas_);
  }

  std::span<const RunSquares> runs_;
  std::vector<RunSquares::Quadratic> squares_;
  std::vector<double> weights_;
  VectorXd floor_, betas_;
  MatrixXd curvature_;
  Eigen::LLT<MatrixXd> factor_;
};

void for_each_voxel(std::span<const RunSquares> runs,
                    const std::function<void(std::size_t, PooledRuns&)>& work) {
  const std::size_t voxels = runs[0].get_voxel_count();
  for_each_tile_range((voxels + tile_width - 1) / tile_width, [&](std::size_t first, std::size_t last) {
    PooledRuns pooled(runs);
    for (std::size_t voxel = first * tile_width; voxel < std::min(last * tile_width, voxels); ++voxel) {
      if (pooled.move_to(voxel)) work(voxel, pooled);
    }
  });
}

}  // namespace

std::vector<std::vector<CandidateColumns>> partition_candidate_columns(
    const std::vector<std::vector<MatrixXd>>& designs) {
  std::vector<std::vector<CandidateColumns>> partitioned;
  for (const std::vector<MatrixXd>& design : designs) {
    std::vector<Index> shared, specific;
    for (Index column = 0; column < design[0].cols(); ++column) {
      const auto contains_column = [&](const std::vector<MatrixXd>& candidate) {
        return has_column(candidate, design, column);
      };
      (std::ranges::all_of(designs, contains_column) ? shared : specific).push_back(column);
    }
    std::vector<CandidateColumns>& runs = partitioned.emplace_back();
    for (const MatrixXd& run : design)
      runs.push_back({run(Eigen::all, shared), run(Eigen::all, specific), specific});
  }
  return partitioned;
}

RunSquares::RunSquares(const PreparedRun& run, const CandidateColumns& columns, const Noise& noise)
    : columns_(columns.specific.cols()), model_indices_(noise.model_indices) {
  // On an orthonormal basis the fit is of full rank, and single precision is enough.
  Nuisance common = run.nuisance;
  common.confounds = stats::concatenate_columns({common.confounds, columns.shared});
  const LinearModel model(columns.specific, common);
  const Index specific_rank = model.get_regressor_rank();
  const MatrixXd basis = model.get_basis().rightCols(specific_rank);
  MatrixXd on_basis = stats::compute_cross_product(basis, columns.specific);
  for (Index column = 0; column < columns_; ++column) {
    if (on_basis.col(column).norm() < 1e-7 * columns.specific.col(column).norm())
      on_basis.col(column).setZero();
  }

  const RunFit fit = fit_run(run, stats::concatenate_columns({columns.shared, basis}), noise);
  observations_ = double(fit.model.get_df() + specific_rank);
  minima_ = fit.variance;
  for (float& squares : minima_) squares *= float(fit.model.get_df());
  coefficients_ = Eigen::MatrixXf::NullaryExpr(
      specific_rank, Index(get_voxel_count()),
      [&](Index row, Index voxel) { return fit.betas.at(columns.shared.cols() + row, voxel); });
  for (const MatrixXd& covariance : fit.covariances) {
    Weights& weights = weights_.emplace_back();
    if (covariance.size() == 0 && specific_rank > 0) continue;
    weights.information = stats::invert_matrix(covariance.bottomRightCorner(specific_rank, specific_rank));
    weights.to_gradient = stats::compute_cross_product(on_basis, weights.information);
    weights.curvature = stats::compute_product(weights.to_gradient, on_basis);
  }
}

void RunSquares::compute_quadratic(std::size_t voxel, Quadratic& result) const {
  const Weights& weights = weights_[model_indices_.empty() ? 0 : model_indices_[voxel]];
  result.curvature = &weights.curvature;
  result.gradient.setZero(columns_);
  double explained = 0;
  const auto voxel_coefficients = coefficients_.col(Index(voxel)).cast<double>();
  for (Index i = 0; i < get_rank(); ++i) {
    result.gradient += voxel_coefficients[i] * weights.to_gradient.col(i);
    explained += voxel_coefficients[i] * weights.information.col(i).dot(voxel_coefficients);
  }
  // Data without noise leave only rounding, which may be negative.
  result.minimum = std::max<double>(minima_[voxel], 1e-12 * explained);
}

std::vector<Eigen::MatrixXf> compute_likelihoods(const std::vector<std::vector<RunSquares>>& designs) {
  const std::size_t voxel_count = designs[0][0].get_voxel_count();
  std::vector<Eigen::MatrixXf> likelihoods;
  likelihoods.reserve(designs.size());
  for (const std::vector<RunSquares>& runs : designs)
    likelihoods.emplace_back(
        Eigen::MatrixXf::Zero(count_likelihood_terms(runs[0].get_column_count()), Index(voxel_count)));
  for_each_tile_range((voxel_count + tile_width - 1) / tile_width, [&](std::size_t first, std::size_t last) {
    std::vector<RunSquares::Quadratic> squares(designs.size());
    for (std::size_t voxel = first * tile_width; voxel < std::min(last * tile_width, voxel_count); ++voxel) {
      for (std::size_t run = 0; run < designs[0].size(); ++run) {
        double precision = 0;
        for (std::size_t design = 0; design < designs.size(); ++design) {
          designs[design][run].compute_quadratic(voxel, squares[design]);
          precision = std::max(precision, compute_precision(designs[design][run], squares[design]));
        }
        for (std::size_t design = 0; design < designs.size(); ++design) {
          auto terms = likelihoods[design].col(Index(voxel));
          if (precision > 0 && std::isfinite(precision)) {
            add_likelihood(squares[design], precision, terms);
          } else {
            terms.fill(not_available);
          }
        }
      }
    }
  });
  return likelihoods;
}

MatrixXd compute_pooled_betas(std::span<const RunSquares> runs) {
  MatrixXd betas =
      MatrixXd::Constant(runs[0].get_column_count(), Index(runs[0].get_voxel_count()), not_available);
  for_each_voxel(
      runs, [&](std::size_t voxel, PooledRuns& pooled) { betas.col(Index(voxel)) = pooled.solve_betas(); });
  return betas;
}

}  // namespace deltabold::glm
