#pragma once

#include <string>
#include <vector>

#include "deltabold/inference/options.hpp"
#include "deltabold/study/cohort_selection.hpp"

namespace deltabold::analysis {

/// How a map is thresholded and corrected.
struct Threshold {
  inference::Options options;
  /// The fraction of each group that must have data at a voxel.
  double coverage = 1;
  /// The name of the ROI in `options.small_volume`; empty for the whole mask.
  std::string small_volume;
  SourceLocation small_volume_location;
  /// If the small volume is a cluster, the cohorts of the tests that selected it.
  std::vector<CohortSpec> small_volume_selectors;

  /// The z above which clusters form.
  double compute_height_z() const;
  /// The sign in which all components of a conjunction must exceed the height.
  int get_conjunction_sign() const { return inference::get_conjunction_sign(options.sides); }
  /// Differs between any two thresholds that give different results.
  std::string make_key() const;
};

/// Random-field theory requires every participant at every voxel.
constexpr double get_default_coverage(inference::Correction correction) {
  return inference::uses_random_fields(correction) ? 1 : 0.8;
}

}  // namespace deltabold::analysis
