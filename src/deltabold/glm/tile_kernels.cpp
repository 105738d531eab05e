#include "deltabold/glm/tile_kernels.hpp"

#include <algorithm>

// Arrays of vectors need a size that is known when compiling, which rules out SVE and RVV.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deltabold/glm/tile_kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace deltabold::glm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Tag>;
constexpr Tag d;
constexpr std::size_t lanes = hn::MaxLanes(d);
constexpr std::size_t width = tile_width;

/// A loop that is written out before the compiler decides which arrays can live in registers.
template <std::size_t count, class Body>
HWY_INLINE void unroll_loop(const Body& body) {
  if constexpr (count > 0) {
    unroll_loop<count - 1>(body);
    body(count - 1);
  }
}

/// `height` rows by two vectors of the result stay in registers while the columns go by.
template <std::size_t height>
void multiply_rows(const Factor& matrix, std::size_t row, const float* tile, const float* base,
                   float* result) {
  const std::size_t columns = matrix.columns, stride = matrix.stride;
  for (std::size_t lane = 0; lane < width; lane += 2 * lanes) {
    Vector left[height], right[height];
    unroll_loop<height>([&](std::size_t i) { left[i] = right[i] = hn::Zero(d); });
    const float* weights = matrix.values + row;
    for (std::size_t k = 0; k < columns; ++k, weights += stride) {
      const Vector a = hn::LoadU(d, tile + k * width + lane),
                   b = hn::LoadU(d, tile + k * width + lane + lanes);
      unroll_loop<height>([&](std::size_t i) {
        const Vector weight = hn::Set(d, weights[i]);
        left[i] = hn::MulAdd(weight, a, left[i]);
        right[i] = hn::MulAdd(weight, b, right[i]);
      });
    }
    unroll_loop<height>([&](std::size_t i) {
      const std::size_t at = (row + i) * width + lane;
      hn::StoreU(base == nullptr ? left[i] : hn::Add(left[i], hn::LoadU(d, base + at)), d, result + at);
      hn::StoreU(base == nullptr ? right[i] : hn::Add(right[i], hn::LoadU(d, base + at + lanes)), d,
                 result + at + lanes);
    });
  }
}

void run_multiply_kernel(const Factor& matrix, const float* tile, const float* base, float* result) {
  constexpr std::size_t depth = 96;  // rows of the tile that fit in the first-level cache
  constexpr std::array by_height{multiply_rows<1>, multiply_rows<2>, multiply_rows<3>,
                                 multiply_rows<4>, multiply_rows<5>, multiply_rows<6>};
  for (std::size_t k = 0; k == 0 || k < matrix.columns; k += depth, base = result) {
    const Factor part{matrix.values + k * matrix.stride, matrix.rows, std::min(depth, matrix.columns - k),
                      matrix.stride};
    for (std::size_t row = 0, height = 0; row < matrix.rows; row += height) {
      // A last block of one or two rows would wait on its own additions, so the last two share.
      const std::size_t left = matrix.rows - row;
      height = left <= 6 ? left : std::min<std::size_t>(6, (left + 1) / 2);
      by_height[height - 1](part, row, tile + k * width, base, result);
    }
  }
}

void run_lane_multiply_kernel(const float* const* matrices, std::size_t size, const float* tile,
                              float* result) {
  constexpr std::size_t group = get_padded_size(1), vectors = group / lanes;
  const std::size_t stride = get_padded_size(size);
  for (std::size_t lane = 0; lane < width; ++lane) {
    for (std::size_t first = 0; first < size; first += group) {
      Vector sums[vectors];
      for (Vector& sum : sums) sum = hn::Zero(d);
      for (std::size_t k = 0; k < size; ++k) {
        const Vector value = hn::Set(d, tile[k * width + lane]);
        for (std::size_t i = 0; i < vectors; ++i) {
          sums[i] = hn::MulAdd(value, hn::LoadU(d, matrices[lane] + k * stride + first + i * lanes), sums[i]);
        }
      }
      float column[group];
      for (std::size_t i = 0; i < vectors; ++i) hn::StoreU(sums[i], d, column + i * lanes);
      for (std::size_t i = 0; i < std::min(group, size - first); ++i)
        result[(first + i) * width + lane] = column[i];
    }
  }
}

