#include "deltabold/glm/run_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "deltabold/core/missing.hpp"
#include "deltabold/design/estimability.hpp"
#include "deltabold/glm/tile_solver.hpp"

namespace deltabold::glm {

using Eigen::Index;
using Eigen::MatrixXd;

namespace {

/// Least squares separate without a fit per trial. Adding trial x to the model gives it the coefficient
/// x'Py / x'Px, with P the weighted residual projector, and lowers its fitted amplitude by m times that,
/// where m is that amplitude in a fit to x. The trial's estimate is the sum of the two.
class TrialEstimator {
 public:
  TrialEstimator(const TileSolver& solver, const SingleTrials& trials)
      : solver_(solver),
        parents_(trials.parents),
        to_amplitudes_(trials.amplitude_weights.transpose().cast<float>()) {
    if (parents_.empty()) return;
    const MatrixXd responses = solver.transform_columns(trials.responses);
    transposed_ = responses.transpose().cast<float>();
    gains_.resize(responses.cols(), static_cast<Index>(solver.get_covariances().size()));
    min_squares_.resize(responses.cols());
    std::map<Index, std::vector<Index>> trials_by_parent;
    for (Index trial = 0; trial < responses.cols(); ++trial)
      trials_by_parent[parents_[trial]].push_back(trial);
    const Eigen::VectorXd squares = responses.colwise().squaredNorm();
    for (const auto& [parent, siblings] : trials_by_parent)
      min_squares_(siblings).setConstant(squares(siblings).mean() / std::pow(design::max_error_ratio, 2));
    const Series tiles = to_tiles(responses);
    for_each_tile_range(solver.get_covariances().size(), [&](std::size_t first, std::size_t last) {
      for (std::size_t model = first; model < last; ++model) {
        if (solver.get_covariances()[model].size() > 0)
          tabulate_responses(tiles, static_cast<std::uint16_t>(model));
      }
    });
    for (Index trial = 0; trial < responses.cols(); ++trial) {
      if (!solver.get_model().is_estimable(trials.amplitude_weights.col(trial))) {
        gains_.row(trial).fill(not_available);
      }
    }
  }

  void estimate_trials(TileSolver::Workspace& work, const float* betas, std::span<const std::uint16_t> models,
                       float* result) const {
    if (parents_.empty()) return;
    multiply_tile(make_factor(transposed_), solver_.get_weighted_residuals(work), nullptr, result);
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
      const float* const gains = gains_.col(lane < models.size() ? models[lane] : 0).data();
      for (std::size_t trial = 0; trial < parents_.size(); ++trial)
        result[trial * tile_width + lane] *= gains[trial];
    }
    multiply_tile(make_factor(to_amplitudes_), betas, result, result);
  }

 private:
  /// Fits the model to the trials' own responses, which gives m and x'Px.
  void tabulate_responses(const Series& responses, std::uint16_t model) {
    TileSolver::Workspace work(solver_);
    space::AlignedFloats betas = make_tile(solver_.get_model().get_beta_transform().rows());
    for (std::size_t trial = 0; trial < parents_.size(); ++trial) {
      const std::size_t lane = trial % tile_width;
      if (lane == 0) {
        solver_.solve_tile(responses.get_tile(trial / tile_width), {&model, 1}, false, work);
        solver_.compute_betas(work, betas.data());
      }
      const auto trial_betas =
          Eigen::VectorXf::Map(&betas[lane], to_amplitudes_.cols(), Eigen::InnerStride<tile_width>());
      const float rest = 1 - to_amplitudes_.row(static_cast<Index>(trial)).dot(trial_betas);
      const bool is_independent = work.squares[lane] > min_squares_[static_cast<Index>(trial)];
      const bool is_in_model = std::abs(rest) < 1e-3F;  // such as the only trial of its kind
      gains_(static_cast<Index>(trial), model) = is_independent ? rest / work.squares[lane]
                                                 : is_in_model  ? 0
                                                                : static_cast<float>(not_available);
    }
  }

  const TileSolver& solver_;
  const std::vector<Index>& parents_;
  Eigen::MatrixXf to_amplitudes_, transposed_;
  Eigen::VectorXd min_squares_;  // by trial: below this x'Px, the scans hardly determine its estimate
  Eigen::MatrixXf gains_;        // (1 - m) / x'Px, by trial and model of the noise
};

}  // namespace

RunFit fit_run(const PreparedRun& run, const MatrixXd& regressors, const Noise& noise,
               const FitOptions& options) {
  const TileSolver solver(run, regressors, noise);
  const TrialEstimator trials(solver, options.trials);
  const std::size_t scans = run.series.get_row_count(), voxels = run.series.get_voxel_count();
  RunFit fit{solver.get_model(),
             Series(regressors.cols(), voxels),
             std::vector<float>(voxels),
             solver.get_covariances(),
             noise.model_indices,
             Series(options.residuals ? scans : 0, voxels),
             Series(options.trials.parents.size(), voxels)};

  for_each_tile_range(run.series.get_tile_count(), [&](std::size_t first, std::size_t last) {
    TileSolver::Workspace work(solver);
    for (std::size_t index = first; index < last; ++index) {
      const std::size_t start = index * tile_width, count = std::min(tile_width, voxels - start);
      const auto models = noise.models.empty() ? std::span<const std::uint16_t>()
                                               : std::span(noise.model_indices).subspan(start, count);
      solver.solve_tile(run.series.get_tile(index), models,
                        options.residuals || fit.trials.get_row_count() > 0, work);
      solver.compute_betas(work, fit.betas.get_tile(index));
      for (std::size_t lane = 0; lane < count; ++lane) {
        fit.variance[start + lane] = static_cast<float>(work.squares[lane] / solver.get_variance_divisor());
      }
      if (options.residuals) std::ranges::copy(work.residuals, fit.residuals.get_tile(index));
      trials.estimate_trials(work, fit.betas.get_tile(index), models, fit.trials.get_tile(index));
    }
  });
  return fit;
}

}  // namespace deltabold::glm
