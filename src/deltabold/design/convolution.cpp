#include "deltabold/design/convolution.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>

#include "deltabold/design/orthogonalise.hpp"

namespace deltabold::design {
namespace {

using Eigen::Index;
using Samples = std::vector<std::vector<double>>;

/// Fine enough that linear interpolation is within 1e-6 of the response's peak.
constexpr double fine_step = 1.0 / 256;

struct SampledBasis {
  Samples values;
  /// Running sums: entry n holds the sum of the first n values.
  Samples sums;
  double peak = 0;
};

const SampledBasis& get_sampled_basis(const Basis& basis, double step) {
  static std::mutex mutex;
  static std::map<std::tuple<Hrf, int, double, double>, SampledBasis> known;
  const std::scoped_lock lock(mutex);
  SampledBasis& entry = known[{basis.hrf, basis.fir_bins, basis.fir_bin_seconds, step}];
  if (!entry.values.empty()) return entry;
  entry.values = sample_basis(basis, step);
  for (const std::vector<double>& function : entry.values) {
    std::vector<double>& sums = entry.sums.emplace_back(function.size() + 1);
    std::partial_sum(function.begin(), function.end(), sums.begin() + 1);
  }
  entry.peak = std::ranges::max(entry.values[0]);
  return entry;
}

/// Beyond its ends, the table keeps its first and last value.
double interpolate_table(const std::vector<double>& table, double position) {
  position = std::clamp(position, 0.0, double(table.size() - 1));
  const std::size_t below = std::min(static_cast<std::size_t>(position), table.size() - 2);
  return std::lerp(table[below], table[below + 1], position - double(below));
}

/// Each of these gives the response of basis function `b`, at time `t`, to one event.
struct SmoothResponse {
  const SampledBasis& basis;

  double get_duration() const { return double(basis.values[0].size() - 1) * fine_step; }
  double operator()(std::size_t b, double t, double onset, double duration) const {
    const double lag = (t - onset) / fine_step;
    if (duration == 0)
      return t - onset > get_duration() ? 0 : interpolate_table(basis.values[b], lag) / basis.peak;
    // By the midpoint rule, the sum of n values is the integral up to position n - 1/2.
    const double area = interpolate_table(basis.sums[b], lag + 0.5) -
                        interpolate_table(basis.sums[b], lag + 0.5 - duration / fine_step);
    return area * fine_step / basis.peak;
  }
};

struct FirResponse {
  const Basis& basis;

  double get_duration() const { return basis.fir_bins * basis.fir_bin_seconds; }
  double operator()(std::size_t b, double t, double onset, double duration) const {
    const double width = basis.fir_bin_seconds;
    // The nudge keeps a lag that is a whole number of bins out of the bin before.
    if (duration == 0) return double(std::floor((t - onset) / width + 1e-9) == double(b));
    const double lag = t - onset - double(b) * width;
    return std::clamp(lag, 0.0, width) - std::clamp(lag - duration, 0.0, width);
  }
};

/// SPM's grid begins 32 bins before the run, and an event fills one bin more than its duration.
struct MicrotimeResponse {
  const SampledBasis& basis;
  double step;
  double height;

