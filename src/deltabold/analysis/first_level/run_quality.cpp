#include "deltabold/analysis/first_level/run_quality.hpp"

#include <algorithm>

#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {

MotionSummary summarise_motion(std::span<const double> displacements, std::size_t dummy_volumes) {
  const std::span kept = displacements.subspan(std::min(dummy_volumes + 1, displacements.size()));
  return {stats::summarise_values(kept).mean, stats::compute_quantile(kept, 1)};
}

RunQuality measure_run_quality(const glm::PreparedRun& data, const space::Mask& read_mask) {
  RunQuality quality{read_mask.select_subset(data.usable), data.mean, std::vector<float>(data.mean.size())};
  std::vector<float> ratios;
  for (std::size_t voxel = 0; voxel < data.mean.size(); ++voxel) {
    if (data.usable[voxel] != 0)
      ratios.push_back(quality.tsnr[voxel] = data.mean[voxel] / data.deviation[voxel]);
  }
  const auto middle = ratios.begin() + std::ssize(ratios) / 2;
  std::ranges::nth_element(ratios, middle);
  if (!data.is_likely_demeaned && !ratios.empty()) quality.median_tsnr = *middle;
  return quality;
}

std::vector<float> average_runs(std::span<const RunQuality> runs, std::vector<float> RunQuality::*map) {
  Eigen::ArrayXf sum;
  float count = 0;
  for (const RunQuality& run : runs) {
    if (run.mean.empty()) continue;
    if (count++ == 0) sum.setZero(std::ssize(run.*map));
    sum += Eigen::ArrayXf::Map((run.*map).data(), sum.size());
  }
  sum /= count;
  return {sum.begin(), sum.end()};
}

}  // namespace deltabold::analysis
