#include "deltabold/inference/lattice.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

namespace deltabold::inference {

Lattice::Lattice(const space::Mask& mask, int connectivity) {
  io::Voxel low = mask.grid.shape;
  io::Voxel high{};
  for (const std::uint32_t voxel : mask.voxels) {
    const io::Voxel at = mask.grid.get_voxel(voxel);
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], at[axis]);
      high[axis] = std::max(high[axis], at[axis]);
    }
  }
  io::Grid box;
  // At least four cells wide, so that the difference of two steps is a step only if their ends touch.
  for (int axis = 0; axis < 3; ++axis) box.shape[axis] = std::max(high[axis] - low[axis], 1) + 3;
  box_size = box.size();
  for (const std::uint32_t voxel : mask.voxels) {
    const io::Voxel at = mask.grid.get_voxel(voxel);
    cells.push_back(
        static_cast<int>(box.get_index({at[0] - low[0] + 1, at[1] - low[1] + 1, at[2] - low[2] + 1})));
  }
  const int reach = connectivity == 6 ? 1 : connectivity == 18 ? 2 : 3;
  for (int distance = 1; distance <= reach; ++distance) {
    for (int around = 0; around < 27; ++around) {
      const int x = around % 3 - 1, y = around / 3 % 3 - 1, z = around / 9 - 1;
      if (std::abs(x) + std::abs(y) + std::abs(z) == distance)
        steps.push_back(x + box.shape[0] * (y + box.shape[1] * z));
    }
  }
}

std::vector<Voxels> ClusterFinder::find_clusters(std::span<const std::uint32_t> voxels) {
  for (std::size_t i = 0; i < voxels.size(); ++i) marks_[lattice_.cells[voxels[i]]] = static_cast<int>(i);
  std::vector<Voxels> components;
  const auto visit_cell = [&](int cell) {
    if (marks_[cell] >= 0) components.back().push_back(std::exchange(marks_[cell], -1));
  };
  for (const std::uint32_t seed : voxels) {
    if (marks_[lattice_.cells[seed]] < 0) continue;
    components.emplace_back();
    visit_cell(lattice_.cells[seed]);
    for (std::size_t next = 0; next < components.back().size(); ++next) {
      const int cell = lattice_.cells[voxels[components.back()[next]]];
      for (const int step : lattice_.steps) visit_cell(cell + step);
    }
  }
  return components;
}

std::vector<Voxels> ClusterFinder::find_clusters_above(std::span<const float> values, double height) {
  Voxels above;
  for (std::uint32_t voxel = 0; voxel < values.size(); ++voxel) {
    if (values[voxel] > height) above.push_back(voxel);
  }
  std::ranges::stable_sort(above, std::greater{}, [&](std::uint32_t voxel) { return values[voxel]; });
  std::vector<Voxels> components = find_clusters(above);
  for (Voxels& cluster : components) {
    std::ranges::sort(cluster);
    for (std::uint32_t& member : cluster) member = above[member];
  }
  return components;
}

Voxels ClusterFinder::find_local_maxima(const Voxels& cluster, std::span<const float> values) {
  for (const std::uint32_t voxel : cluster) marks_[lattice_.cells[voxel]] = static_cast<int>(voxel);
  Voxels maxima = cluster;
  std::erase_if(maxima, [&](std::uint32_t voxel) {
    return std::ranges::any_of(lattice_.steps, [&](int step) {
      const int neighbour = marks_[lattice_.cells[voxel] + step];
      return neighbour >= 0 && values[neighbour] > values[voxel];
    });
  });
  for (const std::uint32_t voxel : cluster) marks_[lattice_.cells[voxel]] = -1;
  return maxima;
}

std::vector<space::Mask> find_connected_components(const space::Mask& mask, int connectivity) {
  const Lattice lattice(mask, connectivity);
  std::vector<space::Mask> components;
  for (Voxels& cluster : ClusterFinder(lattice).find_clusters_above(std::vector<float>(mask.size(), 1), 0)) {
    for (std::uint32_t& member : cluster) member = mask.voxels[member];
    std::ranges::sort(cluster);
    components.push_back({mask.grid, std::move(cluster)});
  }
  return components;
}

}  // namespace deltabold::inference
