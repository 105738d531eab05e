#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <span>
#include <vector>

// The inner loops over a volume, on the widest vector instructions that the processor has.
namespace deltabold::space {

/// Starts on a cache line.
using AlignedFloats = std::vector<float, boost::alignment::aligned_allocator<float, 64>>;

/// sums[i] = the sum over k of weights[k] * terms[k][i], for i from `first` to `last` - 1 and an odd number
/// of symmetric weights.
void compute_symmetric_sum(const float* const* terms, std::span<const float> weights, float* sums,
                           std::size_t first, std::size_t last);

bool are_all_finite(std::span<const float> values);

/// The mean of the values that exceed `threshold`, which NaN never does.
double compute_mean_above(std::span<const float> values, float threshold);

}  // namespace deltabold::space
