#pragma once

#include <cstdint>
#include <vector>

#include "deltabold/glm/linear_model.hpp"
#include "deltabold/glm/run_data.hpp"

namespace deltabold::glm {

enum class Scaling {
  percent,  ///< of each voxel's mean in the run
  global,   ///< SPM's: the mean of the run's global signal becomes 100
  none,
};

struct PrepareOptions {
  Scaling scaling = Scaling::percent;
  /// Keeps only voxels that exceed SPM's fraction of the global signal in every scan.
  bool implicit_mask = false;
  /// Projects the cosines and confounds out once, for all designs. SPM's noise models need them left in.
  bool remove_nuisance = true;
};

/// A run that is ready for any number of designs to be fitted to it.
struct PreparedRun {
  /// Scaled and without its mean. 0 in scans that are not kept and in voxels that are not usable.
  Series series;
  /// By voxel: finite, not constant, within the implicit mask, and with a mean that can be scaled by.
  std::vector<std::uint8_t> usable;
  Nuisance nuisance;
  double tr = 0;
  /// How many leading columns of any LinearModel's basis are already projected out of `series`.
  Eigen::Index removed_rank = 0;
  /// Over a third of the voxels have a mean below their standard deviation.
  bool is_likely_demeaned = false;
  /// By voxel, over the kept scans, before any scaling or filtering.
  std::vector<float> mean, deviation;
};

/// Global scaling and the implicit mask need the data's globals.
PreparedRun prepare_run(RunData data, Nuisance nuisance, double tr, const PrepareOptions& options);

}  // namespace deltabold::glm
