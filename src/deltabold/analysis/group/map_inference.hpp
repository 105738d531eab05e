#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/group/model.hpp"
#include "deltabold/analysis/group/rows.hpp"

namespace deltabold::analysis {

/// One test's statistic maps and null distributions.
struct TestEvidence {
  /// Of the effect as fitted, then under each of `scaling_names`.
  std::vector<inference::TestDistribution> distributions;
  std::vector<std::string> scaling_names;
  /// Whether the small volume was selected by the tested hypothesis.
  bool is_circular = false;
};

struct GroupResult {
  inference::Model model;
  inference::Coverage coverage;
  /// See describe_partial_coverage.
  std::string partial_coverage_note;
  TestEvidence evidence;
  /// The effect as fitted, with the minimum statistic over its scalings.
  inference::StatisticMaps maps;
  inference::ClusterInferenceResult cluster_inference;
};

/// Fits the model at each voxel, and finds and corrects the clusters. `report_progress` receives increments
/// that sum to 1 if there are permutations.
GroupResult run_group_test(const GroupSpec& spec, const Cohort& cohort, const EffectSource& effects,
                           Diagnostics& diagnostics, const std::function<void(double)>& report_progress = {});

/// GroupResult::evidence under `threshold`, which is that of a conjunction.
TestEvidence compute_test_evidence(const GroupSpec& spec, const Cohort& cohort, const EffectSource& effects,
                                   const Threshold& threshold, Diagnostics& diagnostics);

/// Tests the minimum statistic of `components`, all computed under `threshold`, against the conjunction null.
/// One component is tested alone, in either sign. `label` names the conjunction in warnings.
inference::ClusterInferenceResult run_conjunction(const std::string& label,
                                                  std::span<const TestEvidence* const> components,
                                                  const Threshold& threshold, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
