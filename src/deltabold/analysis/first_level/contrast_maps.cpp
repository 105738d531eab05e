#include "deltabold/analysis/first_level/contrast_maps.hpp"

namespace deltabold::analysis {

std::optional<ContrastMaps> compute_contrast_maps(const design::ParticipantDesign& design,
                                                  const design::Contrast& contrast,
                                                  std::span<const glm::RunFit> fits, glm::Combine combine) {
  glm::ContrastWeights weights;
  for (const std::size_t run : design.get_used_runs())
    weights.emplace_back(contrast.run_weights[run](contrast.tested_rows, Eigen::all));
  return glm::test_contrast(fits, weights, contrast.is_f ? glm::Statistic::f : glm::Statistic::t, combine);
}

}  // namespace deltabold::analysis
