#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "deltabold/inference/choices.hpp"
#include "deltabold/inference/dimensions.hpp"
#include "deltabold/space/mask.hpp"

namespace deltabold::inference {

/// The signs whose excursions count. An F test has only one.
inline std::vector<int> list_signs(Sides sides, const Dimensions& size) {
  if (size.get_df1() > 1 || sides == Sides::positive) return {1};
  return sides == Sides::both ? std::vector{1, -1} : std::vector{-1};
}

/// The sign in which a conjunction's components must all pass the height.
constexpr int get_conjunction_sign(Sides sides) { return sides == Sides::negative ? -1 : 1; }

struct SmallVolume {
  space::Mask mask;
  /// Set for a sphere, whose resels are known exactly.
  std::optional<double> radius;
};

struct Options {
  /// The one-sided p above which clusters form.
  double height = 0.001;
  Correction correction = Correction::cluster_permutation;
  double alpha = 0.05;
  Sides sides = Sides::both;
  /// Smaller clusters are hidden.
  std::size_t extent = 0;
  std::optional<SmallVolume> small_volume;
  std::size_t permutations = 5000;
  bool tfce = false;
  int connectivity = 18;
  std::uint64_t seed = 1;
};

}  // namespace deltabold::inference
