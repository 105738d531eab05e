#include "deltabold/glm/series.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "deltabold/core/parallel.hpp"

namespace deltabold::glm {

std::size_t Series::compute_byte_count(std::size_t rows, std::size_t voxels) {
  return (voxels + tile_width - 1) / tile_width * tile_width * rows * sizeof(float);
}

Series::Series(std::size_t rows, std::size_t voxels) : rows_(rows), voxels_(voxels) {
  const std::size_t size = compute_byte_count(rows, voxels);
  if (size == 0) return;
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(memory, size, MADV_HUGEPAGE);  // a scan touches every tile, so small pages would swamp the TLB
#endif
  values_ = {static_cast<float*>(memory), Unmap{size}};
}

void Series::Unmap::operator()(float* values) const { munmap(values, bytes); }

std::vector<float> Series::get_row(std::size_t index) const {
  std::vector<float> values(get_tile_count() * tile_width);
  for (std::size_t i = 0; i < get_tile_count(); ++i) {
    std::memcpy(&values[i * tile_width], get_tile(i) + index * tile_width, tile_width * sizeof(float));
  }
  values.resize(voxels_);
  return values;
}

void Series::set_row(std::size_t index, std::span<const float> values) {
  const std::size_t whole = voxels_ / tile_width;
  for (std::size_t i = 0; i < whole; ++i) {
    std::memcpy(get_tile(i) + index * tile_width, &values[i * tile_width], tile_width * sizeof(float));
  }
  for (std::size_t voxel = whole * tile_width; voxel < voxels_; ++voxel) at(index, voxel) = values[voxel];
}

void for_each_tile_range(std::size_t tiles, const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t step = 32;  // enough to pay for setting up a workspace
  run_parallel_loop((tiles + step - 1) / step,
                    [&](std::size_t i) { work(i * step, std::min(tiles, (i + 1) * step)); });
}

}  // namespace deltabold::glm
