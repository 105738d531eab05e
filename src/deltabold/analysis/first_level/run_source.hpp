#pragma once

#include <functional>

#include "deltabold/analysis/first_level/spec.hpp"
#include "deltabold/design/participant_design.hpp"

namespace deltabold::analysis {

using glm::PreparedRun;
using glm::RunData;

/// One run's images, which are read on demand.
struct RunSource {
  SourceLocation location;
  double tr = 0;
  /// Must outlive the source.
  const design::RunNuisance* nuisance = nullptr;
  /// Returns the smoothed voxels of the mask, without dummy volumes. If empty, a pass skips the run.
  std::function<RunData(const space::Mask&)> read_voxels;
};

/// Reads, scales and filters the run. Throws an InputError if no voxel is usable, or if `spec` needs the mean
/// intensity of data that are demeaned.
PreparedRun load_run(const FirstLevelSpec& spec, const RunSource& source, const space::Mask& mask);

/// Smooths the volumes of `reader` after the dummy volumes. `on_scan` is called after each, from any thread.
RunData read_run_voxels(const FirstLevelSpec& spec, io::VolumeReader& reader,
                        const design::RunNuisance& nuisance, const space::Mask& mask,
                        const std::function<void()>& on_scan);

/// Zeroed storage with the shape that read_run_voxels() returns.
RunData allocate_run_voxels(const FirstLevelSpec& spec, std::size_t scan_count, std::size_t voxel_count);

}  // namespace deltabold::analysis
