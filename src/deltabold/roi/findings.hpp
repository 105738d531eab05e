#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/inference/choices.hpp"
#include "deltabold/roi/association.hpp"

// What an ROI's test or correlation must pass before it counts as a finding.
namespace deltabold::roi {

inline constexpr double finding_alpha = 0.05;

struct CorrectedP {
  double p = not_available;
  /// The uncorrected p below which `p` is below `finding_alpha`.
  double alpha = not_available;
};

/// Bonferroni's correction among the p values with equal `families`. NaN does not count in a family.
std::vector<CorrectedP> correct_within_families(std::span<const double> p,
                                                std::span<const std::string> families);

/// The first association, with each p replaced by inference::combine_scaling_tests over all of them.
Association combine_scaling_associations(std::span<const Association> associations);

/// Whether Cook's distance is over 1, the usual cutoff.
inline bool is_outlier(const Influence& influence) { return influence.cooks_distance > 1; }

/// The participant on whom a correlation rests, by inference::find_decisive_participant at `alpha`. A robust
/// p may discount an outlier who still makes r large, so outliers are also sought by the classical test: at
/// `alpha`, or at `finding_alpha` if their omission changes r by over 0.5.
std::optional<std::size_t> find_decisive_observation(const Observations& data, const Association& association,
                                                     inference::Variance variance, double alpha);

}  // namespace deltabold::roi
