#include "deltabold/analysis/neural/roi_series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "deltabold/analysis/design/nuisance.hpp"
#include "deltabold/glm/tile_solver.hpp"
#include "deltabold/roi/region.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::analysis {

using Eigen::Index;
using Eigen::MatrixXd;
using space::Mask;

Mask RoiMaskVersions::make_participant_mask(const std::string& participant_id,
                                            const Mask& fitted_mask) const {
  const auto version = leave_one_out.find(participant_id);
  const Mask& mask = version == leave_one_out.end() ? common : version->second;
  if (mask.empty() || (is_cluster && version == leave_one_out.end())) return {fitted_mask.grid};
  return space::intersect_masks(fitted_mask, roi::resample_mask(mask, fitted_mask.grid));
}

MatrixXd compute_roi_series(const glm::PreparedRun& data, const Mask& data_mask,
                            const std::vector<Mask>& roi_masks, std::span<const float> intensities) {
  // Sorted by voxel, so that each tile of the series is fetched once.
  std::vector<std::tuple<std::uint32_t, Index, double>> members;
  for (Index roi = 0; roi < std::ssize(roi_masks); ++roi) {
    const std::vector<std::uint32_t> voxels = data_mask.find_positions(roi_masks[roi]);
    const std::vector<double> weights = roi::compute_voxel_weights(voxels, intensities);
    for (std::size_t index = 0; index < voxels.size(); ++index)
      members.emplace_back(voxels[index], roi, weights[index]);
  }
  std::ranges::sort(members);
  MatrixXd means = MatrixXd::Zero(data.nuisance.get_scan_count(), std::ssize(roi_masks));
  for (const auto& [voxel, roi, weight] : members) {
    const Eigen::InnerStride<glm::tile_width> by_scan;
    const float* const first = data.series.get_tile(voxel / glm::tile_width) + voxel % glm::tile_width;
    means.col(roi) += weight * Eigen::VectorXf::Map(first, means.rows(), by_scan).cast<double>();
  }
  // Under SPM's noise models, `data` still contains drift and confounds.
  const MatrixXd nuisance = glm::LinearModel({}, data.nuisance).get_basis();
  means -= stats::compute_product(nuisance, stats::compute_cross_product(nuisance, means));
  for (Index roi = 0; roi < means.cols(); ++roi) {
    if (roi_masks[roi].empty()) means.col(roi).fill(not_available);
  }
  for (Index scan = 0; scan < means.rows(); ++scan) {
    if (data.nuisance.kept[scan] == 0) means.row(scan).fill(not_available);
  }
  return means;
}

std::size_t estimate_roi_series_bytes(std::size_t scan_count, std::size_t voxel_count) {
  return glm::Series::compute_byte_count(2 * scan_count, voxel_count);
}

std::vector<glm::PreparedRun> RoiSeriesSource::prepare_runs(std::size_t subject,
                                                            const design::ParticipantDesign& design) const {
  std::vector<glm::PreparedRun> prepared;
  prepared.reserve(design.runs.size());
  for (const design::RunDesign& run : design.runs) {
    const MatrixXd series = read_series(subject, run.nuisance.run).unaryExpr([](double value) {
      return std::isnan(value) ? 0 : value;
    });
    prepared.push_back({glm::to_tiles(series), std::vector<std::uint8_t>(rois.size(), 1),
                        make_nuisance(run.nuisance, series.rows()), run.sampling.tr});
  }
  return prepared;
}

glm::Noise RoiSeriesSource::estimate_noise(const glm::PreparedRun& run, const MatrixXd& regressors) const {
  return has_white_noise ? glm::Noise() : glm::estimate_series_noise(run, regressors);
}

void check_series_roi(const SeriesRoi& roi, const NeuralSample& sample, Diagnostics& diagnostics) {
  if (roi.is_circular) {
    diagnostics.add_warning(
        {"circular_analysis",
         {},
         fmt::format("the ROI \"{}\" is a cluster of these data that does not survive "
                     "correction, so its comparisons, sweeps and time courses are circular",
                     roi.name)});
  }
  std::vector<std::string> empty_subjects;
  for (const std::size_t subject : sample.selected_subjects) {
    if (roi.voxel_counts[subject] == 0) empty_subjects.push_back(sample.subject_names[subject]);
  }
  if (empty_subjects.empty()) return;
  diagnostics.add_warning(
      {"roi_coverage",
       {},
       fmt::format("the ROI \"{}\" has {}, and is n/a in its comparisons, sweeps and time courses, for",
                   roi.name, roi.is_left_out ? "no leave-one-out version with data" : "no voxel with data"),
       "",
       empty_subjects});
}

}  // namespace deltabold::analysis
