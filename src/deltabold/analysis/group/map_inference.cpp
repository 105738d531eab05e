#include "deltabold/analysis/group/map_inference.hpp"

#include <fmt/core.h>

#include <utility>

#include "deltabold/analysis/group/circularity.hpp"
#include "deltabold/analysis/group/warnings.hpp"
#include "deltabold/inference/minimum_statistic.hpp"

namespace deltabold::analysis {
namespace {

using inference::TestDistribution;

std::vector<const TestDistribution*> list_distributions(std::span<const TestEvidence* const> components) {
  std::vector<const TestDistribution*> distributions;
  for (const TestEvidence* component : components) {
    for (const TestDistribution& distribution : component->distributions)
      distributions.push_back(&distribution);
  }
  return distributions;
}

/// `fit` is of the effect as fitted.
TestEvidence compute_evidence_from_fit(inference::Fit fit, const GroupSpec& spec, const Cohort& cohort,
                                       const EffectSource& effects, const Threshold& threshold,
                                       Diagnostics& diagnostics,
                                       const std::function<void(double)>& report_progress) {
  const std::vector<EffectScaling> scalings =
      select_confounding_scalings(effects.scalings, spec.selection, cohort);
  const auto report_part = [&](double fraction) {
    if (report_progress) report_progress(fraction / static_cast<double>(1 + scalings.size()));
  };
  TestEvidence evidence;
  evidence.distributions.push_back(
      inference::compute_null_distribution(std::move(fit), threshold.options, report_part));
  for (const EffectScaling& scaling : scalings) {
    evidence.distributions.push_back(inference::compute_null_distribution(
        fit_group_model(spec, cohort, effects, threshold.coverage, scaling.factors).fit, threshold.options,
        report_part));
    evidence.scaling_names.push_back(scaling.name);
  }
  evidence.is_circular = is_circular(threshold.small_volume_selectors, spec.selection);
  if (threshold.small_volume.empty()) return evidence;
  if (evidence.distributions.front().search.empty()) {
    diagnostics.add_warning({"empty_small_volume", threshold.small_volume_location,
                             fmt::format("the small volume \"{}\" contains no voxel that {} analyses",
                                         threshold.small_volume, spec.get_label())});
  }
  if (evidence.is_circular) {
    diagnostics.add_warning(
        {"circular_analysis",
         {},
         fmt::format("{} is circular: its small volume \"{}\" was chosen from the same data",
                     spec.get_label(), threshold.small_volume)});
  }
  return evidence;
}

}  // namespace

GroupResult run_group_test(const GroupSpec& spec, const Cohort& cohort, const EffectSource& effects,
                           Diagnostics& diagnostics, const std::function<void(double)>& report_progress) {
  GroupFit fitted = fit_group_model(spec, cohort, effects, spec.threshold.coverage);
  warn_of_coverage(spec, fitted, cohort, diagnostics);
  warn_of_scale(spec, fitted, cohort, diagnostics);
  GroupResult result;
  result.partial_coverage_note = describe_partial_coverage(spec, fitted, cohort);
  result.model = fitted.fit.model;
  result.coverage = std::move(fitted.coverage);
  result.evidence = compute_evidence_from_fit(std::move(fitted.fit), spec, cohort, effects, spec.threshold,
                                              diagnostics, report_progress);
  const std::vector<const TestEvidence*> components{&result.evidence};
  result.maps = inference::combine_scaling_maps(list_distributions(components));
  result.cluster_inference = run_conjunction(spec.get_label(), components, spec.threshold, diagnostics);
  return result;
}

TestEvidence compute_test_evidence(const GroupSpec& spec, const Cohort& cohort, const EffectSource& effects,
                                   const Threshold& threshold, Diagnostics& diagnostics) {
  return compute_evidence_from_fit(fit_group_model(spec, cohort, effects, threshold.coverage).fit, spec,
                                   cohort, effects, threshold, diagnostics, {});
}

inference::ClusterInferenceResult run_conjunction(const std::string& label,
                                                  std::span<const TestEvidence* const> components,
                                                  const Threshold& threshold, Diagnostics& diagnostics) {
  const std::vector<const TestDistribution*> distributions = list_distributions(components);
  inference::ClusterInferenceResult result =
      inference::find_significant_clusters(distributions, threshold.options, components.size() > 1);
  warn_of_correction(label, distributions, threshold.options, diagnostics);
  if (!result.search.grid.is_oriented()) {
    diagnostics.add_warning(
        {"unoriented_maps",
         {},
         "the maps have neither a qform nor an sform, so the cluster tables give no coordinates"});
  }
  return result;
}

}  // namespace deltabold::analysis
