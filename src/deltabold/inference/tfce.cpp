#include "deltabold/inference/tfce.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace deltabold::inference {

namespace {

constexpr std::size_t block_size = 1024;  // cells whose neighbours are compared at once

}  // namespace

Tfce::Tfce(const Lattice& lattice, std::span<const int> signs)
    : lattice_(lattice),
      lowest_(compute_level(std::ranges::min(signs) < 0 ? -top_level : 0)),
      highest_(compute_level(std::ranges::max(signs) > 0 ? top_level : 0)),
      weight_(static_cast<std::size_t>(top_level) + 1),
      adjacent_steps_(lattice.steps.size()),
      box_(lattice.box_size + block_size),
      earlier_(box_.size()),
      labels_(lattice.box_size),
      order_(lattice.cells.size()) {
  for (std::size_t i = 1; i < weight_.size(); ++i) {
    weight_[i] = weight_[i - 1] + std::pow(static_cast<double>(i) / per_z, 2);
  }
  const std::vector<int>& steps = lattice.steps;
  for (std::size_t a = 0; a < steps.size(); ++a) {
    for (std::size_t b = 0; b < steps.size(); ++b) {
      if (a == b || std::ranges::count(steps, steps[b] - steps[a]) > 0) adjacent_steps_[a] |= 1U << b;
    }
  }
}

double Tfce::compute_max_score(std::span<const Level> levels) {
  sort_cells(levels);
  grow_components(nullptr);
  return std::ranges::max(components_, {}, &Component::score).score;
}

std::vector<float> Tfce::compute_scores(std::span<const float> z) {
  std::vector<Level> levels(z.size());
  std::ranges::transform(z, levels.begin(), compute_level);
  std::vector<double> leads(labels_.size());
  sort_cells(levels);
  grow_components(&leads);
  std::vector<float> result(z.size());
  std::ranges::transform(lattice_.cells, result.begin(), [&](int cell) {
    if (box_[cell] == 0) return 0.0F;
    return static_cast<float>(std::copysign(components_[labels_[cell]].score + leads[cell], box_[cell]));
  });
  return result;
}

/// In the order of memory and on 16 bits, which the compiler turns into vector instructions.
void Tfce::find_earlier_neighbours() {
  if (lattice_.cells.empty()) return;
  for (std::size_t first = lattice_.cells.front(); first <= static_cast<std::size_t>(lattice_.cells.back());
       first += block_size) {
    std::array<Level, block_size> flip;  // reverses the order of negative levels
    std::array<Level, block_size> block_levels;
    for (std::size_t i = 0; i < block_size; ++i) {
      flip[i] = static_cast<Level>(box_[first + i] >> 15);
      block_levels[i] = static_cast<Level>(box_[first + i] ^ flip[i]);
    }
    std::array<std::array<std::uint16_t, block_size>, 2> halves{};
    for (std::size_t k = 0; k < lattice_.steps.size(); ++k) {
      const Level* other = &box_[first] + lattice_.steps[k];
      const Level wins_ties = lattice_.steps[k] < 0 ? 1 : 0;
      const auto bit = static_cast<std::uint16_t>(1U << k % 16);
      std::uint16_t* half = halves[k / 16].data();
      for (std::size_t i = 0; i < block_size; ++i) {
        const auto lag = static_cast<Level>(block_levels[i] - (other[i] ^ flip[i]) - wins_ties);
        half[i] |= bit & lag >> 15;
      }
    }
    for (std::size_t i = 0; i < block_size; ++i) earlier_[first + i] = halves[0][i] | halves[1][i] << 16;
  }
}

void Tfce::sort_cells(std::span<const Level> levels) {
  ends_.assign(weight_.size() + 1, 0);
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const Level clamped_level = std::min(std::max(levels[i], lowest_), highest_);
    box_[lattice_.cells[i]] = clamped_level;
    ++ends_[std::abs(clamped_level) + 1];
  }
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  find_earlier_neighbours();
  for (const int cell : lattice_.cells) order_[ends_[std::abs(box_[cell])]++] = {cell, earlier_[cell]};
}

void Tfce::grow_components(std::vector<double>* leads) {
  parents_.assign(1, 0);
  components_.assign(1, {});
  merges_.clear();
  for (int level = static_cast<int>(top_level); level > 0; --level) {
    for (std::size_t i = ends_[level - 1]; i < ends_[level]; ++i) {
      const int component = merge_neighbours(order_[i], level);
      if (leads != nullptr) (*leads)[order_[i].cell] = -components_[component].score;
    }
  }
  for (int component = 1; component < std::ssize(parents_); ++component) accumulate_score(component, 0);
  for (auto merge = merges_.rbegin(); merge != merges_.rend(); ++merge) {
    components_[merge->child].score = components_[merge->parent].score + merge->score_offset;
  }
}

int Tfce::merge_neighbours(const Entry& entry, int level) {
  // Earlier neighbours that touch each other are joined already, so a subset suffices.
  Neighbours left = entry.earlier;
  const auto take_next_label = [&] {
    const int k = std::countr_zero(left);
    left &= ~adjacent_steps_[k];
    return find_root(labels_[entry.cell + lattice_.steps[k]]);
  };
  int target = left == 0 ? static_cast<int>(parents_.size()) : take_next_label();
  if (entry.earlier == 0) {
    parents_.push_back(target);
    components_.push_back({0, level, 0});
  }
  accumulate_score(target, level);
  while (left != 0) {
    int other = take_next_label();
    if (other == target) continue;
    accumulate_score(other, level);
    if (components_[other].size > components_[target].size) std::swap(target, other);
    merges_.push_back({other, target, components_[other].score - components_[target].score});
    components_[target].size += components_[other].size;
    parents_[other] = target;
  }
  ++components_[target].size;
  return labels_[entry.cell] = target;
}

void Tfce::accumulate_score(int component, int level) {
  Component& state = components_[component];
  if (state.level == level) return;
  state.score += std::sqrt(state.size) * (weight_[state.level] - weight_[level]);
  state.level = level;
}

int Tfce::find_root(int component) {
  component = parents_[component];  // usually the root, and one step more costs less than a wrong guess
  while (parents_[component] != component) component = parents_[component] = parents_[parents_[component]];
  return component;
}

}  // namespace deltabold::inference
