#pragma once

#include <map>
#include <string>
#include <vector>

#include "deltabold/analysis/roi/cluster_roi.hpp"
#include "pipeline/group/tests.hpp"
#include "pipeline/regions/catalog.hpp"

namespace deltabold::pipeline {

/// The group result from which a cluster ROI is taken. Empty for a fixed ROI.
struct ClusterSource {
  /// The tests that must all exceed the height.
  std::vector<const GroupTest*> selection_tests;
  Threshold threshold;
  /// The stem of the test's or conjunction's files.
  std::string stem;

  std::vector<CohortSpec> list_selectors() const;
};

/// The study's ROIs, including those that are clusters of a group result. Not thread-safe.
class Regions : public RegionCatalog {
 public:
  /// Reads the masks and atlases, and checks the ROIs' names and spaces.
  explicit Regions(GroupTests& tests);

  const ClusterSource& get_source(const Region& region) const { return sources_.at(&region); }

  /// Empty if there is no such cluster, or no voxel of `grid` lies in the ROI. A cluster is selected from the
  /// first-level maps of all participants.
  space::Mask make_mask(const Region& region, const io::Grid& grid);
  /// For a cluster, its version without each participant, by participant_id.
  std::map<std::string, space::Mask> make_leave_one_out_masks(const Region& region);
  /// Whether a cluster survives correction in the group stage's map under `output_directory`; see
  /// analysis::has_significant_voxel.
  bool is_significant(const Region& region, const std::filesystem::path& output_directory);
  /// Throws if two ROIs without `inside` are the same cluster.
  void require_distinct_clusters();
  /// Adds every input of the masks.
  void update_fingerprint(Fingerprint& fingerprint);

 private:
  ClusterSource resolve_source(const RoiConfig& config) const;
  analysis::ClusterRoiSpec make_cluster_spec(const Region& region) const;
  std::vector<analysis::SelectionTest> list_selection_tests(const Region& region);
  const analysis::SelectedCluster& select_cluster(const Region& region);

  GroupTests& tests_;
  std::map<const Region*, ClusterSource> sources_;
  std::map<const Region*, analysis::SelectedCluster> clusters_;
};

}  // namespace deltabold::pipeline
