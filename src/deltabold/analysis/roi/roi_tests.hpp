#pragma once

#include <span>
#include <vector>

#include "deltabold/analysis/group/spec.hpp"
#include "deltabold/analysis/roi/sample.hpp"

namespace deltabold::analysis {

/// Runs the test in each of `rois`, which are one family for Bonferroni's correction. `scalings` are as in
/// EffectSource.
std::vector<RoiTestRow> run_roi_tests(const GroupSpec& spec, const Cohort& cohort,
                                      std::span<const RoiEffect> rois,
                                      std::span<const EffectScaling> scalings = {});

}  // namespace deltabold::analysis
