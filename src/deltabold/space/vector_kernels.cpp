#include "deltabold/space/vector_kernels.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deltabold/space/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace deltabold::space::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Sums four vectors at a time from `i` on, so that no addition waits for the one before.
template <class Tag>
void sum_in_blocks(Tag d, const float* const* terms, const float* weights, std::size_t radius, float* sums,
                   std::size_t i, std::size_t end) {
  const std::size_t lanes = hn::Lanes(d);
  for (; i + 4 * lanes <= end; i += 4 * lanes) {
    const auto load_centre = [&](std::size_t part) {
      return hn::Mul(hn::Set(d, weights[radius]), hn::LoadU(d, terms[radius] + i + part * lanes));
    };
    auto a = load_centre(0), b = load_centre(1), c = load_centre(2), e = load_centre(3);
    for (std::size_t k = 0; k < radius; ++k) {
      const auto weight = hn::Set(d, weights[k]);
      const float *left = terms[k] + i, *right = terms[2 * radius - k] + i;
      const auto load_pair = [&](std::size_t part) {
        return hn::Add(hn::LoadU(d, left + part * lanes), hn::LoadU(d, right + part * lanes));
      };
      a = hn::MulAdd(weight, load_pair(0), a);
      b = hn::MulAdd(weight, load_pair(1), b);
      c = hn::MulAdd(weight, load_pair(2), c);
      e = hn::MulAdd(weight, load_pair(3), e);
    }
    hn::StoreU(a, d, sums + i);
    hn::StoreU(b, d, sums + i + lanes);
    hn::StoreU(c, d, sums + i + 2 * lanes);
    hn::StoreU(e, d, sums + i + 3 * lanes);
  }
}

void run_symmetric_sum_kernel(const float* const* terms, const float* weights, std::size_t radius,
                              float* sums, std::size_t first, std::size_t last) {
  const hn::ScalableTag<float> wide;
  const hn::CappedTag<float, 1> single;
  const std::size_t step = 4 * hn::Lanes(wide);
  // The last group overlaps the one before, so every sum takes the same steps and rounds alike.
  if (last - first >= step) {
    sum_in_blocks(wide, terms, weights, radius, sums, first, last);
    if ((last - first) % step != 0) sum_in_blocks(wide, terms, weights, radius, sums, last - step, last);
    return;
  }
  for (std::size_t i = first; i < last; ++i) {
    auto sum = hn::Set(single, weights[radius] * terms[radius][i]);
    for (std::size_t k = 0; k < radius; ++k) {
      sum = hn::MulAdd(hn::Set(single, weights[k]), hn::Set(single, terms[k][i] + terms[2 * radius - k][i]),
                       sum);
    }
    sums[i] = hn::GetLane(sum);
  }
}

bool run_all_finite_kernel(const float* values, std::size_t count) {
  const hn::ScalableTag<float> d;
  auto outlier = hn::Zero(d);  // x - x has no bit set, unless x is infinite or NaN
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, values + i);
    outlier = hn::Or(outlier, hn::Sub(x, x));
  }
  return hn::AllTrue(d, hn::Eq(outlier, hn::Zero(d))) &&
         std::all_of(values + i, values + count, [](float x) { return std::isfinite(x); });
}

double run_mean_above_kernel(const float* values, std::size_t count, float threshold) {
  const hn::ScalableTag<float> d;
  const std::size_t block = 16 * hn::Lanes(d);  // short enough to sum in single precision
  double sum = 0;
  std::size_t above = 0, i = 0;
  while (i + block <= count) {
    auto partial = hn::Zero(d);
    for (const std::size_t end = i + block; i < end; i += hn::Lanes(d)) {
      const auto x = hn::LoadU(d, values + i);
      const auto passes = hn::Gt(x, hn::Set(d, threshold));
      partial = hn::Add(partial, hn::IfThenElseZero(passes, x));
      above += hn::CountTrue(d, passes);
    }
    sum += hn::GetLane(hn::SumOfLanes(d, partial));
  }
  for (; i < count; ++i) {
    if (!(values[i] > threshold)) continue;
    sum += values[i];
    ++above;
  }
  return sum / static_cast<double>(above);
}

}  // namespace deltabold::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace deltabold::space {

HWY_EXPORT(run_symmetric_sum_kernel);
HWY_EXPORT(run_all_finite_kernel);
HWY_EXPORT(run_mean_above_kernel);

void compute_symmetric_sum(const float* const* terms, std::span<const float> weights, float* sums,
                           std::size_t first, std::size_t last) {
  HWY_DYNAMIC_DISPATCH(run_symmetric_sum_kernel)
  (terms, weights.data(), weights.size() / 2, sums, first, last);
}

bool are_all_finite(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(run_all_finite_kernel)(values.data(), values.size());
}

double compute_mean_above(std::span<const float> values, float threshold) {
  return HWY_DYNAMIC_DISPATCH(run_mean_above_kernel)(values.data(), values.size(), threshold);
}

}  // namespace deltabold::space
#endif
