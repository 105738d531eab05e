#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/roi/values.hpp"

namespace deltabold::analysis {

/// How an ROI was selected, which determines the values that a test may use. A fixed ROI has only a name.
struct RoiSelection {
  std::string name;
  SourceLocation location;
  /// For a cluster, the cohorts of the tests that selected it, and the IDs of their participants.
  std::vector<CohortSpec> selectors;
  std::set<std::string> participant_ids;
  /// Whether it is a nonempty cluster that does not survive correction.
  bool is_nonsignificant = false;
};

/// One effect in one ROI.
struct RoiEffect {
  const RoiSelection& roi;
  const RoiAverages& averages;
};

/// The values that one test or correlation analyses in one ROI.
struct RoiSample {
  /// Whether each value comes from the cluster as selected without that participant.
  bool is_left_out = false;
  /// Whether the selection of the ROI can bias the result even so.
  bool is_circular = false;
  /// The effect as fitted, then under each scaling.
  std::vector<inference::ParticipantValues> scaled_values;
};

/// Warns if `roi.is_nonsignificant`.
void warn_of_selection(const RoiSelection& roi, Diagnostics& diagnostics);

/// Uses the values that the selection of the ROI cannot bias, if there are any.
RoiSample make_roi_sample(const RoiEffect& effect, const CohortSpec& spec, const Cohort& cohort,
                          std::span<const EffectScaling> scalings, bool with_variances = false);

}  // namespace deltabold::analysis
