#include "deltabold/analysis/neural/design_comparison.hpp"

#include <fmt/core.h>

#include "deltabold/analysis/design/nuisance.hpp"
#include "deltabold/analysis/neural/candidate_designs.hpp"
#include "deltabold/core/error.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/inference/design_selection.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

using Eigen::Index;

void add_selection_rows(const DesignComparisonSpec& spec, const SeriesRoi& roi,
                        const inference::DesignEvidence& group, std::vector<DesignSelectionRow>& rows,
                        Diagnostics& diagnostics) {
  const learning::ModelSelection selection = group.select_designs();
  for (std::size_t design = 0; design < spec.design_names.size(); ++design) {
    const stats::Summary summary = stats::summarise_values(group.get_values(design));
    rows.push_back({.comparison = spec.name,
                    .roi = roi.name,
                    .design = spec.design_names[design],
                    .n = group.get_participant_count(),
                    .log_evidence = summary.mean,
                    .sem = summary.sem,
                    .win_count = group.count_wins(design),
                    .frequency = selection.frequency[design],
                    .exceedance = selection.exceedance[design],
                    .protected_exceedance = selection.protected_exceedance[design],
                    .omnibus_risk = selection.omnibus_risk,
                    .is_left_out = roi.is_left_out,
                    .is_circular = roi.is_circular,
                    .is_predictive = group.has_predictive_evidence(design)});
  }
  const std::size_t leader = inference::find_leader(selection);
  if (!(selection.protected_exceedance[leader] >= decisive_exceedance) ||
      group.has_predictive_evidence(leader))
    return;
  diagnostics.add_warning(
      {"uninformative_comparison",
       {},
       fmt::format("in the ROI \"{}\", the best design of the comparison \"{}\" does not predict the signal "
                   "better (at p < .05) than the regressors common to all designs",
                   roi.name, spec.name)});
}

}  // namespace

void check_joint_design(const DesignComparisonSpec& spec,
                        std::span<const design::ParticipantDesign> designs) {
  const CandidateDesigns candidates(designs);
  for (std::size_t index = 0; index < designs[0].runs.size(); ++index) {
    const design::RunDesign& run = designs[0].runs[index];
    if (has_residual_df(candidates.make_joint_design(index), run.nuisance)) continue;
    throw InputError("insufficient_df", spec.designs_location,
                     fmt::format("the combined regressors of the designs {} leave no degree of freedom in {}",
                                 join_strings(spec.design_names), run.stem),
                     "compare fewer designs at a time, or list the run under dataset.exclude");
  }
}

DesignComparisonResult compare_designs(const DesignComparisonSpec& spec, const NeuralSample& sample,
                                       const CandidateDesignSource& build_designs,
                                       const RoiSeriesSource& series, Diagnostics& diagnostics) {
  std::vector<std::vector<glm::SessionLikelihood>> likelihoods(sample.get_subject_count());
  for_each_subject(sample.selected_subjects, [&](std::size_t subject) {
    const std::vector<design::ParticipantDesign> designs = build_designs(subject);
    const std::vector<glm::PreparedRun> runs = series.prepare_runs(subject, designs[0]);
    CandidateDesigns candidates(designs);
    for (std::size_t run = 0; run < runs.size(); ++run)
      candidates.add_run(run, runs[run], series.estimate_noise(runs[run], candidates.make_joint_design(run)));
    likelihoods[subject] = candidates.compute_likelihoods(sample.participant_ids[subject]);
  });
  const std::vector<Eigen::MatrixXd> evidence = compute_roi_evidence(sample, likelihoods);

  DesignComparisonResult result;
  for (Index roi_index = 0; roi_index < std::ssize(series.rois); ++roi_index) {
    const SeriesRoi& roi = series.rois[roi_index];
    check_series_roi(roi, sample, diagnostics);
    const inference::DesignEvidence group(sum_session_evidence(sample.participants, evidence, roi_index),
                                          evidence.size());
    const char* const method =
        group.get_participant_count() < glm::min_prior_participants ? "maximum_likelihood" : "group_prior";
    for (const std::size_t subject : sample.selected_subjects) {
      for (std::size_t design = 0; design < evidence.size(); ++design) {
        result.values.push_back({subject, spec.name, roi.name, spec.design_names[design],
                                 evidence[design](Index(subject), roi_index), method,
                                 roi.voxel_counts[subject]});
      }
    }
    add_selection_rows(spec, roi, group, result.selection, diagnostics);
  }
  return result;
}

}  // namespace deltabold::analysis
