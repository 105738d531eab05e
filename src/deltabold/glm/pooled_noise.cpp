#include <algorithm>
#include <cmath>

#include "deltabold/core/parallel.hpp"
#include "deltabold/glm/noise.hpp"
#include "deltabold/glm/projection.hpp"
#include "deltabold/stats/distributions.hpp"
#include "deltabold/stats/linear_algebra.hpp"
#include "deltabold/stats/reml.hpp"

namespace deltabold::glm {

using Eigen::Index;
using Eigen::MatrixXd;

namespace {

struct PooledVoxel {
  std::size_t voxel = 0;
  double weight = 0;  // one over the residual standard deviation
};

/// The voxels where the F test of all regressors and confounds has p < .001.
std::vector<PooledVoxel> find_responsive_voxels(std::span<const PreparedRun* const> runs,
                                                const std::vector<LinearModel>& models) {
  const std::size_t tiles = runs[0]->series.get_tile_count();
  std::vector<double> explained(tiles * tile_width), unexplained(tiles * tile_width);
  double model_df = 0, error_df = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const LinearModel& model = models[run];
    const Index tested = model.get_rank() - model.get_drift_rank();
    model_df += static_cast<double>(tested);
    error_df += static_cast<double>(model.get_df() + model.get_drift_rank() -
                                    1);  // here SPM does not count the cosines
    const Projection projection(model.get_basis());
    const Series& series = runs[run]->series;
    for_each_tile_range(tiles, [&](std::size_t first, std::size_t last) {
      space::AlignedFloats coefficients = make_tile(model.get_rank()),
                           residuals = make_tile(series.get_row_count());
      const float* const effects = coefficients.data() + model.get_drift_rank() * tile_width;
      for (std::size_t index = first; index < last; ++index) {
        projection.decompose_tile(series.get_tile(index), coefficients.data(), residuals.data());
        const Lanes fitted = compute_dot_products(effects, effects, tested);
        const Lanes left = compute_dot_products(residuals.data(), residuals.data(), series.get_row_count());
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
          explained[index * tile_width + lane] += fitted[lane];
          unexplained[index * tile_width + lane] += left[lane];
        }
      }
    });
  }
  const double critical = stats::compute_f_critical(0.001, model_df, error_df);
  std::vector<PooledVoxel> pooled;
  for (std::size_t voxel = 0; voxel < runs[0]->series.get_voxel_count(); ++voxel) {
    const double variance = unexplained[voxel] / error_df;
    if (variance > 0 && explained[voxel] / model_df > critical * variance &&
        std::ranges::all_of(runs, [voxel](const PreparedRun* run) { return run->usable[voxel] != 0; })) {
      pooled.push_back({voxel, 1 / std::sqrt(variance)});
    }
  }
  return pooled;
}

/// The mean outer product of the standardised series, over the kept scans.
MatrixXd compute_sample_covariance(const Series& series, const std::vector<Index>& kept,
                                   std::span<const PooledVoxel> pooled) {
  constexpr std::size_t block_size = 1024;
  const auto scans = static_cast<Index>(kept.size());
  MatrixXd sum = MatrixXd::Zero(scans, scans);
  MatrixXd block(scans, block_size);
  for (std::size_t first = 0; first < pooled.size(); first += block_size) {
    const auto count = static_cast<Index>(std::min(block_size, pooled.size() - first));
    for (Index column = 0; column < count; ++column) {
      const auto [voxel, weight] = pooled[first + column];
      for (Index scan = 0; scan < scans; ++scan) block(scan, column) = weight * series.at(kept[scan], voxel);
    }
    sum += stats::compute_outer_products(block.leftCols(count));
  }
  return sum / static_cast<double>(pooled.size());
}

template <class Function>
MatrixXd make_toeplitz(const std::vector<Index>& kept, Function at_lag) {
  std::vector<double> by_lag(kept.back() + 1);
  for (std::size_t lag = 0; lag < by_lag.size(); ++lag) by_lag[lag] = at_lag(static_cast<double>(lag));
  const auto scans = static_cast<Index>(kept.size());
  return MatrixXd::NullaryExpr(scans, scans,
                               [&](Index i, Index j) { return by_lag[std::abs(kept[i] - kept[j])]; });
}

