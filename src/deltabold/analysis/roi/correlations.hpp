#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/roi/sample.hpp"

namespace deltabold::analysis {

/// A correlation of one effect with `selection.covariate`.
struct CorrelationSpec {
  std::string name;
  SourceLocation location;
  std::string effect_name;
  /// Correlations of one family are corrected together.
  std::string family;
  CohortSpec selection;
};

/// Throws an InputError if `cohort` is too small, or has more than two levels of `within`.
void check_correlation_cohort(const CorrelationSpec& spec, const Cohort& cohort);

struct CorrelationInput {
  const CorrelationSpec& spec;
  const Cohort& cohort;
  std::vector<RoiEffect> rois;
  /// As in EffectSource.
  std::span<const EffectScaling> scalings;
};

struct CorrelationOptions {
  std::size_t permutation_count = 5000;
  std::uint64_t seed = 1;
  inference::Variance variance = inference::Variance::welch;
};

struct CorrelationResult {
  /// By correlation, then by ROI.
  std::vector<CorrelationRow> rows;
  std::vector<InfluenceRow> influence_rows;
};

CorrelationResult run_correlations(std::span<const CorrelationInput> correlations,
                                   const CorrelationOptions& options, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
