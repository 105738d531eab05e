#pragma once

#include <optional>
#include <string>

#include "deltabold/analysis/group/map_inference.hpp"
#include "deltabold/io/nifti.hpp"
#include "pipeline/group/tests.hpp"
#include "pipeline/regions/atlas.hpp"

namespace deltabold::pipeline {

/// Writes the files of one test or conjunction, whose paths all begin with `stem`.
class GroupWriter {
 public:
  GroupWriter(const Study& study, StepWriter& writer, std::string stem)
      : study_(study), writer_(writer), stem_(std::move(stem)) {}

  /// The model, the coverage and the statistic maps.
  void write_fit(const analysis::GroupResult& result, const Cohort& cohort);
  /// The cluster table and the corrected maps.
  void write_cluster_inference(const inference::ClusterInferenceResult& cluster_result,
                               const std::optional<Atlas>& atlas);
  /// The sidecar for the methods section. `evidence` has an element for each of `components`.
  void write_summary(const std::vector<const GroupTest*>& components,
                     std::span<const analysis::TestEvidence* const> evidence, GroupTests& tests,
                     const ThresholdConfig& threshold);
  /// `values` has one for each voxel of `mask`. Nothing is written if there are none.
  void write_map(const std::string& name, const space::Mask& mask, std::span<const float> values,
                 const io::Intent& intent = {}, float outside = not_available);
  void write_mask(const space::Mask& mask);

 private:
  void write_statistics(const analysis::GroupResult& result);

  const Study& study_;
  StepWriter& writer_;
  std::string stem_;
};

}  // namespace deltabold::pipeline
