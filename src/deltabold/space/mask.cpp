#include "deltabold/space/mask.hpp"

#include <algorithm>
#include <iterator>

namespace deltabold::space {

std::vector<float> Mask::gather_values(std::span<const float> volume) const {
  std::vector<float> values(size());
  for (std::size_t i = 0; i < size(); ++i) values[i] = volume[voxels[i]];
  return values;
}

std::vector<float> Mask::scatter_values(std::span<const float> values, float outside) const {
  std::vector<float> volume(grid.size(), outside);
  for (std::size_t i = 0; i < size(); ++i) volume[voxels[i]] = values[i];
  return volume;
}

std::vector<float> Mask::make_indicator() const { return scatter_values(std::vector<float>(size(), 1), 0); }

Mask Mask::select_subset(std::span<const std::uint8_t> keep) const {
  Mask part{grid, {}};
  for (std::size_t i = 0; i < size(); ++i) {
    if (keep[i] != 0) part.voxels.push_back(voxels[i]);
  }
  return part;
}

std::vector<std::uint32_t> Mask::find_positions(const Mask& part) const {
  std::vector<std::uint32_t> positions;
  positions.reserve(part.size());
  auto at = voxels.begin();
  for (const std::uint32_t voxel : part.voxels) {
    // Most voxels follow the one before.
    if (at != voxels.end() && *at < voxel) at = std::lower_bound(at, voxels.end(), voxel);
    if (at == voxels.end() || *at != voxel) break;
    positions.push_back(static_cast<std::uint32_t>(at++ - voxels.begin()));
  }
  return positions;
}

Mask make_full_mask(const io::Grid& grid) {
  return make_mask(grid, [](std::size_t) { return true; });
}

Mask make_positive_mask(const io::Grid& grid, std::span<const float> volume) {
  return make_mask(grid, [&](std::size_t index) { return volume[index] > 0; });
}

Mask intersect_masks(const Mask& a, const Mask& b) {
  Mask both{a.grid, {}};
  std::ranges::set_intersection(a.voxels, b.voxels, std::back_inserter(both.voxels));
  return both;
}

Mask unite_masks(const Mask& a, const Mask& b) {
  Mask either{a.grid, {}};
  std::ranges::set_union(a.voxels, b.voxels, std::back_inserter(either.voxels));
  return either;
}

}  // namespace deltabold::space
