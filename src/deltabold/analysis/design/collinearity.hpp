#pragma once

#include "deltabold/analysis/design/diagnostics.hpp"

// Summaries of stored design diagnostics.
namespace deltabold::analysis {

/// One regressor's variance inflation over a participant's runs.
struct InflationSummary {
  /// NaN if the regressor is constant in all runs.
  double max_vif = not_available;
  /// The runs in which other columns explain it completely, or all runs if none estimates it.
  std::size_t inestimable_run_count = 0;
  /// The runs with a VIF over `high_inflation`; 0 unless they are most of those that estimate it.
  std::size_t collinear_run_count = 0;
};

/// `vifs` has a value for each run.
InflationSummary summarise_inflation(const std::string& regressor, std::span<const double> vifs);

/// A row for each pair of regressors, with the mean of `r` and an empty `run`. Sorted by the first appearance
/// of `regressor`, then of `other` with it.
std::vector<RegressorPairRow> average_correlations(std::span<const RegressorPairRow> rows);

}  // namespace deltabold::analysis