void run_rescale_kernel(float* tile, std::span<const std::uint8_t> kept, const float* offset,
                        const float* gain) {
  for (const std::uint8_t keep : kept) {
    for (std::size_t lane = 0; lane < width; lane += lanes) {
      const Vector scale = keep != 0 ? hn::LoadU(d, gain + lane) : hn::Zero(d);
      const Vector value = hn::Mul(hn::Sub(hn::LoadU(d, tile + lane), hn::LoadU(d, offset + lane)), scale);
      hn::StoreU(hn::IfThenZeroElse(hn::Eq(scale, hn::Zero(d)), value), d, tile + lane);
    }
    tile += width;
  }
}

void run_dot_kernel(const float* a, const float* b, std::size_t rows, float* totals) {
  constexpr std::size_t block = 32;  // short partial sums keep the rounding error small
  for (std::size_t first = 0; first < rows; first += block) {
    Vector sums[width / lanes];
    for (Vector& sum : sums) sum = hn::Zero(d);
    for (std::size_t at = first * width; at < std::min(rows, first + block) * width; at += width) {
      for (std::size_t i = 0; i < width / lanes; ++i) {
        sums[i] = hn::MulAdd(hn::LoadU(d, a + at + i * lanes), hn::LoadU(d, b + at + i * lanes), sums[i]);
      }
    }
    for (std::size_t i = 0; i < width / lanes; ++i) {
      hn::StoreU(hn::Add(sums[i], hn::LoadU(d, totals + i * lanes)), d, totals + i * lanes);
    }
  }
}

void run_lagged_products_kernel(const float* tile, std::size_t rows, std::size_t count, float* result,
                                const float* upcoming) {
  for (std::size_t lane = 0; lane < width; lane += lanes) {
    for (std::size_t lag = 0; lag < count; lag += lag_batch_size) {
      Vector sums[lag_batch_size];
      unroll_loop<lag_batch_size>([&](std::size_t i) { sums[i] = hn::Zero(d); });
      // Two rows at a time share all but one of their loads.
      for (std::size_t row = 0; row < rows; row += 2) {
        const float* const now = tile + row * width + lane;
        hwy::Prefetch(upcoming + lane * rows + row * lanes);
        const Vector first = hn::LoadU(d, now), second = hn::LoadU(d, now + width);
        Vector later = hn::LoadU(d, now + lag * width);
        unroll_loop<lag_batch_size>([&](std::size_t i) {
          sums[i] = hn::MulAdd(first, later, sums[i]);
          later = hn::LoadU(d, now + (lag + i + 1) * width);
          sums[i] = hn::MulAdd(second, later, sums[i]);
        });
      }
      unroll_loop<lag_batch_size>(
          [&](std::size_t i) { hn::StoreU(sums[i], d, result + (lag + i) * width + lane); });
    }
  }
}

void run_min_row_kernel(const float* tile, std::size_t rows, float* where) {
  Lanes minimum;
  std::copy_n(tile, width, minimum.begin());
  for (std::size_t row = 1; row < rows; ++row) {
    const Vector index = hn::Set(d, static_cast<float>(row));
    for (std::size_t lane = 0; lane < width; lane += lanes) {
      const Vector value = hn::LoadU(d, tile + row * width + lane),
                   accumulated = hn::LoadU(d, &minimum[lane]);
      hn::StoreU(hn::IfThenElse(hn::Lt(value, accumulated), index, hn::LoadU(d, where + lane)), d,
                 where + lane);
      hn::StoreU(hn::Min(value, accumulated), d, &minimum[lane]);
    }
  }
}

