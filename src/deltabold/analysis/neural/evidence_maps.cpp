#include "deltabold/analysis/neural/evidence_maps.hpp"

#include <algorithm>
#include <utility>

#include "deltabold/analysis/neural/design_comparison.hpp"
#include "deltabold/core/missing.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/glm/evidence.hpp"
#include "deltabold/glm/group_evidence.hpp"
#include "deltabold/inference/design_selection.hpp"
#include "deltabold/inference/sample.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {

using Eigen::Index;

Eigen::MatrixXf compute_evidence_maps(const NeuralSample& sample, std::span<const std::uint32_t> voxels,
                                      const LikelihoodSource& likelihoods, std::size_t memory_budget_bytes) {
  const std::vector<std::size_t>& subjects = sample.selected_subjects;
  std::vector<glm::SessionLikelihood> sessions(subjects.size());
  std::size_t bytes_per_voxel = 0;
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    sessions[index] = {sample.participant_ids[subjects[index]],
                       likelihoods.read_column_names(subjects[index])};
    bytes_per_voxel +=
        sizeof(double) + sizeof(float) * glm::count_likelihood_terms(std::ssize(sessions[index].columns));
  }
  const std::size_t batch_size = 1 + memory_budget_bytes / 2 / std::max<std::size_t>(bytes_per_voxel, 1);
  Eigen::MatrixXf evidence = Eigen::MatrixXf::Zero(Index(sample.get_subject_count()), std::ssize(voxels));
  for (std::size_t first = 0; first < voxels.size(); first += batch_size) {
    const auto batch = voxels.subspan(first, std::min(batch_size, voxels.size() - first));
    run_parallel_loop(subjects.size(), [&](std::size_t index) {
      sessions[index].terms = likelihoods.read_terms(subjects[index], batch);
    });
    evidence(subjects, Eigen::seqN(Index(first), std::ssize(batch))) =
        glm::compute_log_evidence(sessions).cast<float>();
  }
  return evidence;
}

std::optional<DesignSelectionMaps> select_designs_by_voxel(const std::vector<Eigen::MatrixXf>& evidence,
                                                           const std::vector<Participant>& participants,
                                                           double min_coverage) {
  if (participants.size() < glm::min_prior_participants) return std::nullopt;
  const std::size_t design_count = evidence.size(), voxel_count = evidence[0].cols();
  const std::size_t min_participant_count =
      inference::compute_min_subject_count(min_coverage, participants.size());
  const std::vector<float> missing(voxel_count, not_available);
  DesignSelectionMaps maps{std::vector(design_count, DesignStatisticMaps{missing, missing, missing}),
                           std::vector<float>(voxel_count)};
  run_parallel_loop(voxel_count, [&](std::size_t voxel) {
    const inference::DesignEvidence group(sum_session_evidence(participants, evidence, Index(voxel)),
                                          design_count);
    if (group.get_participant_count() < min_participant_count) return;
    std::vector<bool> is_predictive(design_count);
    for (std::size_t design = 0; design < design_count; ++design) {
      maps.designs[design].mean_evidence[voxel] =
          float(stats::summarise_values(group.get_values(design)).mean);
      is_predictive[design] = group.has_predictive_evidence(design);
    }
    if (std::ranges::count(is_predictive, true) == 0) return;
    const learning::ModelSelection selection = group.select_designs();
    const std::size_t leader = inference::find_leader(selection);
    if (!is_predictive[leader]) return;
    maps.best_labels[voxel] = float(leader + 1);
    for (std::size_t design = 0; design < design_count; ++design) {
      maps.designs[design].frequency[voxel] = float(selection.frequency[design]);
      maps.designs[design].protected_exceedance[voxel] = float(selection.protected_exceedance[design]);
    }
  });
  return maps;
}

DecisiveVoxels find_decisive_voxels(std::vector<float> best_labels, std::size_t design_count,
                                    const std::function<DesignStatisticMaps(std::size_t)>& read_design_maps) {
  DecisiveVoxels result{std::move(best_labels), std::vector<std::size_t>(design_count)};
  std::pair<float, std::size_t> peak;
  for (std::size_t design = 0; design < design_count; ++design) {
    const DesignStatisticMaps maps = read_design_maps(design);
    for (std::size_t voxel = 0; voxel < result.labels.size(); ++voxel) {
      if (result.labels[voxel] != float(design + 1)) continue;
      if (maps.protected_exceedance[voxel] > decisive_exceedance) {
        peak = std::max(peak, {maps.mean_evidence[voxel], voxel});
        ++result.voxel_counts[design];
      } else {
        result.labels[voxel] = 0;
      }
    }
  }
  if (peak.first > 0) result.peak_voxel = peak.second;
  return result;
}

}  // namespace deltabold::analysis
