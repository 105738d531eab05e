#include <algorithm>
#include <atomic>
#include <cmath>

#include "deltabold/core/parallel.hpp"
#include "deltabold/glm/noise.hpp"
#include "deltabold/glm/projection.hpp"
#include "deltabold/stats/linear_algebra.hpp"

// Residuals are less autocorrelated than the noise, because the design and the filter take their
// share. So each candidate model is judged by the autocovariances that it would leave in the
// residuals: its score is the error with which the best linear predictor for those predicts the
// voxel's residuals. That is lowest for the true model, and linear in the voxel's autocorrelations.
namespace deltabold::glm {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

/// Lags from 0 to about 16 s.
Index get_lag_count(double tr) {
  return static_cast<Index>(lag_batch_size) * (tr >= 1.5 ? 1 : tr >= 0.75 ? 2 : 3);
}

/// One voxel's autocorrelations are too noisy. Smoothed data need a wider pool for as many independent ones.
double get_pooling_mm(const io::Grid& grid, double smoothing_mm) {
  return std::hypot(std::max(6.0, 1.6 * std::ranges::min(grid.get_voxel_mm())), 1.5 * smoothing_mm);
}

/// Sums over t of a[t] . b[t + lag] + b[t] . a[t + lag]
VectorXd compute_lagged_sums(const MatrixXd& a, const MatrixXd& b, Index lags) {
  VectorXd sums = VectorXd::Zero(lags);
  for (Index lag = 0; lag < std::min(lags, a.rows()); ++lag) {
    const Index pairs = a.rows() - lag;
    sums[lag] = a.topRows(pairs).cwiseProduct(b.bottomRows(pairs)).sum() +
                b.topRows(pairs).cwiseProduct(a.bottomRows(pairs)).sum();
  }
  return sums;
}

/// The expected lagged products of the residuals, for noise whose covariance is `first` * decay^(lag - 1)
/// off the diagonal and `variance` on it. They are the diagonal sums of R V R, with R = I - Q Q'.
VectorXd compute_expected_products(const MatrixXd& basis, const Nuisance& nuisance, double variance,
                                   const Arma& noise, Index lags) {
  const Index scans = basis.rows();
  MatrixXd coloured = variance * basis;  // V Q, by a recursion in each direction
  for (Index column = 0; column < basis.cols(); ++column) {
    double before = 0, after = 0;
    for (Index t = 1; t < scans; ++t) {
      before = noise.decay * before + noise.first * basis(t - 1, column);
      after = noise.decay * after + noise.first * basis(scans - t, column);
      coloured(t, column) += before;
      coloured(scans - 1 - t, column) += after;
    }
  }
  coloured = nuisance.censor_scans(std::move(coloured));
  coloured -= stats::compute_product(basis, stats::compute_cross_product(basis, coloured)) / 2;

  const MatrixXd kept = nuisance.censor_scans(MatrixXd::Ones(scans, 1));
  VectorXd whole = compute_lagged_sums(kept, kept, lags) / 2;
  for (Index lag = 0; lag < lags; ++lag) {
    whole[lag] *= lag == 0 ? variance : noise.first * std::pow(noise.decay, lag - 1);
  }
  return whole - compute_lagged_sums(basis, coloured, lags);
}

/// A ratio of lagged products is on average nearer to white noise's than the ratio of their means,
/// by a term of order 1 / scans that follows from Bartlett's covariances of the products.
VectorXd compute_expected_autocorrelations(const VectorXd& products, Index scans) {
  const Index lags = products.size(), span = 2 * lags - 1;
  VectorXd both_sides(span), overlaps(lags);
  both_sides << products.reverse(), products.tail(lags - 1);
  both_sides /= products[0];
  for (Index lag = 0; lag < lags; ++lag)
    overlaps[lag] = both_sides.head(span - lag).dot(both_sides.tail(span - lag));
  // The expansion fails in a run so short that it would take half of the power at some frequency.
  const double step = std::min(2 / static_cast<double>(scans), 0.5 / both_sides.lpNorm<1>());
  return both_sides.tail(lags) - step * (overlaps - overlaps[0] * both_sides.tail(lags));
}

/// Weights on lagged products whose sum is the squared error of the best linear predictor for a
/// process with the given autocovariances. The predictor comes from Levinson's recursion.
VectorXd compute_prediction_error_weights(const VectorXd& autocovariances) {
  const Index lags = autocovariances.size();
  VectorXd filter = VectorXd::Unit(lags, 0);
  double error = autocovariances[0];
  for (Index order = 1; order < lags; ++order) {
    const double reflection = -filter.head(order).dot(autocovariances.segment(1, order).reverse()) / error;
    filter.head(order + 1) += reflection * filter.head(order + 1).reverse().eval();
    error *= 1 - reflection * reflection;
  }
  VectorXd weights(lags);
  for (Index lag = 0; lag < lags; ++lag) {
    weights[lag] = (lag == 0 ? 1 : 2) * filter.head(lags - lag).dot(filter.tail(lags - lag));
  }
  return weights;
}

struct Candidates {
  std::vector<Arma> models;
  Eigen::MatrixXf scores;  // a row of weights on the autocorrelations for each
};

/// A lattice over the decay and the strength, which is a quarter of the log ratio of the power at
/// the lowest frequency to that at the highest. Its rows are staggered, to sample strength more finely.
Candidates make_candidates(const MatrixXd& basis, const Nuisance& nuisance, Index lags) {
  constexpr int decays = 10, strengths = 32;
  const VectorXd white = compute_expected_products(basis, nuisance, 1, {}, lags);
  const auto scans = static_cast<Index>(nuisance.list_kept_scans().size());
  Candidates result{{}, Eigen::MatrixXf(decays * strengths, lags)};
  for (int i = 0; i < decays; ++i) {
    const double ar = std::tanh(0.24 * i), stagger = std::fmod(0.618 * i, 1);
    const VectorXd coloured = compute_expected_products(basis, nuisance, 0, {1, ar}, lags);
    for (int j = 0; j < strengths; ++j) {
      const double strength = 0.6 * std::sinh(0.08 * (j - 6 + stagger));
      const double ma = std::tanh(strength - 0.24 * i);
      const Arma model{(ar + ma) * (1 + ar * ma) / (1 + 2 * ar * ma + ma * ma), ar};
      if (ma > 0.85 || (strength < 0 && i > 2)) continue;  // a hole in the spectrum is no model of BOLD noise
      result.scores.row(static_cast<Index>(result.models.size())) =
          compute_prediction_error_weights(
              compute_expected_autocorrelations(white + model.first * coloured, scans))
              .cast<float>();
      result.models.push_back(model);
    }
  }
  result.scores.conservativeResize(static_cast<Index>(result.models.size()), lags);
  return result;
}

Series compute_residual_autocorrelations(const PreparedRun& run, const LinearModel& model, std::size_t lags) {
  const Projection projection(model.get_basis().rightCols(model.get_rank() - run.removed_rank));
  Series correlations(lags, run.series.get_voxel_count());
  for_each_tile_range(run.series.get_tile_count(), [&](std::size_t first, std::size_t last) {
    space::AlignedFloats coefficients = make_tile(projection.get_rank());
    space::AlignedFloats residuals = make_tile(run.series.get_row_count() + lags);
    const std::vector<std::uint8_t> every_lag(lags, 1);
    for (std::size_t index = first; index < last; ++index) {
      projection.decompose_tile(run.series.get_tile(index), coefficients.data(), residuals.data());
      float* const products = correlations.get_tile(index);
      compute_lagged_products(residuals.data(), run.series.get_row_count(), lags, products,
                              run.series.get_tile(std::min(index + 1, last - 1)));
      Lanes gain;
      std::transform(products, products + tile_width, gain.begin(),
                     [](float squares) { return std::isnormal(squares) ? 1 / squares : 0; });
      rescale_tile(products, every_lag, {}, gain);
    }
  });
  return correlations;
}

/// Lag 0 becomes the weight of the usable neighbours, which scales all of a voxel's scores alike.
void pool_autocorrelations(Series& correlations, const space::Mask& mask, double fwhm_mm) {
  const space::Smoother prototype(mask, {fwhm_mm});
  const std::size_t workers = std::min<std::size_t>(get_thread_count(), correlations.get_row_count());
  std::atomic<std::size_t> next = 0;
  run_parallel_loop(workers, [&](std::size_t) {
    if (next >= correlations.get_row_count()) return;
    space::Smoother smoother = prototype;
    std::vector<float> volume(mask.grid.size());
    for (std::size_t lag = next++; lag < correlations.get_row_count(); lag = next++) {
      for (std::size_t voxel = 0; voxel < mask.size(); ++voxel)
        volume[mask.voxels[voxel]] = correlations.at(lag, voxel);
      correlations.set_row(lag, smoother.smooth_volume(volume));
    }
  });
}

Noise estimate_arma_noise(const PreparedRun& run, const MatrixXd& regressors,
                          const std::function<void(Series&)>& fraction) {
  const LinearModel model(regressors, run.nuisance);
  const Index lags = get_lag_count(run.tr);
  Series correlations = compute_residual_autocorrelations(run, model, lags);
  fraction(correlations);

  const Candidates choices = make_candidates(model.get_basis(), run.nuisance, lags);
  Noise noise{choices.models, std::vector<std::uint16_t>(correlations.get_tile_count() * tile_width)};
  for_each_tile_range(correlations.get_tile_count(), [&](std::size_t first, std::size_t last) {
    space::AlignedFloats scores = make_tile(choices.models.size());
    for (std::size_t index = first; index < last; ++index) {
      multiply_tile(make_factor(choices.scores), correlations.get_tile(index), nullptr, scores.data());
      std::ranges::copy(find_min_rows(scores.data(), choices.models.size()),
                        &noise.model_indices[index * tile_width]);
    }
  });
  noise.model_indices.resize(run.series.get_voxel_count());
  return noise;
}

}  // namespace

Noise estimate_voxelwise_noise(const PreparedRun& run, const MatrixXd& regressors, const space::Mask& mask,
                               double smoothing_mm) {
  return estimate_arma_noise(run, regressors, [&](Series& correlations) {
    pool_autocorrelations(correlations, mask, get_pooling_mm(mask.grid, smoothing_mm));
  });
}

Noise estimate_series_noise(const PreparedRun& run, const MatrixXd& regressors) {
  return estimate_arma_noise(run, regressors, [](Series&) {});
}

}  // namespace deltabold::glm