/// The innovations form of the filter, which needs only
/// the autocorrelations. `known` is the fraction of a scan's variance that earlier scans predict.
void run_arma_kernel(const float* tile, std::span<const std::uint8_t> kept, const float* first,
                     const float* decay, float* gains, float* result) {
  constexpr std::size_t vectors = width / lanes;
  const Vector one = hn::Set(d, 1);
  Vector state[vectors], known[vectors];
  for (std::size_t i = 0; i < vectors; ++i) state[i] = known[i] = hn::Zero(d);
  for (std::size_t row = 0; row < kept.size(); ++row) {
    const Vector seen = hn::Set(d, kept[row] != 0 ? 1.0F : 0.0F);
    for (std::size_t i = 0; i < vectors; ++i) {
      const std::size_t at = row * width + i * lanes;
      const Vector a = hn::LoadU(d, decay + i * lanes);
      const Vector precision = hn::Div(seen, hn::Sub(one, known[i]));
      const Vector link = hn::NegMulAdd(a, known[i], hn::LoadU(d, first + i * lanes));
      const Vector gain = hn::Mul(link, precision), innovation = hn::Sub(hn::LoadU(d, tile + at), state[i]);
      state[i] = hn::MulAdd(gain, innovation, hn::Mul(a, state[i]));
      known[i] = hn::MulAdd(gain, link, hn::Mul(hn::Mul(a, a), known[i]));
      hn::StoreU(gain, d, gains + at);
      hn::StoreU(hn::Mul(innovation, precision), d, result + at);
    }
  }
  for (Vector& later : state) later = hn::Zero(d);
  for (std::size_t row = kept.size(); row-- > 0;) {
    for (std::size_t i = 0; i < vectors; ++i) {
      const std::size_t at = row * width + i * lanes;
      const Vector value = hn::NegMulAdd(hn::LoadU(d, gains + at), state[i], hn::LoadU(d, result + at));
      state[i] = hn::MulAdd(hn::LoadU(d, decay + i * lanes), state[i], value);
      hn::StoreU(value, d, result + at);
    }
  }
}

}  // namespace deltabold::glm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace deltabold::glm {

HWY_EXPORT(run_multiply_kernel);
HWY_EXPORT(run_lane_multiply_kernel);
HWY_EXPORT(run_rescale_kernel);
HWY_EXPORT(run_dot_kernel);
HWY_EXPORT(run_lagged_products_kernel);
HWY_EXPORT(run_min_row_kernel);
HWY_EXPORT(run_arma_kernel);

void multiply_tile(const Factor& matrix, const float* tile, const float* base, float* result) {
  HWY_DYNAMIC_DISPATCH(run_multiply_kernel)(matrix, tile, base, result);
}

void multiply_lanes(const std::array<const float*, tile_width>& matrices, std::size_t size, const float* tile,
                    float* result) {
  HWY_DYNAMIC_DISPATCH(run_lane_multiply_kernel)(matrices.data(), size, tile, result);
}

void rescale_tile(float* tile, std::span<const std::uint8_t> kept, const Lanes& offset, const Lanes& gain) {
  HWY_DYNAMIC_DISPATCH(run_rescale_kernel)(tile, kept, offset.data(), gain.data());
}

Lanes compute_dot_products(const float* a, const float* b, std::size_t rows) {
  Lanes totals{};
  HWY_DYNAMIC_DISPATCH(run_dot_kernel)(a, b, rows, totals.data());
  return totals;
}

void compute_lagged_products(const float* tile, std::size_t rows, std::size_t count, float* sums,
                             const float* upcoming) {
  HWY_DYNAMIC_DISPATCH(run_lagged_products_kernel)(tile, rows, count, sums, upcoming);
}

Lanes find_min_rows(const float* tile, std::size_t rows) {
  Lanes where{};
  HWY_DYNAMIC_DISPATCH(run_min_row_kernel)(tile, rows, where.data());
  return where;
}

void solve_arma(const float* tile, std::span<const std::uint8_t> kept, const Lanes& first, const Lanes& decay,
                float* gains, float* result) {
  HWY_DYNAMIC_DISPATCH(run_arma_kernel)(tile, kept, first.data(), decay.data(), gains, result);
}

}  // namespace deltabold::glm
#endif