/// AR(1) at a coefficient of 0.2, less and plus its derivative, cut off and differenced as SPM does.
std::vector<MatrixXd> make_ar1_components(const std::vector<Index>& kept) {
  const auto make_correlations = [&](double coefficient) {
    return make_toeplitz(kept, [coefficient](double lag) {
      const double correlation = std::pow(coefficient, lag);
      return correlation > 1e-4 ? correlation : 0;
    });
  };
  const double step = std::exp(-8.0);
  const MatrixXd centre = make_correlations(0.2),
                 change = 0.2 * (make_correlations(0.2 + step) - centre) / step;
  return {centre - change, centre + change};
}

std::vector<MatrixXd> make_fast_components(const std::vector<Index>& kept, double tr) {
  std::vector<MatrixXd> components;
  for (int octave = 0; octave < 6; ++octave) {
    const double tau = std::exp2(std::floor(std::log2(tr / 4)) + octave);
    for (int power = 0; power < 3; ++power) {
      components.push_back(make_toeplitz(kept, [&](double lag) {
        const double value = std::pow(lag * tr, power) * std::exp(-lag * tr / tau);
        return value > 1e-20 ? value : 0;  // far below rounding, and products skip the zeros
      }));
    }
  }
  return components;
}

MatrixXd expand_to_all_scans(const MatrixXd& over_kept, const Nuisance& nuisance) {
  const std::vector<Index> kept = nuisance.list_kept_scans();
  MatrixXd whole = MatrixXd::Zero(nuisance.get_scan_count(), nuisance.get_scan_count());
  whole(kept, kept) = over_kept;
  return whole;
}

}  // namespace

PooledNoise estimate_pooled_noise(std::span<const PreparedRun* const> runs,
                                  std::span<const MatrixXd> regressors, SpmNoise kind) {
  std::vector<LinearModel> models;
  for (std::size_t run = 0; run < runs.size(); ++run)
    models.emplace_back(regressors[run], runs[run]->nuisance);
  const std::vector<PooledVoxel> pooled = find_responsive_voxels(runs, models);
  if (pooled.empty()) return {};

  std::vector<stats::RemlFit> fits(runs.size());
  run_parallel_loop(runs.size(), [&](std::size_t run) {
    const std::vector<Index> kept = runs[run]->nuisance.list_kept_scans();
    fits[run] = stats::fit_reml(
        compute_sample_covariance(runs[run]->series, kept, pooled), models[run].get_basis()(kept, Eigen::all),
        kind == SpmNoise::fast ? make_fast_components(kept, runs[run]->tr) : make_ar1_components(kept),
        kind == SpmNoise::spm12_ar1 ? stats::RemlStart::first_variance : stats::RemlStart::every_variance);
  });
  double trace = 0, scans = 0;
  for (const stats::RemlFit& fit : fits) {
    if (!stats::is_positive_definite(fit.covariance)) return {{}, pooled.size()};
    trace += fit.covariance.trace();
    scans += static_cast<double>(fit.covariance.rows());
  }

  PooledNoise noise{std::vector<Noise>(runs.size()), pooled.size()};
  run_parallel_loop(runs.size(), [&](std::size_t run) {
    const MatrixXd covariance = fits[run].covariance * (scans / trace);
    const MatrixXd whitening = stats::compute_inverse_square_root(covariance).unaryExpr([](double value) {
      return std::abs(value) > 1e-6 ? value : 0;
    });
    noise.runs[run] = {.covariance = expand_to_all_scans(covariance, runs[run]->nuisance),
                       .whitening = expand_to_all_scans(whitening, runs[run]->nuisance),
                       .hyperparameters = fits[run].weights};
  });
  return noise;
}

}  // namespace deltabold::glm
