#pragma once

#include <span>
#include <vector>

#include "deltabold/inference/lattice.hpp"
#include "deltabold/inference/test_distribution.hpp"

namespace deltabold::inference {

// A p value that is unavailable is NaN. Heights are magnitudes: the cluster has the sign.

struct Peak {
  /// An index into the grid.
  std::size_t voxel = 0;
  double statistic = 0;
  double z = 0;
  double p_uncorrected = not_available;
  double p_fwe = not_available;
  double q_fdr = not_available;
  double p_permutation = not_available;
  double p_tfce = not_available;
};

struct Cluster {
  int sign = 1;
  /// Positions in the searched mask.
  Voxels voxels;
  double mass = 0;
  double p_uncorrected = not_available;
  double p_fwe = not_available;
  double q_fdr = not_available;
  double p_permutation = not_available;
  double p_mass = not_available;
  /// Whether it, or one of its voxels, survives the correction.
  bool significant = false;
  /// From the highest down.
  std::vector<Peak> peaks;
};

/// Maps hold a value for each voxel of `search`.
struct ClusterInferenceResult {
  space::Mask search;
  /// By their highest peak.
  std::vector<Cluster> clusters;
  double set_p = not_available;
  /// For a conjunction, the weakest component's.
  std::vector<float> z;
  /// Under the chosen correction. Empty for `none`, and if that correction is unavailable.
  std::vector<float> p;
  /// z where significant, otherwise 0. Empty if the correction is unavailable.
  std::vector<float> thresholded;
  /// Signed. Both are empty without `Options::tfce`.
  std::vector<float> tfce;
  std::vector<float> tfce_p;

  /// The voxels of all clusters, significant or not.
  space::Mask make_cluster_mask() const;
};

/// The clusters and corrected p values of one test, or of the conjunction of several. Each measure of the
/// minimum statistic is tested against every component's own null, and the largest p is kept, which is
/// valid under the conjunction null (Nichols et al. 2005).
/// Without `is_conjunction`, the components are scalings of one effect, which may have either sign.
ClusterInferenceResult find_significant_clusters(std::span<const TestDistribution* const> components,
                                                 const Options& options, bool is_conjunction = false);

}  // namespace deltabold::inference
