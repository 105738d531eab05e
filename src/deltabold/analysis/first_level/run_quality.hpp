#pragma once

#include <span>
#include <vector>

#include "deltabold/glm/prepared_run.hpp"

namespace deltabold::analysis {

/// Framewise displacement in mm; NaN for a run without realignment parameters.
struct MotionSummary {
  double mean = not_available;
  double max = not_available;
};

/// `displacements` has a value for each scan, or none. The first scan after the dummy volumes is excluded.
MotionSummary summarise_motion(std::span<const double> displacements, std::size_t dummy_volumes);

/// The quality measures of one run's images that depend on no design.
struct RunQuality {
  space::Mask usable;
  /// For each voxel that was read; empty for a run that was skipped.
  std::vector<float> mean, tsnr;
  double median_tsnr = not_available;
};

RunQuality measure_run_quality(const glm::PreparedRun& data, const space::Mask& read_mask);

/// The mean of `map` over the runs that were read.
std::vector<float> average_runs(std::span<const RunQuality> runs, std::vector<float> RunQuality::*map);

}  // namespace deltabold::analysis
