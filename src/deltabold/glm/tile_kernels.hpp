#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "deltabold/glm/series.hpp"
#include "deltabold/space/vector_kernels.hpp"

// The inner loops of a fit, on the widest vector instructions that the processor has. A tile is a
// pointer to rows of `tile_width` values. A lane is one voxel, and no lane's result depends on another.
namespace deltabold::glm {

using Lanes = std::array<float, tile_width>;

/// Room for a tile of that many rows, all 0.
inline space::AlignedFloats make_tile(std::size_t rows) { return space::AlignedFloats(rows * tile_width); }

/// A matrix stored by columns, which are `stride` values apart.
struct Factor {
  const float* values = nullptr;
  std::size_t rows = 0, columns = 0, stride = 0;
};

template <class Matrix>
Factor make_factor(const Matrix& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.rows()), static_cast<std::size_t>(matrix.cols()),
          static_cast<std::size_t>(matrix.outerStride())};
}

/// result = base + matrix * tile. `base` may be `result` itself, or null for 0.
void multiply_tile(const Factor& matrix, const float* tile, const float* base, float* result);

/// Each lane times its own symmetric matrix of `size` rows, which are padded to `padded(size)` values.
void multiply_lanes(const std::array<const float*, tile_width>& matrices, std::size_t size, const float* tile,
                    float* result);
constexpr std::size_t get_padded_size(std::size_t size) { return (size + 31) / 32 * 32; }

/// Makes each value (value - offset) * gain; or 0, even if it was NaN, in rows that are not kept and
/// in lanes whose gain is 0.
void rescale_tile(float* tile, std::span<const std::uint8_t> kept, const Lanes& offset, const Lanes& gain);

/// The sum over rows of a * b.
Lanes compute_dot_products(const float* a, const float* b, std::size_t rows);

/// Row `lag` of `sums` is the sum over t of tile[t] * tile[t + lag], for each lag below `count`, a
/// multiple of `lag_batch_size`. The tile must be followed by `count` rows of 0. Meanwhile the
/// tile `upcoming` is fetched into the cache.
void compute_lagged_products(const float* tile, std::size_t rows, std::size_t count, float* sums,
                             const float* upcoming);
inline constexpr std::size_t lag_batch_size = 9;

/// The row at which each lane is lowest.
Lanes find_min_rows(const float* tile, std::size_t rows);

/// result = inverse(V) * tile over the kept rows, and 0 in the others, where a lane's V has 1 on the
/// diagonal and first * decay^(lag - 1) off it. A Kalman filter runs forward and a smoother back, so
/// this is exact at the ends and across gaps, and linear in the rows. `gains` is a tile to work in.
void solve_arma(const float* tile, std::span<const std::uint8_t> kept, const Lanes& first, const Lanes& decay,
                float* gains, float* result);

}  // namespace deltabold::glm
