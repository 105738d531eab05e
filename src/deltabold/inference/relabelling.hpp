#pragma once

#include <cstdint>
#include <vector>

#include "deltabold/inference/model.hpp"

namespace deltabold::inference {

/// The sign flips or shuffles that represent a model's null hypothesis: all of them if there are no more
/// than `max_count`, otherwise `max_count` drawn at random. The first is always the labelling as it is.
class Relabellings {
 public:
  /// Subject i takes the design row of subject `source[i]`, times `sign[i]`.
  struct Relabelling {
    std::vector<int> source;
    std::vector<float> sign;
  };

  /// If the statistic is `symmetric`, flipping every sign changes nothing, so half of the flips suffice.
  Relabellings(const Model& model, std::size_t max_count, bool symmetric, std::uint64_t seed,
               bool can_shuffle = true);

  std::size_t size() const { return size_; }
  bool is_exact() const { return exact_; }
  Relabelling operator[](std::size_t index) const;

 private:
  void list_shuffles(const Model& model, std::size_t max_count);

  std::size_t subjects_;
  bool shuffles_;
  std::uint64_t seed_;
  std::size_t size_;
  bool exact_ = false;
  std::vector<std::vector<int>> listed_;
};

}  // namespace deltabold::inference