  double get_duration() const { return double(basis.values[0].size() + 2) * step; }
  double operator()(std::size_t b, double t, double onset, double duration) const {
    const double bin = std::round(t / step);
    const double first = std::round(onset / step);
    const double end = first + std::round(duration / step) + 1;
    const auto sum_from = [&](double start) {
      return interpolate_table(basis.sums[b], bin - std::max(start, -32.0) + 1);
    };
    return height * (sum_from(first) - sum_from(end));
  }
};

Eigen::MatrixXd add_responses(const auto& response, Index bases, const Condition& condition,
                              const Eigen::MatrixXd& heights, const Sampling& sampling) {
  const auto scan_at = [&](double t) {
    return static_cast<Index>(
        std::clamp((t - sampling.start_time) / sampling.tr, 0.0, double(sampling.scan_count)));
  };
  Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(Index(sampling.scan_count), heights.cols() * bases);

  for (Index event = 0; event < heights.rows(); ++event) {
    const double onset = condition.onsets[event];
    const double duration = condition.durations[event];
    const Index first = scan_at(onset - sampling.tr);
    Eigen::VectorXd course(scan_at(onset + duration + response.get_duration() + 2 * sampling.tr) - first);
    for (Index b = 0; b < bases; ++b) {
      for (Index i = 0; i < course.size(); ++i)
        course[i] = response(b, sampling.start_time + double(first + i) * sampling.tr, onset, duration);
      for (Index term = 0; term < heights.cols(); ++term) {
        if (heights(event, term) != 0)
          columns.col(term * bases + b).segment(first, course.size()) += heights(event, term) * course;
      }
    }
  }
  return columns;
}

}  // namespace

Eigen::MatrixXd compute_event_heights(const Condition& condition) {
  Eigen::MatrixXd heights =
      Eigen::MatrixXd::Ones(Index(condition.onsets.size()), Index(condition.modulators.size()) + 1);
  for (Index m = 1; m < heights.cols(); ++m)
    std::ranges::copy(condition.modulators[m - 1].values, heights.col(m).data());
  if (condition.orthogonalise) orthogonalise_columns(heights);
  return heights;
}

Eigen::MatrixXd convolve_events(const Condition& condition, const Eigen::MatrixXd& heights,
                                const Sampling& sampling, const Convolution& convolution) {
  const Basis& basis = convolution.basis;
  const auto bases = static_cast<Index>(basis.get_suffixes().size());
  if (convolution.microtime > 0) {
    const double step = sampling.tr / convolution.microtime;
    const bool impulses =
        std::ranges::all_of(condition.durations, [](double duration) { return duration == 0; });
    Sampling on_grid = sampling;
    on_grid.start_time = std::round(sampling.start_time / step) * step;
    return add_responses(MicrotimeResponse{get_sampled_basis(basis, step), step, impulses ? 1 / step : 1},
                         bases, condition, heights, on_grid);
  }
  if (basis.hrf == Hrf::fir) return add_responses(FirResponse{basis}, bases, condition, heights, sampling);
  return add_responses(SmoothResponse{get_sampled_basis(basis, fine_step)}, bases, condition, heights,
                       sampling);
}

Eigen::MatrixXd build_regressors(const Condition& condition, const Sampling& sampling,
                                 const Convolution& convolution) {
  const Eigen::MatrixXd heights = compute_event_heights(condition);
  Eigen::MatrixXd columns = convolve_events(condition, heights, sampling, convolution);
  // Orthogonal bins would no longer be the response at their lags; only SPM does that to them.
  if (convolution.basis.hrf == Hrf::fir && convolution.microtime == 0) return columns;
  const Index together = condition.orthogonalise ? columns.cols() : columns.cols() / heights.cols();
  for (Index first = 0; first < columns.cols(); first += together)
    orthogonalise_columns(columns.middleCols(first, together));
  return columns;
}

double get_unit_area_scale(const Convolution& convolution) {
  if (convolution.microtime > 0 || convolution.basis.hrf == Hrf::fir) return 1;
  return get_sampled_basis(convolution.basis, fine_step).peak / fine_step;
}

std::size_t count_high_pass_cosines(std::size_t scans, double tr, double cutoff) {
  const auto n = static_cast<double>(scans);
  return cutoff > 0 && scans > 0 ? std::size_t(std::min(std::floor(2 * n * tr / cutoff), n - 1)) : 0;
}

Eigen::MatrixXd make_high_pass_cosines(std::size_t scans, double tr, double cutoff) {
  const auto n = static_cast<double>(scans);
  const std::size_t count = count_high_pass_cosines(scans, tr, cutoff);
  // Every entry is a whole number of steps round one circle.
  std::vector<double> circle(4 * scans);
  for (std::size_t step = 0; step <= scans && count > 0; ++step) {
    const double value = std::sqrt(2 / n) * std::sin(std::numbers::pi * double(scans - step) / (2 * n));
    circle[2 * scans - step] = circle[2 * scans + step] = -value;
    circle[step] = circle[(4 * scans - step) % (4 * scans)] = value;
  }
  return Eigen::MatrixXd::NullaryExpr(Index(scans), Index(count), [&](Index scan, Index k) {
    return circle[(2 * scan + 1) * (k + 1) % circle.size()];
  });
}

}  // namespace deltabold::design
