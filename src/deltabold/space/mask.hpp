#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "deltabold/core/missing.hpp"
#include "deltabold/io/grid.hpp"

namespace deltabold::space {

/// A set of voxels on a grid. Values "in a mask" are one per voxel, in the order of `voxels`.
struct Mask {
  io::Grid grid;
  /// Indices into the grid, ascending.
  std::vector<std::uint32_t> voxels;

  std::size_t size() const { return voxels.size(); }
  bool empty() const { return voxels.empty(); }

  /// The mask's values out of a whole volume.
  std::vector<float> gather_values(std::span<const float> volume) const;
  /// A whole volume with `values` in the mask.
  std::vector<float> scatter_values(std::span<const float> values, float outside = not_available) const;
  /// A whole volume of 1 inside and 0 outside.
  std::vector<float> make_indicator() const;
  /// The voxels for which `keep`, a value in the mask, is not 0.
  Mask select_subset(std::span<const std::uint8_t> keep) const;
  /// Where each voxel of `part`, which must lie within this mask, stands in `voxels`.
  std::vector<std::uint32_t> find_positions(const Mask& part) const;
};

/// The voxels whose index into the grid passes `keep`.
template <class Predicate>
Mask make_mask(const io::Grid& grid, Predicate keep) {
  Mask mask{grid, {}};
  for (std::uint32_t index = 0; index < grid.size(); ++index) {
    if (keep(index)) mask.voxels.push_back(index);
  }
  return mask;
}

Mask make_full_mask(const io::Grid& grid);
/// The voxels above 0, as a mask image marks them.
Mask make_positive_mask(const io::Grid& grid, std::span<const float> volume);

/// Both masks must be on one grid.
Mask intersect_masks(const Mask& a, const Mask& b);
Mask unite_masks(const Mask& a, const Mask& b);

}  // namespace deltabold::space
