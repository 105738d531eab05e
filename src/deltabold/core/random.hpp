#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string_view>
#include <utility>

namespace deltabold {

/// A stream of random numbers that depends only on the seed and the stream's name, so that
/// results do not depend on the order of work, the number of threads or the standard library.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view name, std::uint64_t index = 0);

  std::uint64_t draw_bits() { return engine_(); }
  /// In [0, 1).
  double draw_uniform() { return static_cast<double>(draw_bits() >> 11) * 0x1p-53; }
  double draw_uniform(double low, double high) { return low + (high - low) * draw_uniform(); }
  /// One of 0, ..., count - 1.
  std::size_t draw_index(std::size_t count) {
    return static_cast<std::size_t>(draw_uniform() * static_cast<double>(count));
  }
  bool chance(double probability) { return draw_uniform() < probability; }
  double draw_normal(double mean = 0, double sd = 1);
  double draw_gamma(double shape, double scale = 1);
  void fill_normal(std::span<float> values);

  template <class Sequence>
  void shuffle_values(Sequence& values) {
    for (std::size_t left = values.size(); left > 1; --left)
      std::swap(values[left - 1], values[draw_index(left)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace deltabold
