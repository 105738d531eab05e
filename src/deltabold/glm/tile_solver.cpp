#include "deltabold/glm/tile_solver.hpp"

#include <algorithm>

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::glm {

using Eigen::Index;
using Eigen::MatrixXd;

Series to_tiles(const MatrixXd& columns) {
  Series tiles(columns.rows(), columns.cols());
  for (Index column = 0; column < columns.cols(); ++column) {
    for (Index row = 0; row < columns.rows(); ++row)
      tiles.at(row, column) = static_cast<float>(columns(row, column));
  }
  return tiles;
}

TileSolver::Workspace::Workspace(const TileSolver& solver)
    : coefficients(make_tile(solver.remaining_.get_rank())),
      residuals(make_tile(solver.run_.series.get_row_count())),
      weighted(residuals),
      gains(residuals),
      gradient(make_tile(solver.whole_.get_rank())),
      step(gradient) {}

TileSolver::TileSolver(const PreparedRun& run, const MatrixXd& regressors, const Noise& noise)
    : run_(run),
      noise_(noise),
      model_(regressors, run.nuisance, noise.whitening),
      whole_(model_.get_basis()),
      remaining_(model_.get_basis().rightCols(model_.get_rank() - run.removed_rank)),
      to_betas_(model_.get_beta_transform().cast<float>()),
      variance_divisor_(static_cast<double>(model_.get_df())),
      inverse_information_(noise.models.size()),
      covariances_(std::max<std::size_t>(noise.models.size(), 1)) {
  if (noise.whitening.size() > 0) {
    tabulate_shared_noise();
  } else if (noise.models.empty()) {
    add_covariance(0, MatrixXd::Identity(model_.get_rank(), model_.get_rank()));
  } else {
    tabulate_arma();
  }
}

void TileSolver::add_covariance(std::size_t index, const MatrixXd& coefficient_covariance) {
  const Index regressor_rank = model_.get_regressor_rank();
  const MatrixXd half = stats::compute_product(
      model_.get_beta_transform(), coefficient_covariance.bottomRightCorner(regressor_rank, regressor_rank));
  covariances_[index] = stats::compute_product(model_.get_beta_transform(), half.transpose());
}

void TileSolver::tabulate_shared_noise() {
  if (run_.removed_rank > 0)
    throw std::logic_error("a whitening matrix needs series that still hold their nuisance");
  // SPM rounds the smallest entries of the whitening to 0, and allows for the correlation that this leaves.
  const MatrixXd& whitening = noise_.whitening;
  const MatrixXd left =
      stats::compute_banded_product(stats::compute_banded_product(whitening, noise_.covariance), whitening);
  const MatrixXd in_basis =
      stats::compute_cross_product(model_.get_basis(), stats::compute_product(left, model_.get_basis()));
  add_covariance(0, in_basis);
  variance_divisor_ = left.trace() - in_basis.trace();

  constexpr Index height = 12;
  for (Index row = 0; row < whitening.rows(); row += height) {
    const auto rows = whitening.middleRows(row, std::min(height, whitening.rows() - row));
    const auto [first, count] = stats::find_nonzero_rows(rows.transpose());
    bands_.push_back({row, first, rows.middleCols(first, count).cast<float>()});
  }
}

void TileSolver::tabulate_arma() {
  std::vector<std::uint8_t> used(noise_.models.size());
  for (const std::uint16_t index : noise_.model_indices) used[index] = 1;
  const Series basis = to_tiles(model_.get_basis());
  const Index rank = model_.get_rank();
  for_each_tile_range(used.size(), [&](std::size_t first, std::size_t last) {
    Workspace work(*this);
    MatrixXd information(rank, basis.get_tile_count() * tile_width);
    for (std::size_t index = first; index < last; ++index) {
      if (used[index] == 0) continue;
      work.first.fill(static_cast<float>(noise_.models[index].first));
      work.decay.fill(static_cast<float>(noise_.models[index].decay));
      for (std::size_t tile = 0; tile < basis.get_tile_count(); ++tile) {
        whole_.compute_coefficients(apply_precision(basis.get_tile(tile), work), work.gradient.data());
        information.middleCols(static_cast<Index>(tile * tile_width), tile_width) =
            Eigen::MatrixXf::Map(work.gradient.data(), tile_width, rank).transpose().cast<double>();
      }
      const MatrixXd square = information.leftCols(rank);
      const MatrixXd inverse = stats::invert_matrix((square + square.transpose()) / 2);
      add_covariance(index, inverse);
      inverse_information_[index].setZero(static_cast<Index>(get_padded_size(rank)), rank);
      inverse_information_[index].topRows(rank) = inverse.cast<float>();
    }
  });
}

const float* TileSolver::whiten_tile(const float* tile, Workspace& work) const {
  if (bands_.empty()) return tile;
  for (const Band& band : bands_) {
    multiply_tile(make_factor(band.values), tile + band.column * tile_width, nullptr,
                  &work.weighted[band.row * tile_width]);
  }
  return work.weighted.data();
}

const float* TileSolver::apply_precision(const float* tile, Workspace& work) const {
  solve_arma(tile, run_.nuisance.kept, work.first, work.decay, work.gains.data(), work.weighted.data());
  return work.weighted.data();
}

bool TileSolver::solve_weighted_step(const float* tile, Workspace& work) const {
  const float* const weighted = apply_precision(tile, work);
  whole_.compute_coefficients(weighted, work.gradient.data());
  multiply_lanes(work.inverses, whole_.get_rank(), work.gradient.data(), work.step.data());
  const Lanes before = compute_dot_products(tile, weighted, run_.series.get_row_count());
  const Lanes gained = compute_dot_products(work.gradient.data(), work.step.data(), whole_.get_rank());
  std::ranges::transform(before, gained, work.squares.begin(), std::minus());
  return std::ranges::equal(gained, work.squares, std::less_equal());
}

void TileSolver::solve_tile(const float* tile, std::span<const std::uint16_t> models, bool with_residuals,
                            Workspace& work) const {
  float* const residuals = work.residuals.data();
  if (noise_.models.empty()) {
    remaining_.decompose_tile(whiten_tile(tile, work), work.coefficients.data(), residuals);
    work.squares = compute_dot_products(residuals, residuals, run_.series.get_row_count());
    return;
  }

  for (std::size_t lane = 0; lane < tile_width; ++lane) {
    const std::uint16_t index = models[std::min(lane, models.size() - 1)];
    work.first[lane] = static_cast<float>(noise_.models[index].first);
    work.decay[lane] = static_cast<float>(noise_.models[index].decay);
    work.inverses[lane] = inverse_information_[index].data();
  }
  std::ranges::fill(work.coefficients, 0.0F);
  if (!solve_weighted_step(tile, work)) {
    // Single precision is enough again for what least squares leaves.
    remaining_.decompose_tile(tile, work.coefficients.data(), residuals);
    tile = residuals;
    solve_weighted_step(tile, work);
  }
  const float* const step = work.step.data() + run_.removed_rank * tile_width;
  for (std::size_t i = 0; i < work.coefficients.size(); ++i) work.coefficients[i] += step[i];
  if (with_residuals) whole_.subtract_fit(work.step.data(), tile, residuals);
}

void TileSolver::compute_betas(const Workspace& work, float* result) const {
  const Index skipped = remaining_.get_rank() - model_.get_regressor_rank();
  multiply_tile(make_factor(to_betas_), work.coefficients.data() + skipped * tile_width, nullptr, result);
}

MatrixXd TileSolver::transform_columns(const MatrixXd& columns) const {
  const MatrixXd kept = run_.nuisance.censor_scans(columns);
  const auto removed = model_.get_basis().leftCols(run_.removed_rank);
  return kept - stats::compute_product(removed, stats::compute_cross_product(removed, kept));
}

const float* TileSolver::get_weighted_residuals(Workspace& work) const {
  return noise_.models.empty() ? whiten_tile(work.residuals.data(), work)
                               : apply_precision(work.residuals.data(), work);
}

}  // namespace deltabold::glm
