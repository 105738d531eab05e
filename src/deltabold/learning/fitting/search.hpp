#pragma once

#include <vector>

#include "deltabold/core/random.hpp"
#include "deltabold/learning/fitting/objective.hpp"

namespace deltabold::learning {

/// Values this close count as the same optimum.
inline constexpr double optimum_tolerance = 0.01;

constexpr bool may_have_local_optima(Surface surface) {
  return surface == Surface::smooth || surface == Surface::rough;
}

struct SearchResult {
  /// Where each independent search ended, best first.
  std::vector<Optimum> optima;

  const Optimum& get_best_optimum() const { return optima.front(); }
  int count_searches_at_best() const;
};

/// Looks for the global minimum. Independent searches of several kinds go on until enough of them
/// agree, so a unimodal objective costs little. There are at least `min_search_count`, and
/// one descent from each of `starts`.
SearchResult find_global_minimum(Objective& objective, const std::vector<Point>& starts, int min_search_count,
                                 Random& random);

/// Descends, and takes the value at the end by exact arithmetic.
Optimum refine_optimum(Objective& objective, const Box& box, const Point& start);

/// The objective's box for each combination of the levels of parameters that have them.
std::vector<Box> make_level_boxes(const Objective& objective);

/// The objective's box, with the parameters that take only certain levels pinned as at `point`.
Box make_pinned_box(const Objective& objective, const Point& point);

}  // namespace deltabold::learning
