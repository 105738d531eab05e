#pragma once

#include <string>
#include <vector>

#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

/// Trials that have one set of parameter values.
struct Session {
  Trials trials;
  /// A value per parameter of the model, or NaN for one that is to be fitted.
  std::vector<double> given;
};

/// What is fitted in one search: one session, or several that share parameters.
struct Participant {
  /// Names the random stream, so that a fit does not depend on who else is in the study.
  std::string name;
  std::vector<Session> sessions;
  /// The indices of the parameters that all sessions have in common.
  std::vector<std::size_t> shared;
};

}  // namespace deltabold::learning
