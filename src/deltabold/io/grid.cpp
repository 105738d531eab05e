#include "deltabold/io/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "deltabold/core/error.hpp"

namespace deltabold::io {

namespace {

double compute_cofactor(const Affine& a, int row, int column) {
  const int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
  return a[r1][c1] * a[r2][c2] - a[r1][c2] * a[r2][c1];
}

double compute_determinant(const Affine& a) {
  return a[0][0] * compute_cofactor(a, 0, 0) + a[0][1] * compute_cofactor(a, 0, 1) +
         a[0][2] * compute_cofactor(a, 0, 2);
}

}  // namespace

Voxel Grid::get_voxel(std::size_t index) const {
  const std::size_t row = index / shape[0];
  return {static_cast<int>(index % shape[0]), static_cast<int>(row % shape[1]),
          static_cast<int>(row / shape[1])};
}

bool Grid::contains(const Voxel& at) const {
  return at[0] >= 0 && at[1] >= 0 && at[2] >= 0 && at[0] < shape[0] && at[1] < shape[1] && at[2] < shape[2];
}

Point Grid::to_world(const Point& at) const {
  Point world;
  for (int axis = 0; axis < 3; ++axis) {
    const auto& row = affine[axis];
    world[axis] = row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + row[3];
  }
  return world;
}

Point Grid::get_centre(std::size_t index) const {
  const Voxel at = get_voxel(index);
  return to_world({1.0 * at[0], 1.0 * at[1], 1.0 * at[2]});
}

Point Grid::to_voxel(const Point& world) const {
  const double scale = compute_determinant(affine);
  Point at{};
  for (int axis = 0; axis < 3; ++axis) {
    for (int row = 0; row < 3; ++row)
      at[axis] += compute_cofactor(affine, row, axis) * (world[row] - affine[row][3]);
    at[axis] /= scale;
  }
  return at;
}

Point Grid::get_voxel_mm() const {
  const auto compute_length = [&](int axis) {
    return std::hypot(affine[0][axis], affine[1][axis], affine[2][axis]);
  };
  return {compute_length(0), compute_length(1), compute_length(2)};
}

double Grid::get_voxel_volume() const { return std::abs(compute_determinant(affine)); }

bool Grid::is_same_grid(const Grid& other) const {
  if (shape != other.shape) return false;
  const double tolerance = 0.01 * std::ranges::min(get_voxel_mm());
  // The distance between two affine maps is greatest at a corner.
  for (int corner = 0; corner < 8; ++corner) {
    Point at;
    for (int axis = 0; axis < 3; ++axis) at[axis] = (corner >> axis & 1) != 0 ? shape[axis] - 0.5 : -0.5;
    const Point a = to_world(at), b = other.to_world(at);
    if (!(std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) <= tolerance)) return false;
  }
  return true;
}

std::string Grid::to_string() const {
  return fmt::format("{} voxels of {:.4g} mm from ({:.5g}) to ({:.5g})", fmt::join(shape, "x"),
                     fmt::join(get_voxel_mm(), "x"), fmt::join(get_centre(0), ", "),
                     fmt::join(get_centre(size() - 1), ", "));
}

void require_same_grid(const Grid& grid, const std::string& file, const Grid& expected,
                       const std::string& expected_file) {
  if (grid.is_same_grid(expected)) return;
  throw InputError("inconsistent_data", {file},
                   fmt::format("its grid is {}, but that of {} is {}", grid.to_string(), expected_file,
                               expected.to_string()),
                   "resample the images to one grid, or choose files of one space and resolution");
}

}  // namespace deltabold::io
