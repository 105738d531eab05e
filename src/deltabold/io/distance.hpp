#pragma once

#include <cmath>

#include "deltabold/io/grid.hpp"

namespace deltabold::io {

inline double compute_distance(const Point& a, const Point& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

}  // namespace deltabold::io
