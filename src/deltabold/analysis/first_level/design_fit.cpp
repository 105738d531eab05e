#include "deltabold/analysis/first_level/design_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "deltabold/analysis/first_level/contrast_maps.hpp"
#include "deltabold/analysis/first_level/voxel_mapping.hpp"
#include "deltabold/core/limited_loop.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/glm/quality.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::analysis {
namespace {

using design::RunDesign;
using Noise = FirstLevelSpec::Noise;

glm::SingleTrials concatenate_trials(const RunDesign& run) {
  glm::SingleTrials all{Eigen::MatrixXd(run.matrix.rows(), 0)};
  for (const design::SingleTrials& event : run.single_trials) {
    all.responses = stats::concatenate_columns({all.responses, event.regressors});
    all.parents.insert(all.parents.end(), event.regressors.cols(), event.column);
    Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(run.matrix.cols(), event.regressors.cols());
    for (Eigen::Index row = 0; row < event.amplitude_weights.rows(); ++row) {
      if (run.is_fitted(event.column + row))
        weights.row(event.column + row) = event.amplitude_weights.row(row);
    }
    all.amplitude_weights = stats::concatenate_columns({all.amplitude_weights, weights});
  }
  return all;
}

bool is_column_estimable(const RunDesign& run, std::size_t column) {
  return run.estimability[column] == design::Estimability::estimable;
}

class DesignFitter : public RunConsumer {
 public:
  DesignFitter(const FirstLevelSpec& spec, const design::ParticipantDesign& design,
               const DesignFitInputs& inputs, std::shared_ptr<DesignSink> sink)
      : spec_(spec),
        design_(design),
        inputs_(inputs),
        sink_(std::move(sink)),
        fits_(design.runs.size()),
        autocorrelations_(design.runs.size(), not_available) {}

  void add_run(std::size_t run, const glm::PreparedRun& data, const ImagePass& pass) override {
    if (spec_.has_spm_noise() || !design_.runs[run].is_used) return;
    fit_run(run, data, pass,
            spec_.noise == Noise::voxelwise
                ? glm::estimate_voxelwise_noise(data, design_.runs[run].get_fitted_matrix(), pass.read_mask,
                                                spec_.smoothing.fwhm_mm)
                : glm::Noise());
  }

  void finish_pass(const ImagePass& pass) override {
    warn_of_unusable_voxels(pass);
    if (spec_.has_spm_noise()) fit_retained_runs(pass);
    std::vector<glm::RunFit> fits;
    for (std::optional<glm::RunFit>& fit : fits_) {
      if (fit) fits.push_back(std::move(*fit));
    }
    sink_->write_fitted_mask(pass.fitted_mask);
    const VoxelMapping mapping(pass.read_mask, pass.fitted_mask);
    run_parallel_loop(design_.contrasts.size(),
                      [&](std::size_t i) { test_contrast(design_.contrasts[i], fits, mapping); });
    const auto make_average = [&](std::vector<float> RunQuality::*map) {
      return mapping.make_volumes(1, [&pass, map](std::size_t) { return average_runs(pass.quality, map); });
    };
    sink_->write_quality(make_quality_rows(pass), make_average(&RunQuality::mean),
                         make_average(&RunQuality::tsnr));
  }

  bool can_finish_concurrently() const override { return !spec_.has_spm_noise(); }

 private:
  void fit_run(std::size_t run, const glm::PreparedRun& data, const ImagePass& pass,
               const glm::Noise& noise) {
    const RunDesign& run_design = design_.runs[run];
    const Eigen::MatrixXd regressors = run_design.get_fitted_matrix();
    glm::RunFit fit =
        glm::fit_run(data, regressors, noise, {spec_.saves_residuals, concatenate_trials(run_design)});
    const VoxelMapping mapping(pass.read_mask, pass.quality[run].usable);
    write_single_trials(run, fit, mapping, pass.quality[run]);
    sink_->write_betas(run, mapping.make_volumes(design_.columns.size(), [&](std::size_t column) {
      return is_column_estimable(run_design, column) ? fit.betas.get_row(column) : std::vector<float>();
    }));
    if (spec_.saves_residuals) {
      const auto get_scan = [&](std::size_t scan) {
        return std::ranges::binary_search(run_design.nuisance.censored, scan) ? std::vector<float>()
                                                                              : fit.residuals.get_row(scan);
      };
      sink_->write_residuals(run, mapping.make_volumes(fit.residuals.get_row_count(), get_scan),
                             fit.model.get_df());
    }
    autocorrelations_[run] = glm::compute_residual_autocorrelation(data, regressors);
    fit.residuals = {};
    fit.trials = {};
    fits_[run] = std::move(fit);
  }

  void fit_retained_runs(const ImagePass& pass) {
    const std::vector<std::size_t> used_runs = design_.get_used_runs();
    if (used_runs.empty()) return;
    std::vector<Eigen::MatrixXd> regressors(used_runs.size());
    std::vector<const glm::PreparedRun*> data(used_runs.size());
    for (std::size_t i = 0; i < used_runs.size(); ++i) {
      regressors[i] = design_.runs[used_runs[i]].get_fitted_matrix();
      data[i] = &pass.retained_runs[used_runs[i]];
    }
    const glm::PooledNoise noise =
        glm::estimate_pooled_noise(data, regressors,
                                   spec_.noise == Noise::spm_ar1    ? glm::SpmNoise::ar1
                                   : spec_.noise == Noise::spm_fast ? glm::SpmNoise::fast
                                                                    : glm::SpmNoise::spm12_ar1);
    sink_->report_pooled_voxels(noise.voxel_count);
    if (noise.runs.empty()) {
      throw InputError("noise_estimation_failed", spec_.noise_location,
                       fmt::format("{} cannot be estimated for design {} of {}: {}", spec_.noise_name,
                                   design_.name, inputs_.participant_name,
                                   noise.voxel_count == 0 ? "no voxel responds to the design at p < .001"
                                                          : "the covariance is not positive definite"),
                       "set first_level.noise to auto");
    }
    run_limited_parallel_loop(used_runs.size(), pass.max_concurrent_runs,
                              [&](std::size_t i) { fit_run(used_runs[i], *data[i], pass, noise.runs[i]); });
  }

