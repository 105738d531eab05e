#pragma once

#include <span>

#include "deltabold/study/cohort_selection.hpp"

namespace deltabold::analysis {

// `selectors` are the cohorts of the tests from which a cluster ROI was taken; a fixed ROI has none.

/// Whether a variable that `tested` compares, or filters participants by, also selected the ROI.
bool has_common_variable(std::span<const CohortSpec> selectors, const CohortSpec& tested);

/// Whether the ROI was selected by the hypothesis that `tested` tests.
bool is_circular(std::span<const CohortSpec> selectors, const CohortSpec& tested);

}  // namespace deltabold::analysis
