#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/group/effect_source.hpp"
#include "deltabold/analysis/roi/rows.hpp"
#include "deltabold/roi/region.hpp"
#include "deltabold/study/cohort_selection.hpp"

namespace deltabold::analysis {

/// An ROI on the grid of the data.
struct RoiMask {
  std::string name;
  space::Mask mask;
  /// For a cluster, the labels of the tests that selected it.
  std::vector<std::string> selection_labels;
  /// For a cluster, its version without each participant, by participant ID.
  std::map<std::string, space::Mask> left_out_masks;

  bool is_cluster() const { return !selection_labels.empty(); }
};

/// The subjects' maps of one t contrast. The callbacks are called from several threads.
struct RoiEffectSource {
  std::string effect_name;
  std::function<bool(std::size_t subject)> has_subject;
  EffectSource::Reader read_effect;
  /// Empty unless a test of the effect weights by precision.
  EffectSource::Reader read_variances;
  /// The mean image, for roi::compute_voxel_weights. Empty for equal weights.
  EffectSource::Reader read_intensities;
};

/// One effect's mean in one ROI, for each subject of the study.
struct RoiAverages {
  std::size_t roi_voxel_count = 0;
  std::vector<roi::Average> whole;
  /// In the ROI as selected without that participant; n/a unless it is a cluster.
  std::vector<roi::Average> left_out;
  /// The same means of the first-level variances. Empty without RoiEffectSource::read_variances.
  std::vector<roi::Average> variances, left_out_variances;
};

struct RoiValuesResult {
  /// For each ROI.
  std::vector<RoiAverages> averages;
  /// By ROI, then by selected subject.
  std::vector<RoiValueRow> rows;
};

RegionRow make_region_row(const RoiMask& roi);

/// Averages one effect in each of `rois`, and warns of empty and poorly covered ones.
RoiValuesResult compute_roi_values(std::span<const RoiMask> rois, std::span<const SubjectId> subjects,
                                   const RoiEffectSource& source, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
