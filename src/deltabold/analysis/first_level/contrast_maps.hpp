#pragma once

#include <optional>
#include <span>

#include "deltabold/design/participant_design.hpp"
#include "deltabold/glm/contrast.hpp"

namespace deltabold::analysis {

using glm::ContrastMaps;

/// `fits` has an entry for each used run of `design`. Returns nullopt if `contrast` is not estimable.
std::optional<ContrastMaps> compute_contrast_maps(const design::ParticipantDesign& design,
                                                  const design::Contrast& contrast,
                                                  std::span<const glm::RunFit> fits, glm::Combine combine);

}  // namespace deltabold::analysis
