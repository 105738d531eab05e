#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/neural/sample.hpp"

namespace deltabold::analysis {

/// One design's likelihood images, as CandidateDesigns computes them.
struct LikelihoodSource {
  /// Returns the names of the design's specific columns.
  std::function<std::vector<std::string>(std::size_t subject)> read_column_names;
  /// Returns likelihood terms by `voxels`. Called in parallel.
  std::function<Eigen::MatrixXf(std::size_t subject, std::span<const std::uint32_t> voxels)> read_terms;
};

/// Subjects by `voxels`: one design's log evidence; 0 for a subject that is not selected. `likelihoods` is
/// read in batches of voxels that fit in half of `memory_budget_bytes`.
Eigen::MatrixXf compute_evidence_maps(const NeuralSample& sample, std::span<const std::uint32_t> voxels,
                                      const LikelihoodSource& likelihoods, std::size_t memory_budget_bytes);

/// One design's group statistics, by voxel.
struct DesignStatisticMaps {
  std::vector<float> mean_evidence, frequency, protected_exceedance;
};

struct DesignSelectionMaps {
  std::vector<DesignStatisticMaps> designs;
  /// By voxel: the index of the most frequent design plus 1, or 0 where that design is not predictive.
  std::vector<float> best_labels;
};

/// Random-effects selection in each voxel that has data from at least the fraction `min_coverage` of
/// `participants`. `evidence` is by design. Returns nothing if there are too few participants for a group
/// prior.
std::optional<DesignSelectionMaps> select_designs_by_voxel(const std::vector<Eigen::MatrixXf>& evidence,
                                                           const std::vector<Participant>& participants,
                                                           double min_coverage);

struct DecisiveVoxels {
  /// `best_labels`, with 0 where the protected exceedance probability is not above `decisive_exceedance`.
  std::vector<float> labels;
  /// By design.
  std::vector<std::size_t> voxel_counts;
  /// The labelled voxel with the highest mean evidence, if that is positive.
  std::optional<std::size_t> peak_voxel;
};

/// `read_design_maps` need not set `frequency`.
DecisiveVoxels find_decisive_voxels(
    std::vector<float> best_labels, std::size_t design_count,
    const std::function<DesignStatisticMaps(std::size_t design)>& read_design_maps);

}  // namespace deltabold::analysis
