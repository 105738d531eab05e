#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/first_level/rows.hpp"
#include "deltabold/design/participant_design.hpp"

namespace deltabold::analysis {

/// A series of volumes that are produced one at a time. Valid only during the call that receives it.
struct VolumeSource {
  io::Grid grid;
  std::size_t volume_count = 1;
  /// Sets the analysed voxels of a whole volume, to NaN if they have no estimate. The others are unchanged.
  std::function<void(std::size_t index, std::span<float> volume)> fill_volume;
};

/// The estimates of one event's trials in one run.
struct SingleTrialResult {
  std::string event;
  VolumeSource volumes;
  std::vector<SingleTrialRow> rows;
  /// For each region, its name and its mean in each trial.
  std::vector<std::pair<std::string, std::vector<double>>> region_means;
};

struct ContrastResult {
  /// The stems of the runs that estimate any of its rows, and of those that cannot estimate all of them.
  std::vector<std::string> contributing_runs, incomplete_runs;
  double df = 0;
  /// A volume for each linearly independent row.
  VolumeSource effects;
  /// Only for a t test.
  VolumeSource variance;
  /// t or F.
  VolumeSource statistic;
  VolumeSource z;
};

/// Receives the first-level results of one design of one participant. Calls for different runs, and for
/// different contrasts, may be concurrent.
class DesignSink {
 public:
  virtual ~DesignSink() = default;

  virtual void write_single_trials(std::size_t run, const SingleTrialResult& result) = 0;
  /// A volume for each column of the design.
  virtual void write_betas(std::size_t run, const VolumeSource& betas) = 0;
  /// Called only under FirstLevelSpec::saves_residuals.
  virtual void write_residuals(std::size_t run, const VolumeSource& residuals, Eigen::Index df) = 0;
  virtual void write_fitted_mask(const space::Mask& mask) = 0;
  /// Not called for a contrast that is not estimable.
  virtual void write_contrast(const design::Contrast& contrast, const ContrastResult& result) = 0;
  virtual void write_quality(const std::vector<RunQualityRow>& rows, const VolumeSource& mean,
                             const VolumeSource& tsnr) = 0;
  /// The number of voxels from which SPM's noise model is estimated.
  virtual void report_pooled_voxels(std::size_t voxel_count) = 0;
  /// The sink takes warnings so that it can store them with the results.
  virtual void add_warning(const Diagnostic& warning) = 0;
};

}  // namespace deltabold::analysis
