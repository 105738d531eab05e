#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "deltabold/space/mask.hpp"

namespace deltabold::inference {

/// A mask's voxels as cells of a padded box, in which a neighbour is always a fixed step away.
/// A voxel is named by its position in the mask.
struct Lattice {
  /// `connectivity` is 6 (faces), 18 (and edges) or 26 (and corners).
  Lattice(const space::Mask& mask, int connectivity);

  std::size_t box_size = 0;
  std::vector<int> cells;
  std::vector<int> steps;
};

using Voxels = std::vector<std::uint32_t>;

/// Finds what is connected among a few of a lattice's voxels. Not thread-safe.
class ClusterFinder {
 public:
  explicit ClusterFinder(const Lattice& lattice) : lattice_(lattice), marks_(lattice.box_size, -1) {}

  /// The clusters, each as positions in `voxels`.
  std::vector<Voxels> find_clusters(std::span<const std::uint32_t> voxels);
  /// The clusters of the voxels whose value is above `height`, each from its highest voxel down.
  std::vector<Voxels> find_clusters_above(std::span<const float> values, double height);
  /// The voxels of a cluster that have no higher neighbour in it, in the same order.
  Voxels find_local_maxima(const Voxels& cluster, std::span<const float> values);

 private:
  const Lattice& lattice_;
  std::vector<int> marks_;  // -1 between calls
};

std::vector<space::Mask> find_connected_components(const space::Mask& mask, int connectivity);

}  // namespace deltabold::inference
