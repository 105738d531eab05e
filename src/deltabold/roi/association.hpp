#pragma once

#include <cstdint>
#include <vector>

#include "deltabold/inference/choices.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::roi {

/// One value per subject, none of them missing.
struct Observations {
  std::vector<double> brain;
  std::vector<double> behaviour;
  /// Covariates to regress out of both, which makes each correlation a partial one.
  std::vector<std::vector<double>> adjust;
};

struct Influence {
  /// Pearson's r without the subject.
  double r_without = not_available;
  /// Cook's distance in the regression of brain on behaviour and the covariates.
  double cooks_distance = not_available;
  /// The subject's values with the mean and the covariates regressed out.
  double brain = not_available;
  double behaviour = not_available;
};

struct Association {
  stats::Correlation pearson;
  /// With covariates, all variables are ranked before they are regressed out.
  stats::Correlation spearman;
  /// The percentage bend correlation (Wilcox 1994), bending 20%.
  stats::Correlation robust;
  /// Two-sided, by relabelling the null model's residuals: in all ways, if there are no more than
  /// `permutations`.
  double p_permutation = not_available;
  std::vector<Influence> influence;
};

/// What too few subjects or a constant variable cannot give is NaN. Under `Variance::welch` the p values and
/// intervals allow for unequal variances; otherwise they are the classical ones.
Association compute_association(const Observations& data, std::size_t permutations, std::uint64_t seed,
                                inference::Variance variance = inference::Variance::welch);

}  // namespace deltabold::roi
