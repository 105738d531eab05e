#pragma once

#include <string>
#include <vector>

namespace deltabold {

/// One way in which the brain may encode a modulator.
struct EffectScaling {
  /// "per_unit" or "per_sd", followed by "_<regressor>" if the effect has several modulators.
  std::string name;
  /// For each subject of the study, a positive factor by which the first-level effect is multiplied.
  std::vector<double> factors;
};

}  // namespace deltabold
