#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/group/effect_source.hpp"
#include "deltabold/analysis/group/spec.hpp"

namespace deltabold::analysis {

/// A test whose statistic must exceed the height throughout a cluster ROI.
struct SelectionTest {
  const GroupSpec& spec;
  const Cohort& cohort;
  EffectSource effects;
};

/// An ROI that is a cluster of one test, or of the conjunction of several.
struct ClusterRoiSpec {
  Threshold threshold;
  /// The cluster nearest to `point` is selected, if it has a voxel within `radius_mm`.
  io::Point point{};
  double radius_mm = 10;
  /// Applied to each cluster before distances are measured. May be empty.
  std::function<space::Mask(const space::Mask&)> restrict_mask;
};

struct SelectedCluster {
  /// Empty if no cluster is within the radius.
  space::Mask mask;
  int sign = 1;
};

SelectedCluster select_cluster(const ClusterRoiSpec& spec, std::span<const SelectionTest> tests);

/// By participant ID, the cluster of that `sign` as selected without the participant. Each selected subject's
/// participant has an entry, even one who is in no test.
std::map<std::string, space::Mask> select_left_out_clusters(const ClusterRoiSpec& spec,
                                                            std::span<const SelectionTest> tests, int sign,
                                                            std::span<const SubjectId> subjects);

/// Whether `cluster` has a voxel whose `corrected_p`, a whole volume, is at most both 0.05 and `alpha`.
/// Otherwise noise may have determined its location, which biases even left-out values.
bool has_significant_voxel(const space::Mask& cluster, std::span<const float> corrected_p, double alpha);

}  // namespace deltabold::analysis
