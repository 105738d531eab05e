#pragma once

#include <functional>
#include <optional>

#include "deltabold/inference/permutation.hpp"
#include "deltabold/inference/random_field.hpp"

namespace deltabold::inference {

/// One test's maps, and what chance would give over the volume that is searched.
struct TestDistribution {
  StatisticMaps maps;
  space::Mask search;
  NullDistribution null;
  /// Absent where the theory does not apply: with partial coverage, with 3 degrees of freedom or fewer,
  /// for a joint test across three or more groups and, unless the correction asks for it, for a statistic
  /// that is not classical.
  std::optional<RandomField> field;
};

/// Computes the null distribution and the random field of a fit. `report_progress` receives the fraction of
/// the work done since its last call.
TestDistribution compute_null_distribution(Fit fit, const Options& options,
                                           const std::function<void(double)>& report_progress = {});

}  // namespace deltabold::inference
