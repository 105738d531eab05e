#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "deltabold/core/missing.hpp"
#include "deltabold/inference/model.hpp"

namespace deltabold::inference {

/// One value for each participant of a model, or several for a joint test.
struct ParticipantValues {
  /// By component, then participant. A participant with NaN in any component is omitted.
  std::vector<std::vector<double>> components;
  /// Each participant's first-level variance of a single component. If given, the test is of mixed effects.
  std::vector<double> variances;
};

/// What the data cannot give is NaN. An F test has no estimate, standard error or interval.
struct TestResult {
  int n = 0;
  double estimate = not_available;
  double standard_error = not_available;
  /// The 95% confidence interval.
  double ci_low = not_available;
  double ci_high = not_available;
  /// t where `df1` is 1, otherwise F.
  double statistic = not_available;
  double df1 = 1;
  double df2 = not_available;
  /// Two-sided for t.
  double p = not_available;
};

/// Tests the model's last `tested` coefficients against 0. Every test of a parameter, a behaviour, an ROI's
/// effect, a correlation or a point of a sweep is this one.
TestResult test_participants(const Model& model, const ParticipantValues& values);

/// Tests the mean of `values` against 0.
TestResult test_mean(std::span<const double> values);

/// The two-sided p from flipping the signs of the null model's residuals: in all ways, if there are no more
/// than `permutation_count`.
double compute_sign_flip_p(const Model& model, const ParticipantValues& values, std::size_t permutation_count,
                           std::uint64_t seed);

/// The participant whose omission raises a p below `alpha` the most, if it then exceeds twice `alpha`.
std::optional<std::size_t> find_decisive_participant(const Model& model, const ParticipantValues& values,
                                                     double alpha = 0.05);

/// The p of an effect that must hold under each scaling of its values: the largest, or 1 if signs differ.
double combine_scaling_tests(std::span<const TestResult> results);

}  // namespace deltabold::inference
