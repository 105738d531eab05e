#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "deltabold/design/participant_design.hpp"

namespace deltabold::design {

/// By participant, the factors that convert a modulator's beta to the response per unit, and per s.d., of the
/// participant's individual signal.
struct ScalingFactors {
  std::vector<double> per_unit;
  std::vector<double> per_sd;
};

/// `sds` are those of each participant's individual signal. `projections` are from compute_projection(), and
/// are 1 where that signal is the regressor. A participant whose s.d. or projection is not positive gets the
/// median factor, so that every scaling tests the same participants.
ScalingFactors compute_scaling_factors(std::span<const double> sds, std::span<const double> projections,
                                       bool is_standardised);

/// The beta of `column` in `fitted` for a time series that equals the same column of `individual`, averaged
/// over the runs that estimate it. NaN if none does. The fit includes the confounds and the high-pass filter,
/// which removes more of a slowly varying signal.
double compute_projection(const ParticipantDesign& fitted, const ParticipantDesign& individual,
                          Eigen::Index column);

/// Whether the logarithm of `a` / `b` has an s.d. under `max_log_sd`. At the default, both give the same
/// test. All values must be positive.
bool are_proportional(std::span<const double> a, std::span<const double> b, double max_log_sd = 0.01);

}  // namespace deltabold::design
