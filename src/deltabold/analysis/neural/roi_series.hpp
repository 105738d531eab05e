#pragma once

#include <Eigen/Core>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/neural/sample.hpp"
#include "deltabold/design/participant_design.hpp"
#include "deltabold/glm/noise.hpp"

namespace deltabold::analysis {

/// An ROI's voxels. A cluster of the group's data is selected again without each participant, so that a
/// participant's noise cannot bias the analysis of their series.
struct RoiMaskVersions {
  bool is_cluster = false;
  /// Used for all participants, unless `is_cluster`.
  space::Mask common;
  /// By participant ID.
  std::map<std::string, space::Mask> leave_one_out;

  /// The participant's version, resampled to `fitted_mask` and restricted to it. May be empty.
  space::Mask make_participant_mask(const std::string& participant_id, const space::Mask& fitted_mask) const;
};

/// Scans by ROIs: the mean of each of `roi_masks`, with drift and confounds projected out. NaN for an empty
/// ROI and in censored scans. `data` has the voxels of `data_mask`, and so has `intensities`, which is empty
/// for equal weights.
Eigen::MatrixXd compute_roi_series(const glm::PreparedRun& data, const space::Mask& data_mask,
                                   const std::vector<space::Mask>& roi_masks,
                                   std::span<const float> intensities);

/// The peak memory of loading a run and extracting its ROI series.
std::size_t estimate_roi_series_bytes(std::size_t scan_count, std::size_t voxel_count);

struct SeriesRoi {
  std::string name;
  /// Whether each participant has a leave-one-out version.
  bool is_left_out = false;
  /// Whether it is a cluster of the same data that does not survive correction.
  bool is_circular = false;
  /// By subject.
  std::vector<std::size_t> voxel_counts;
};

/// The ROI series that one comparison, sweep or time course analyses.
struct RoiSeriesSource {
  std::vector<SeriesRoi> rois;
  /// Returns scans by `rois`, as compute_roi_series() does. `run` is RunNuisance::run. Called in parallel.
  std::function<Eigen::MatrixXd(std::size_t subject, std::size_t run)> read_series;
  bool has_white_noise = false;

  /// The series of each run of `design`, with each ROI as one voxel and 0 in place of NaN.
  std::vector<glm::PreparedRun> prepare_runs(std::size_t subject,
                                             const design::ParticipantDesign& design) const;
  glm::Noise estimate_noise(const glm::PreparedRun& run, const Eigen::MatrixXd& regressors) const;
};

/// Warns if the ROI is circular, and if it has no voxel in some selected subjects.
void check_series_roi(const SeriesRoi& roi, const NeuralSample& sample, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
