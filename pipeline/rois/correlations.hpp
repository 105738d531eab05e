#pragma once

#include <vector>

#include "deltabold/analysis/roi/correlations.hpp"
#include "pipeline/group/regions.hpp"

namespace deltabold::pipeline {

/// A brain-behaviour correlation of the config, with its names resolved.
struct CorrelationPlan {
  const Entry<CorrelationConfig>& entry;
  const Effect& effect;
  analysis::CorrelationSpec spec;
  std::vector<const Region*> regions;
  /// Empty while the measures that it uses are placeholders.
  Cohort cohort;
};

/// Throws an InputError that lists the errors of all correlations.
std::vector<CorrelationPlan> plan_correlations(GroupTests& tests, const Regions& regions);

}  // namespace deltabold::pipeline
