#pragma once

#include <Eigen/Core>

#include "deltabold/design/condition.hpp"
#include "deltabold/design/hrf.hpp"

namespace deltabold::design {

/// When a run's scans were taken: scan n at start_time + n * tr.
struct Sampling {
  double tr = 0;
  std::size_t scan_count = 0;
  double start_time = 0;
};

struct Convolution {
  Basis basis;
  /// Bins per scan of SPM's grid, with its impulse height and units. With 0, time is continuous and
  /// an impulse, or one second of an epoch, has unit area and a response that peaks at 1.
  int microtime = 0;
};

/// The height of each event in each of the condition's regressors: 1, then each modulator,
/// orthogonalised if the condition asks for it.
Eigen::MatrixXd compute_event_heights(const Condition& condition);

/// A row per scan; a column per column of `heights` and, within that, per basis function.
Eigen::MatrixXd convolve_events(const Condition& condition, const Eigen::MatrixXd& heights,
                                const Sampling& sampling, const Convolution& convolution);

/// The condition's columns of the design matrix. Derivatives are orthogonal to the response that
/// they go with; under `orthogonalise`, every column is orthogonal to those before it.
Eigen::MatrixXd build_regressors(const Condition& condition, const Sampling& sampling,
                                 const Convolution& convolution);

/// The response to an event when the response function has unit area, as in SPM, FEAT and nilearn, divided by
/// the response under `convolution`.
double get_unit_area_scale(const Convolution& convolution);

/// The cosines are a dense matrix, so this limit keeps memory linear in the number of scans.
inline constexpr std::size_t max_cosine_count = 400;
std::size_t count_high_pass_cosines(std::size_t scans, double tr, double cutoff);

/// The discrete cosines with periods over `cutoff` seconds, without the constant.
Eigen::MatrixXd make_high_pass_cosines(std::size_t scans, double tr, double cutoff);

}  // namespace deltabold::design
