#pragma once

#include <span>
#include <string>

#include "deltabold/analysis/group/model.hpp"
#include "deltabold/inference/test_distribution.hpp"

namespace deltabold::analysis {

/// "sub-07 (1200), sub-03 (85)": the participants with the highest `count`.
std::string describe_worst_coverage(
    const inference::Coverage& coverage, const Cohort& cohort,
    std::size_t inference::SubjectCoverage::*count = &inference::SubjectCoverage::dropped_count);

/// Warns of empty maps, and of voxels that are dropped for insufficient coverage.
void warn_of_coverage(const GroupSpec& spec, const GroupFit& fitted, const Cohort& cohort,
                      Diagnostics& diagnostics);

/// Warns of maps whose scale differs from the majority's.
void warn_of_scale(const GroupSpec& spec, const GroupFit& fitted, const Cohort& cohort,
                   Diagnostics& diagnostics);

/// The number of voxels that are tested without some participants, and their IDs. Empty if there are none.
std::string describe_partial_coverage(const GroupSpec& spec, const GroupFit& fitted, const Cohort& cohort);

/// Warns if the correction is unavailable, cannot reach `options.alpha`, or has violated assumptions.
void warn_of_correction(const std::string& label,
                        std::span<const inference::TestDistribution* const> evidence,
                        const inference::Options& options, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
