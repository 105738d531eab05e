#pragma once

namespace deltabold::inference {

enum class Variance {
  /// Each group has its own variance, and in a test of slopes each participant.
  welch,
  equal,
  /// One ratio of the groups' variances for the whole brain, by ReML.
  spm,
};

enum class Weighting {
  equal,
  /// Mixed effects: by the inverse of first-level plus between-participant variance.
  precision,
};

enum class Sides { both, positive, negative };

enum class Correction {
  cluster_permutation,
  cluster_mass,
  peak_permutation,
  tfce,
  cluster_fwe,
  cluster_fdr,
  peak_fwe,
  voxel_fdr,
  none,
};

constexpr bool uses_random_fields(Correction correction) {
  return correction == Correction::cluster_fwe || correction == Correction::cluster_fdr ||
         correction == Correction::peak_fwe;
}

}  // namespace deltabold::inference
