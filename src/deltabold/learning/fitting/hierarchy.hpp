#pragma once

#include <vector>

#include "deltabold/core/random.hpp"
#include "deltabold/learning/fit.hpp"
#include "deltabold/learning/fitting/search.hpp"

namespace deltabold::learning {

/// One participant's state during the fit of a study.
struct ParticipantState {
  Objective objective;
  Random random;
  SearchResult search_result;
};

struct Hierarchy {
  std::vector<Hyperparameter> population;
  bool converged = false;
};

/// Empirical Bayes (Huys et al., 2011): each parameter is normal over participants on the logit scale,
/// with the mean and s.d. that expectation-maximisation finds under a Laplace approximation to each
/// participant's posterior. Starts from the members' fits, and leaves them at their posterior modes.
Hierarchy fit_hierarchy(const std::vector<ParticipantState*>& members, int min_search_count);

}  // namespace deltabold::learning
