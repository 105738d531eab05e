#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "deltabold/inference/lattice.hpp"

namespace deltabold::inference {

/// Threshold-free cluster enhancement (Smith and Nichols 2009): the sum, over heights h of 0.1, 0.2, ...
/// below a voxel's |z|, of h squared times the root of its cluster's extent at h. A cluster has one sign.
/// Not thread-safe.
class Tfce {
 public:
  /// How many of those heights a z exceeds, with its sign. 0 for NaN.
  using Level = std::int16_t;
  static Level compute_level(float z) {
    return std::isnan(z) ? Level{0} : static_cast<Level>(std::clamp(z * per_z, -top_level, top_level));
  }

  /// Only voxels of these signs are scored.
  Tfce(const Lattice& lattice, std::span<const int> signs);

  double compute_max_score(std::span<const Level> levels);
  /// Each voxel's score, with its sign.
  std::vector<float> compute_scores(std::span<const float> z);

 private:
  static constexpr float per_z = 10;
  static constexpr float top_level = 1000;

  /// A bit for each of the lattice's steps.
  using Neighbours = std::uint32_t;
  /// A cell, with the neighbours of its sign that are added before it.
  struct Entry {
    int cell = 0;
    Neighbours earlier = 0;
  };
  /// A cluster from the level at which it appears until it joins a larger one.
  struct Component {
    int size = 0;
    int level = 0;
    /// What its first voxel has gathered above `level`.
    double score = 0;
  };
  /// From then on, `child` gathers what `parent` does.
  struct Merge {
    int child = 0;
    int parent = 0;
    double score_offset = 0;
  };

  void find_earlier_neighbours();
  void sort_cells(std::span<const Level> levels);
  /// Lowers the height through all levels. If `leads` is given, each voxel's score is in the end its
  /// component's plus its lead.
  void grow_components(std::vector<double>* leads);
  int merge_neighbours(const Entry& entry, int level);
  void accumulate_score(int component, int level);
  int find_root(int component);

  const Lattice& lattice_;
  Level lowest_, highest_;
  std::vector<double> weight_;              // the sum of h squared up to each level
  std::vector<Neighbours> adjacent_steps_;  // for each step, itself and the steps that end next to it
  std::vector<Level> box_;                  // by cell, as are the next two
  std::vector<Neighbours> earlier_;
  std::vector<int> labels_;  // 0 is no component
  std::vector<std::uint32_t> ends_;
  std::vector<Entry> order_;  // by level, from the lowest
  std::vector<int> parents_;
  std::vector<Component> components_;
  std::vector<Merge> merges_;
};

}  // namespace deltabold::inference
