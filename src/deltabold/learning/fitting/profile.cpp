#include "deltabold/learning/fitting/profile.hpp"

#include <algorithm>

#include "deltabold/learning/fitting/newton.hpp"

namespace deltabold::learning {
namespace {

/// On the scale of sqrt(2 rise), a profile is close to a straight line, and the limit is a normal quantile.
constexpr double critical_root = 1.959963984540054;
constexpr double tolerance = 2e-3;

class Profile {
 public:
  Profile(Objective& objective, const SearchResult& search_result, int axis)
      : objective_(objective), search_result_(search_result), axis_(axis) {}

  /// The coordinate of the limit in `direction`, which is 1 or -1. The step doubles until it ends outside the
  /// interval, and interpolation then refines the limit.
  double find_limit(double direction, double first_stride) {
    Optimum inside = find_outermost_optimum(direction);
    const Box box = make_pinned_box(objective_, inside.point);
    const double edge = direction > 0 ? box.high[axis_] : box.low[axis_];
    double outside = not_available;
    double outside_root = 0;
    double stride = first_stride;
    for (int count = 0; count < 20 && inside.point[axis_] != edge; ++count, stride *= 2) {
      const double from = inside.point[axis_];
      const double fraction = (critical_root - compute_likelihood_root(inside)) /
                              (outside_root - compute_likelihood_root(inside));
      const double next = std::isnan(outside)
                              ? std::clamp(from + direction * stride, box.low[axis_], box.high[axis_])
                              : std::lerp(from, outside, std::clamp(fraction, 0.1, 0.9));
      const Optimum next_optimum =
          run_newton_descent(objective_, box.pin_axis(axis_, next), inside.point, tolerance);
      if (std::abs(compute_likelihood_root(next_optimum) - critical_root) < 0.01) return next;
      if (compute_likelihood_root(next_optimum) < critical_root) {
        inside = next_optimum;
      } else {
        outside = next;
        outside_root = compute_likelihood_root(next_optimum);
      }
      if (std::abs(outside - inside.point[axis_]) < 1e-4) break;
    }
    return inside.point[axis_];
  }

  Interval profile_over_levels() {
    const Axis& axis = objective_.get_axes()[axis_];
    const Point& best = search_result_.get_best_optimum().point;
    Interval interval{axis.to_value(best[axis_]), axis.to_value(best[axis_])};
    for (const double level : axis.get_parameter().levels) {
      const Box box = make_pinned_box(objective_, best).pin_axis(axis_, axis.to_coordinate(level));
      if (compute_likelihood_root(run_newton_descent(objective_, box, best, tolerance)) > critical_root)
        continue;
      interval = {std::min(interval.low, level), std::max(interval.high, level)};
    }
    return interval;
  }

 private:
  /// The root of the likelihood-ratio statistic against the best optimum.
  double compute_likelihood_root(const Optimum& optimum) const {
    return std::sqrt(2 * std::max(0.0, optimum.value - search_result_.get_best_optimum().value));
  }

  Optimum find_outermost_optimum(double direction) const {
    Optimum outermost = search_result_.get_best_optimum();
    for (const Optimum& optimum : search_result_.optima) {
      const bool is_farther = direction * (optimum.point[axis_] - outermost.point[axis_]) > 0;
      if (is_farther && compute_likelihood_root(optimum) < critical_root) outermost = optimum;
    }
    return outermost;
  }

  Objective& objective_;
  const SearchResult& search_result_;
  int axis_;
};

}  // namespace

std::vector<Interval> compute_profile_intervals(Objective& objective, const SearchResult& search_result,
                                                const std::vector<bool>& is_requested) {
  std::vector<Interval> intervals(is_requested.size());
  if (std::ranges::count(is_requested, true) == 0) return intervals;
  const Point& best = search_result.get_best_optimum().point;
  const Eigen::MatrixXd hessian =
      compute_derivatives(objective, make_pinned_box(objective, best), best).hessian;
  const Eigen::MatrixXd covariance = compute_bounded_inverse(hessian, 1);
  for (int index = 0; index < objective.get_dimension_count(); ++index) {
    if (!is_requested[index]) continue;
    const Axis& axis = objective.get_axes()[index];
    Profile profile(objective, search_result, index);
    const double stride =
        std::fmin(std::fmax(critical_root * std::sqrt(covariance(index, index)), 0.01), 0.1);
    intervals[index] = axis.get_parameter().levels.empty()
                           ? Interval{axis.to_value(profile.find_limit(-1, stride)),
                                      axis.to_value(profile.find_limit(1, stride))}
                           : profile.profile_over_levels();
  }
  return intervals;
}

}  // namespace deltabold::learning
