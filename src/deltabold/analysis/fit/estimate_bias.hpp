#pragma once

#include <span>

#include "deltabold/analysis/fit/model_values.hpp"

namespace deltabold::analysis {

/// The values that an expression over subjects can read.
struct MeasureSource {
  std::span<const FittedModel> models;
  /// As ModelValues::measures.
  NamedValues measures;
  /// The maximum-likelihood estimates of the models that are fitted under a prior, as "model.parameter".
  NamedValues ml_estimates;
  MeasureScopeFactory make_scope;
};

/// Whether the bounds of the estimates in `measure` keep it on one side of 0 in all of `rows`, as in
/// `q.alpha`, `1 - q.alpha` or `abs(q.bias)`.
bool is_bounded_at_zero(const MeasureSource& source, const expr::Expression& measure,
                        std::span<const std::size_t> rows);

/// Whether `measure` reads estimates that a prior shrinks toward a value at which it is not 0, or shrinks
/// unequally. A hierarchical prior always counts, because it hides the uncertainty of the population's mean.
bool is_biased_by_prior(const MeasureSource& source, const expr::Expression& measure,
                        std::span<const std::size_t> rows);

}  // namespace deltabold::analysis
