#pragma once

#include "deltabold/design/convolution.hpp"

namespace deltabold::design {

/// The columns of regressors() by events: the weights on their betas that give each event's fitted amplitude
/// in the first basis function, with the contributions of all its modulators.
Eigen::MatrixXd compute_amplitude_weights(const Condition& condition, const Sampling& sampling,
                                          const Convolution& convolution);

}  // namespace deltabold::design
