#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "deltabold/core/random.hpp"
#include "deltabold/simulate/phantom.hpp"

namespace deltabold::simulate {

/// For each scan, three translations in mm and three rotations in radians.
using Motion = std::vector<std::array<double, 6>>;

/// A slow wander with an occasional jerk.
Motion simulate_motion(std::size_t scans, Random& random);

struct Response {
  /// Positions in the phantom's brain.
  std::vector<std::uint32_t> voxels;
  /// Percent of each voxel's mean, for each scan.
  std::vector<double> time_course;
};

struct BoldRun {
  double tr = 2;
  /// The s.d. of the random noise, in percent of the mean.
  double noise = 1.5;
  Motion motion;
  std::vector<Response> responses;
};

/// Gives `write` each scan as a whole volume: the phantom, its responses, drift, the change that
/// motion makes at its edges, and noise that is part white, part smooth in space and time.
void simulate_bold(const Phantom& phantom, const BoldRun& run, Random& random,
                   const std::function<void(std::span<const float>)>& write);

}  // namespace deltabold::simulate
