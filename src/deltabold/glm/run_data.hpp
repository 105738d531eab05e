#pragma once

#include <functional>
#include <span>
#include <vector>

#include "deltabold/glm/series.hpp"
#include "deltabold/io/nifti.hpp"
#include "deltabold/space/smoothing.hpp"

namespace deltabold::glm {

/// A run's smoothed values in a mask. They depend on no design, confound or scaling.
struct RunData {
  Series series;
  /// Each scan's global signal, if it was asked for.
  std::vector<double> globals;
};

struct ReadOptions {
  space::Smoothing smoothing;
  /// Volumes at the start that are passed over.
  std::size_t dummy_volumes = 0;
  /// Globals need the whole of each volume smoothed, not just the part around the mask.
  bool globals = false;
  /// Called after each scan, from any thread.
  std::function<void()> on_scan;
};

/// The one pass over a run's images. While one thread decompresses, the others smooth.
/// `scans` does not count the dummy volumes.
RunData read_run(io::VolumeReader& reader, std::size_t scans, const space::Mask& mask,
                 const ReadOptions& options);

/// SPM's global signal: the mean of the voxels above an eighth of the volume's mean.
double compute_global_signal(std::span<const float> volume);

/// SPM analyses voxels that exceed this fraction of the global signal in every scan.
inline constexpr double spm_mask_threshold = 0.8;
/// A fraction that is low enough to keep the regions where signal drops out.
inline constexpr double liberal_mask_threshold = 0.25;

/// The voxels of one smoothed volume that exceed a fraction of its global signal. If the volume looks
/// demeaned, so that intensity is uninformative, all with a finite value other than 0.
space::Mask make_intensity_mask(const io::Grid& grid, std::span<const float> volume, double fraction);

}  // namespace deltabold::glm
