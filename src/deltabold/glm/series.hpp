#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace deltabold::glm {

/// Voxels are fitted this many at a time, side by side in the lanes of vector registers.
inline constexpr std::size_t tile_width = 64;

/// Rows (scans, or a model's coefficients) by voxels, all 0 at first. It is stored as tiles: each
/// holds every row of `tile_width` voxels, row after row, so that one tile's fit stays in the cache.
class Series {
 public:
  Series() = default;
  Series(std::size_t rows, std::size_t voxels);

  static std::size_t compute_byte_count(std::size_t rows, std::size_t voxels);

  std::size_t get_row_count() const { return rows_; }
  std::size_t get_voxel_count() const { return voxels_; }
  std::size_t get_tile_count() const { return (voxels_ + tile_width - 1) / tile_width; }

  float* get_tile(std::size_t index) { return values_.get() + index * rows_ * tile_width; }
  const float* get_tile(std::size_t index) const { return values_.get() + index * rows_ * tile_width; }
  float& at(std::size_t row, std::size_t voxel) {
    return get_tile(voxel / tile_width)[row * tile_width + voxel % tile_width];
  }
  float at(std::size_t row, std::size_t voxel) const {
    return get_tile(voxel / tile_width)[row * tile_width + voxel % tile_width];
  }
  /// Everything, in the order of storage.
  std::span<float> get_storage() { return {values_.get(), get_tile_count() * rows_ * tile_width}; }
  std::span<const float> get_storage() const {
    return {values_.get(), get_tile_count() * rows_ * tile_width};
  }

  std::vector<float> get_row(std::size_t index) const;
  /// Threads may set different rows at once.
  void set_row(std::size_t index, std::span<const float> values);

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(float* values) const;
  };

  std::size_t rows_ = 0, voxels_ = 0;
  std::unique_ptr<float, Unmap> values_{nullptr, Unmap{0}};
};

/// Calls `work(first, last)` for ranges that cover `tiles` tiles, on all threads.
void for_each_tile_range(std::size_t tiles, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace deltabold::glm
