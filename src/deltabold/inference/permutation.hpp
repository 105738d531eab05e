#pragma once

#include <functional>
#include <vector>

#include "deltabold/inference/fit.hpp"
#include "deltabold/inference/options.hpp"

namespace deltabold::inference {

/// The largest value of one measure in each relabelled map.
class NullMaxima {
 public:
  NullMaxima() = default;
  /// The first is that of the labelling as it is.
  explicit NullMaxima(std::vector<double> maxima);

  /// The fraction of relabellings whose maximum is at least `observed`. NaN if there are none.
  double compute_p(double observed) const;

 private:
  std::vector<double> sorted_;
};

struct NullDistribution {
  /// Counts the labelling as it is.
  std::size_t relabellings = 0;
  bool exact = false;
  /// In z.
  NullMaxima peak;
  NullMaxima extent;
  /// The sum over a cluster of what t, or the square root of F, exceeds the height by.
  NullMaxima mass;
  NullMaxima tfce;
};

/// Relabels the design and leaves each subject's data, and so its coverage, in place. `search` must lie
/// within the fit's mask. `report_progress` receives the fraction of the work done since its last call.
NullDistribution compute_permutation_null(const Fit& fit, const space::Mask& search, const Options& options,
                                          const std::function<void(double)>& report_progress = {});

}  // namespace deltabold::inference
