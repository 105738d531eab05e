#pragma once

#include <string>
#include <vector>

namespace deltabold::design {

struct Modulator {
  std::string name;
  /// One per event, centred and scaled as asked, but not orthogonalised.
  std::vector<double> values;
};

/// One kind of event in one run. Times are seconds from the start of the first volume.
struct Condition {
  std::string name;
  std::vector<double> onsets;
  std::vector<double> durations;
  std::vector<Modulator> modulators;
  bool orthogonalise = false;
};

/// Subtracts the mean. Values that are constant but for rounding become exactly 0.
void centre_values(std::vector<double>& values);

}  // namespace deltabold::design
