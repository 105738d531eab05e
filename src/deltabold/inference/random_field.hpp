#pragma once

#include <array>

#include "deltabold/inference/smoothness.hpp"

namespace deltabold::inference {

/// A smooth field of test statistics under the null hypothesis (Worsley et al. 1996; Friston et al. 1994).
struct RandomField {
  /// Hotelling's T squared is given as its F.
  enum class Kind { t, f, hotelling };

  Kind kind = Kind::t;
  double df1 = 1;
  double df2 = 1;
  Resels resels{};
  double voxels = 0;
  /// 2 if excursions of either sign count.
  double signs = 1;

  /// The value of the statistic whose tail is that of `z`.
  double compute_height(double z) const;
  /// Euler characteristic densities of dimension 0 to 3. The first is the tail at one voxel.
  std::array<double, 4> compute_densities(double height) const;
  double compute_expected_clusters(double height) const;
  /// The chance that one cluster has at least that many resels.
  double compute_extent_p(double height, double extent) const;
  /// The chance of `clusters` or more of at least that extent. For one cluster of any extent, which is a
  /// peak's family-wise p, it is at most Bonferroni's.
  double compute_family_p(double height, double extent = 0, int clusters = 1) const;
};

}  // namespace deltabold::inference
