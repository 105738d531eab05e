#include "deltabold/learning/fitting/search.hpp"

#include <algorithm>

#include "deltabold/learning/fitting/evolution.hpp"
#include "deltabold/learning/fitting/least_squares.hpp"
#include "deltabold/learning/fitting/newton.hpp"

namespace deltabold::learning {
namespace {

/// The region of a search: the whole cube; with some parameters on a bound, where many optima are and
/// where a model turns into a simpler one; or close to the best so far, among a rough surface's local minima.
enum class Region { whole, face, nearby };

struct Plan {
  Region region = Region::whole;
  EvolutionOptions evolution;
};

/// Taken in turn. Each kind finds optima in real data that the others miss.
constexpr std::array<Plan, 8> plans{{{Region::whole, {}},
                                     {Region::whole, {.generations = 0, .has_uniform_start = true}},
                                     {Region::face, {.generations = 12}},
                                     {Region::whole, {.has_uniform_start = true}},
                                     {Region::whole, {.generations = 0}},
                                     {Region::face, {.has_uniform_start = true}},
                                     {Region::nearby, {}},
                                     {Region::face, {.generations = 5, .has_uniform_start = true}}}};

class Search {
 public:
  Search(Objective& objective, Random& random) : objective_(objective), random_(random) {}

  void run_local_search(const Point& start) {
    const double best =
        result_.optima.empty() ? std::numeric_limits<double>::infinity() : result_.get_best_optimum().value;
    Optimum end = run_newton_descent(objective_, make_pinned_box(objective_, start), start, coarse, best);
    if (end.value < best + optimum_tolerance) end = confirm_optimum(end, best);
    idle_ = end.value < best - optimum_tolerance ? 0 : idle_ + 1;
    result_.optima.insert(std::ranges::upper_bound(result_.optima, end.value, {}, &Optimum::value), end);
  }

  void run_global_search(const Plan& plan) {
    const bool is_rough = objective_.get_model().surface == Surface::rough;
    Box box = objective_.get_box();
    if (plan.region == Region::face) box = draw_random_face();
    if (plan.region == Region::nearby && is_rough) box = make_local_box(result_.get_best_optimum().point);
    run_local_search(run_differential_evolution(objective_, box, plan.evolution, random_));
  }

  /// The required number of searches without improvement grows with the number of competing optima.
  bool is_settled() const {
    constexpr double candidate_range = 4;
    const bool is_rough = objective_.get_model().surface == Surface::rough;
    int candidates = 0;
    double last = result_.get_best_optimum().value;
    for (const Optimum& optimum : result_.optima) {
      if (optimum.value - result_.get_best_optimum().value > candidate_range) break;
      if (optimum.value - last < 5 * optimum_tolerance) continue;
      ++candidates;
      last = optimum.value;
    }
    return idle_ >= (is_rough ? std::min(20 + 8 * candidates, 100) : std::min(6 + 3 * candidates, 30));
  }

  SearchResult make_result() && {
    Optimum& best = result_.optima.front();
    const Optimum refined = refine_optimum(objective_, make_pinned_box(objective_, best.point), best.point);
    if (refined.value < best.value) best = refined;
    return std::move(result_);
  }

 private:
  static constexpr double coarse = 1e-4;

  /// An optimum that may be the best is tried on the other levels too, and valued by exact arithmetic.
  Optimum confirm_optimum(Optimum end, double best) {
    const std::vector<Box> boxes = make_level_boxes(objective_);
    const Point from = end.point;
    if (boxes.size() > 1 && end.value < best - optimum_tolerance) {
      for (const Box& box : boxes) {
        const Optimum other = run_newton_descent(objective_, box, from, coarse, end.value);
        if (other.value < end.value) end = other;
      }
    }
    if (end.value < best) end.value = objective_.evaluate_exact_point(end.point);
    return end;
  }

  Box draw_random_face() {
    Box box = objective_.get_box();
    for (int axis = 0; axis < objective_.get_dimension_count(); ++axis) {
      if (!random_.chance(objective_.get_axes()[axis].get_parameter().is_mixture_weight ? 0.75 : 0.25))
        continue;
      box = box.pin_axis(axis, random_.chance(0.5) ? box.low[axis] : box.high[axis]);
    }
    return box;
  }

  Box make_local_box(const Point& point) {
    const Point reach = Point::Constant(point.size(), 0.3 * std::pow(0.1, random_.draw_uniform()));
    return {objective_.get_box().clip_point(point - reach), objective_.get_box().clip_point(point + reach)};
  }

  Objective& objective_;
  Random& random_;
  SearchResult result_;
  /// Searches since the last that found a better optimum.
  int idle_ = 0;
};

}  // namespace

int SearchResult::count_searches_at_best() const {
  const auto is_best = [&](const Optimum& optimum) {
    return optimum.value < get_best_optimum().value + optimum_tolerance;
  };
  return static_cast<int>(std::ranges::count_if(optima, is_best));
}

std::vector<Box> make_level_boxes(const Objective& objective) {
  std::vector<Box> boxes{objective.get_box()};
  for (int index = 0; index < objective.get_dimension_count(); ++index) {
    const Axis& axis = objective.get_axes()[index];
    if (axis.get_parameter().levels.empty()) continue;
    std::vector<Box> split;
    for (const Box& box : boxes) {
      for (const double level : axis.get_parameter().levels)
        split.push_back(box.pin_axis(index, axis.to_coordinate(level)));
    }
    boxes = std::move(split);
  }
  return boxes;
}

Box make_pinned_box(const Objective& objective, const Point& point) {
  Box box = objective.get_box();
  for (int index = 0; index < objective.get_dimension_count(); ++index) {
    const Axis& axis = objective.get_axes()[index];
    if (!axis.get_parameter().levels.empty())
      box = box.pin_axis(index, axis.to_coordinate(axis.to_value(point[index])));
  }
  return box;
}

Optimum refine_optimum(Objective& objective, const Box& box, const Point& start) {
  const Point end = run_newton_descent(objective, box, start, 1e-9).point;
  return {end, objective.evaluate_exact_point(end)};
}

SearchResult find_global_minimum(Objective& objective, const std::vector<Point>& starts, int min_search_count,
                                 Random& random) {
  Search searches(objective, random);
  for (const Point& start : starts) searches.run_local_search(start);
  const Surface surface = objective.get_model().surface;
  if (surface == Surface::linear) searches.run_local_search(solve_least_squares(objective));
  if (surface == Surface::convex)
    searches.run_local_search(Point::Constant(objective.get_dimension_count(), 0.5));
  const bool has_candidates = may_have_local_optima(surface);
  for (int count = 0; count < min_search_count || (has_candidates && (count == 0 || !searches.is_settled()));
       ++count) {
    searches.run_global_search(plans[count % plans.size()]);
  }
  return std::move(searches).make_result();
}

}  // namespace deltabold::learning