  void write_single_trials(std::size_t run, const glm::RunFit& fit, const VoxelMapping& mapping,
                           const RunQuality& quality) const {
    const std::span<const float> intensities =
        inputs_.has_intensity_weights ? std::span(quality.mean) : std::span<const float>();
    std::size_t first_row = 0;
    for (const design::SingleTrials& trials : design_.runs[run].single_trials) {
      const std::size_t trial_count = trials.rows.size();
      if (trial_count == 0) continue;
      const bool has_estimates = is_column_estimable(design_.runs[run], trials.column);
      const auto get_trial = [&](std::size_t trial) {
        return has_estimates ? fit.trials.get_row(first_row + trial) : std::vector<float>();
      };
      SingleTrialResult result{trials.event, mapping.make_volumes(trial_count, get_trial)};
      for (std::size_t trial = 0; trial < trial_count; ++trial)
        result.rows.push_back(
            {trial + 1, trials.rows[trial] - inputs_.first_event_rows[run] + 1, trials.onsets[trial]});
      for (const NamedMask& region :
           inputs_.list_regions ? inputs_.list_regions(run) : std::vector<NamedMask>()) {
        result.region_means.emplace_back(
            region.name, has_estimates ? mapping.compute_row_means(fit.trials, first_row, trial_count,
                                                                   region.mask, intensities)
                                       : std::vector(trial_count, not_available));
      }
      sink_->write_single_trials(run, result);
      first_row += trial_count;
    }
  }

  void test_contrast(const design::Contrast& contrast, std::span<const glm::RunFit> fits,
                     const VoxelMapping& mapping) const {
    const std::optional<ContrastMaps> maps = compute_contrast_maps(design_, contrast, fits, spec_.combine);
    if (!maps) return;
    const auto make_volumes = [&](std::span<const std::vector<float>> values) {
      return mapping.make_volumes(values.size(), [values](std::size_t index) { return values[index]; });
    };
    ContrastResult result{.df = maps->df,
                          .effects = make_volumes(maps->effects),
                          .variance = make_volumes({&maps->variance, 1}),
                          .statistic = make_volumes({&maps->statistic, 1}),
                          .z = make_volumes({&maps->z, 1})};
    for (std::size_t run = 0; run < design_.runs.size(); ++run) {
      const auto row_count = std::ranges::count_if(
          contrast.tested_rows, [&](Eigen::Index row) { return contrast.is_estimable(run, row); });
      if (row_count > 0) result.contributing_runs.push_back(design_.runs[run].stem);
      if (row_count < std::ssize(contrast.tested_rows))
        result.incomplete_runs.push_back(design_.runs[run].stem);
    }
    sink_->write_contrast(contrast, result);
  }

  std::vector<RunQualityRow> make_quality_rows(const ImagePass& pass) const {
    std::vector<RunQualityRow> rows(design_.runs.size());
    for (std::size_t run = 0; run < rows.size(); ++run) {
      const RunDesign& run_design = design_.runs[run];
      const RunQuality& quality = pass.quality[run];
      rows[run] = {.run = run_design.stem,
                   .scan_count = std::size_t(run_design.matrix.rows()),
                   .censored_count = run_design.nuisance.censored.size(),
                   .mean_fd = inputs_.motion[run].mean,
                   .max_fd = inputs_.motion[run].max,
                   .voxel_count = quality.mean.empty() ? not_available : double(quality.usable.size()),
                   .tsnr = quality.median_tsnr,
                   .autocorrelation = autocorrelations_[run],
                   .df = std::size_t(run_design.df)};
    }
    return rows;
  }

  void warn_of_unusable_voxels(const ImagePass& pass) const {
    const std::size_t read_count = pass.read_mask.size();
    const std::size_t unusable_count = read_count - pass.fitted_mask.size();
    if (spec_.implicit_mask || unusable_count <= read_count / 20) return;
    sink_->add_warning(
        {"unusable_voxels",
         {},
         "over 5% of the mask's voxels are excluded, as they are missing, constant or not positive in some "
         "run",
         "check the field of view and the alignment of the runs",
         {fmt::format("{} ({} of {})", inputs_.participant_name, unusable_count, read_count)}});
  }

  const FirstLevelSpec& spec_;
  const design::ParticipantDesign& design_;
  const DesignFitInputs& inputs_;
  std::shared_ptr<DesignSink> sink_;
  // By run.
  std::vector<std::optional<glm::RunFit>> fits_;
  std::vector<double> autocorrelations_;
};

}  // namespace

std::unique_ptr<RunConsumer> make_design_fitter(const FirstLevelSpec& spec,
                                                const design::ParticipantDesign& design,
                                                const DesignFitInputs& inputs,
                                                std::shared_ptr<DesignSink> sink) {
  return std::make_unique<DesignFitter>(spec, design, inputs, std::move(sink));
}

}  // namespace deltabold::analysis
