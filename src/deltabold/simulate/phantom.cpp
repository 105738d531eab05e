#include "deltabold/simulate/phantom.hpp"

#include <algorithm>
#include <cmath>

namespace deltabold::simulate {
namespace {

using io::Point;

/// Mirrored about the midline.
struct Ellipsoid {
  Point centre;
  Point radii;

  /// Roughly the millimetres from the surface inward; negative outside.
  double compute_depth(const Point& at) const {
    const double reach = std::hypot((std::abs(at[0]) - centre[0]) / radii[0], (at[1] - centre[1]) / radii[1],
                                    (at[2] - centre[2]) / radii[2]);
    return (1 - reach) * std::cbrt(radii[0] * radii[1] * radii[2]);
  }
};

constexpr Ellipsoid cerebrum{{6, -18, 22}, {60, 84, 52}};
constexpr Ellipsoid temporal_lobe{{42, -16, -12}, {24, 42, 24}};
constexpr Ellipsoid cerebellum{{12, -62, -32}, {36, 26, 20}};
constexpr Ellipsoid stem{{0, -26, -26}, {13, 14, 30}};
constexpr Ellipsoid basal_forebrain{{8, 16, 0}, {30, 36, 24}};
constexpr Ellipsoid ventricle{{10, -8, 20}, {6, 32, 7}};
constexpr Ellipsoid striatum{{15, 9, -1}, {10, 14, 14}};
constexpr Ellipsoid thalamus{{10, -18, 6}, {9, 14, 8}};

double compute_depth_in_brain(const Point& at) {
  return std::max({cerebrum.compute_depth(at), temporal_lobe.compute_depth(at), cerebellum.compute_depth(at),
                   stem.compute_depth(at), basal_forebrain.compute_depth(at)});
}

/// From 0 outside to 1 inside, over about `width` millimetres.
double compute_partial_volume(double depth, double width) {
  return std::clamp(0.5 + depth / width, 0.0, 1.0);
}

struct Tissue {
  double grey = 0;
  double fluid = 0;

  float compute_brightness(double white_value, double grey_value, double fluid_value) const {
    return static_cast<float>(std::lerp(std::lerp(white_value, grey_value, grey), fluid_value, fluid));
  }
};

Tissue compute_tissue(const Point& at, double voxel_mm) {
  const auto [x, y, z] = at;
  const double depth = compute_depth_in_brain(at);
  const double side = std::abs(x);
  const double folds = std::sin(side / 4.1 + std::sin(y / 9)) + std::sin(y / 4.6 + std::sin(z / 8)) +
                       std::sin(z / 4.3 + std::sin(side / 10));
  const double fissure = z > 30 || y > 32 || y < -52 ? side : 100;
  const double cortex =
      std::max({8 + 2.4 * folds - depth, 5 + folds - fissure, cerebellum.compute_depth(at)});
  const double grey = std::max({cortex, striatum.compute_depth(at), thalamus.compute_depth(at)});
  const double fluid = std::max({ventricle.compute_depth(at), 1 + 0.8 * folds - depth, 0.5 - fissure});
  return {compute_partial_volume(grey, voxel_mm), compute_partial_volume(fluid, voxel_mm)};
}

}  // namespace

io::Grid make_phantom_grid(double voxel_mm) {
  constexpr Point low{-72, -106, -58};
  constexpr Point high{72, 70, 78};
  io::Grid grid{.space_code = 4};
  for (int axis = 0; axis < 3; ++axis) {
    grid.shape[axis] = static_cast<int>((high[axis] - low[axis]) / voxel_mm) + 1;
    grid.affine[axis][axis] = voxel_mm;
    grid.affine[axis][3] = (low[axis] + high[axis] - (grid.shape[axis] - 1) * voxel_mm) / 2;
  }
  return grid;
}

Phantom make_phantom(double voxel_mm) {
  const io::Grid grid = make_phantom_grid(voxel_mm);
  Phantom phantom{space::make_mask(
      grid, [&](std::size_t index) { return compute_depth_in_brain(grid.get_centre(index)) > 0; })};
  for (const std::uint32_t index : phantom.brain.voxels) {
    const Tissue tissue = compute_tissue(grid.get_centre(index), voxel_mm);
    phantom.bold.push_back(tissue.compute_brightness(520, 620, 760));
    phantom.t1.push_back(tissue.compute_brightness(900, 560, 170));
  }
  return phantom;
}

}  // namespace deltabold::simulate
