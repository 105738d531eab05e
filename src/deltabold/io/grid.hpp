#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace deltabold::io {

using Point = std::array<double, 3>;
using Voxel = std::array<int, 3>;
/// The top three rows of the matrix that takes (i, j, k, 1) to millimetres.
using Affine = std::array<std::array<double, 4>, 3>;

/// Where an image's voxels lie. They are stored with the first axis running fastest.
struct Grid {
  Voxel shape{};
  Affine affine{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
  /// NIfTI's code for the world space: 1 scanner, 2 aligned, 3 Talairach, 4 MNI, 0 not stated.
  int space_code = 2;

  /// False if the file gave no orientation. The affine is then a guess, good for voxel sizes only.
  bool is_oriented() const { return space_code > 0; }

  std::size_t size() const { return static_cast<std::size_t>(shape[0]) * shape[1] * shape[2]; }
  std::size_t get_index(const Voxel& at) const {
    return at[0] + shape[0] * (at[1] + static_cast<std::size_t>(shape[1]) * at[2]);
  }
  Voxel get_voxel(std::size_t index) const;
  bool contains(const Voxel& at) const;

  Point to_world(const Point& at) const;
  /// The centre of the voxel with that index, in millimetres.
  Point get_centre(std::size_t index) const;
  /// Voxel coordinates, not rounded.
  Point to_voxel(const Point& world) const;
  Point get_voxel_mm() const;
  double get_voxel_volume() const;

  /// The same shape, and no voxel more than a hundredth of its width away from its counterpart.
  bool is_same_grid(const Grid& other) const;
  /// "97x115x97 voxels of 2x2x2 mm from (-96.5, -132.5, -78.5) to (95.5, 95.5, 113.5)"
  std::string to_string() const;
};

/// Throws an InputError that names both files unless their grids match.
void require_same_grid(const Grid& grid, const std::string& file, const Grid& expected,
                       const std::string& expected_file);

}  // namespace deltabold::io
