#include "deltabold/space/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace deltabold::space {

namespace {

/// A Gaussian convolved with a unit triangle: the second difference of its second integral.
double convolve_gaussian_with_triangle(double x, double sd) {
  const auto compute_second_integral = [sd](double at) {
    const double z = at / sd;
    return at * std::erfc(-z / std::numbers::sqrt2) / 2 +
           sd * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  };
  const double tail = -std::abs(x);  // where the terms are small and do not cancel
  return compute_second_integral(tail - 1) - 2 * compute_second_integral(tail) +
         compute_second_integral(tail + 1);
}

std::vector<float> compute_kernel_weights(double fwhm_voxels, Kernel kernel, int axis_length) {
  const double sd = fwhm_voxels / std::sqrt(8 * std::numbers::ln2);
  const double reach = std::round((kernel == Kernel::spm ? 6 : 4) * sd);
  const int radius = static_cast<int>(std::min(reach, 2.0 * axis_length + 32));  // the rest sees no voxel
  if (radius == 0) return {1};
  std::vector<double> weights;
  for (int x = -radius; x <= radius; ++x) {
    weights.push_back(kernel == Kernel::spm ? convolve_gaussian_with_triangle(x, sd)
                                            : std::exp(-x * x / (2 * sd * sd)));
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  // The ends are left off where they are below the rounding of single precision.
  const auto negligible = std::ranges::count_if(weights, [](double weight) { return weight < 2e-8; }) / 2;
  return {weights.begin() + negligible, weights.end() - negligible};
}

/// For each place on an axis, one over the share of the kernel that falls on the grid.
std::vector<float> compute_edge_gains(std::span<const float> weights, int length) {
  const int radius = static_cast<int>(weights.size() / 2);
  std::vector<float> gains(length);
  for (int at = 0; at < length; ++at) {
    double fraction = 1;
    for (int offset = -radius; offset <= radius; ++offset) {
      if (at + offset < 0 || at + offset >= length) fraction -= weights[offset + radius];
    }
    gains[at] = static_cast<float>(1 / fraction);
  }
  return gains;
}

/// Planes that are summed across z together, while their common neighbours are in the cache.
constexpr int batch = 8;

}  // namespace

Smoother::Smoother(const Mask& mask, const Smoothing& smoothing)
    : grid_(mask.grid), kernel_(smoothing.kernel), low_(mask.grid.shape) {
  for (std::size_t position = 0; position < mask.size();) {
    const io::Voxel at = grid_.get_voxel(mask.voxels[position]);
    const std::size_t max_length = std::min<std::size_t>(grid_.shape[0] - at[0], mask.size() - position);
    std::size_t length = 1;
    while (length < max_length && mask.voxels[position + length] == mask.voxels[position] + length) ++length;
    segments_.push_back({at, length, position});
    position += length;
    for (int axis = 0; axis < 3; ++axis) {
      low_[axis] = std::min(low_[axis], at[axis]);
      high_[axis] = std::max(high_[axis], at[axis] + (axis == 0 ? static_cast<int>(length) : 1));
    }
  }
  if (mask.empty()) low_ = high_ = {1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    weights_[axis] =
        compute_kernel_weights(smoothing.fwhm_mm / grid_.get_voxel_mm()[axis], kernel_, grid_.shape[axis]);
    radius_[axis] = static_cast<int>(weights_[axis].size() / 2);
    edge_gains_[axis] = kernel_ == Kernel::spm && axis < 2
                            ? std::vector<float>(grid_.shape[axis], 1)
                            : compute_edge_gains(weights_[axis], grid_.shape[axis]);
    low_[axis] -= radius_[axis];
    high_[axis] += radius_[axis];
  }
  // Whole cache lines, so that the passes over y and z never load across two.
  width_ = (high_[0] - low_[0] + 15) / 16 * 16;
  plane_size_ = width_ * (high_[1] - low_[1]);
  planes_.resize(plane_size_ * (2 * radius_[2] + batch));
  across_z_.resize(plane_size_ * batch);
  across_y_.resize(plane_size_);
  across_x_.resize(plane_size_);
}

std::size_t Smoother::get_source_begin() const {
  return std::min(grid_.get_index({0, std::max(low_[1], 0), std::max(low_[2], 0)}), get_source_end());
}

std::size_t Smoother::get_source_end() const {
  return grid_.get_index({0, std::min(high_[1], grid_.shape[1]), std::min(high_[2], grid_.shape[2]) - 1});
}

float* Smoother::get_plane(int z) { return &planes_[(z - low_[2]) % (2 * radius_[2] + batch) * plane_size_]; }

bool Smoother::load_plane(const Source& source, int z, ReadMode reading) {
  const std::span values(get_plane(z), plane_size_);
  if (z < 0 || z >= grid_.shape[2]) {
    std::ranges::fill(values, 0.0F);
    return true;
  }
  // What lies beyond the grid in x and y is never written, and stays 0.
  const int x = std::max(low_[0], 0), length = std::min(high_[0], grid_.shape[0]) - x;
  for (int y = std::max(low_[1], 0); y < std::min(high_[1], grid_.shape[1]); ++y) {
    const std::span row = values.subspan((y - low_[1]) * width_ + (x - low_[0]), length);
    source(grid_.get_index({x, y, z}), row);
    if (reading == ReadMode::values) continue;
    for (float& value : row) value = std::isfinite(value) ? 1 : 0;
  }
  if (are_all_finite(values)) return true;
  std::ranges::replace_if(
      values, [](float value) { return !std::isfinite(value); }, 0.0F);
  return false;
}

/// Each pass runs over whole rows of the box as one flat array: first across planes, then rows, then voxels.
void Smoother::sum_across_z(std::span<const Segment> segments) {
  const auto [minimum, maximum] =
      std::ranges::minmax(segments, {}, [](const Segment& s) { return s.start[1]; });
  const int first_z = segments.front().start[2], planes = segments.back().start[2] - first_z + 1;
  std::vector<const float*> terms;
  for (int z = first_z - radius_[2]; z < first_z + planes + radius_[2]; ++z) terms.push_back(get_plane(z));
  // Rows beyond the grid stay 0.
  const std::size_t first = (std::max(minimum.start[1] - radius_[1], 0) - low_[1]) * width_,
                    last = (std::min(maximum.start[1] + radius_[1] + 1, grid_.shape[1]) - low_[1]) * width_;
  constexpr std::size_t piece = 256;
  for (std::size_t at = first; at < last; at += piece) {
    for (int z = 0; z < planes; ++z) {
      compute_symmetric_sum(&terms[z], weights_[2], &across_z_[z * plane_size_], at,
                            std::min(last, at + piece));
    }
  }
}

void Smoother::smooth_plane(const float* values, std::span<const Segment> segments, std::span<float> masked) {
  const int first_y = segments.front().start[1];
  const std::size_t count = (segments.back().start[1] - first_y + 1) * width_;
  std::vector<const float*> terms;
  for (int y = first_y - radius_[1]; y <= first_y + radius_[1]; ++y)
    terms.push_back(values + (y - low_[1]) * width_);
  compute_symmetric_sum(terms.data(), weights_[1], across_y_.data(), 0, count);
  terms.clear();
  for (int x = 0; x <= 2 * radius_[0]; ++x) terms.push_back(&across_y_[x]);
  compute_symmetric_sum(terms.data(), weights_[0], across_x_.data(), 0, count - 2 * radius_[0]);
  for (const auto& [start, length, position] : segments) {
    const float* const smoothed =
        &across_x_[(start[1] - first_y) * width_ + (start[0] - radius_[0] - low_[0])];
    const float row_gain = edge_gains_[1][start[1]] * edge_gains_[2][start[2]];
    std::transform(smoothed, smoothed + length, &edge_gains_[0][start[0]], &masked[position],
                   [row_gain](float value, float gain) { return value * gain * row_gain; });
  }
}

bool Smoother::convolve_volume(const Source& source, ReadMode reading, std::span<float> masked) {
  const auto take_below = [](std::span<const Segment>& rest, int z) {
    const std::span taken(
        rest.begin(), std::ranges::partition_point(rest, [z](const Segment& s) { return s.start[2] < z; }));
    rest = rest.subspan(taken.size());
    return taken;
  };
  bool complete = true;
  int loaded = low_[2];
  for (std::span<const Segment> rest = segments_; !rest.empty();) {
    const int first_z = rest.front().start[2];
    std::span<const Segment> slab = take_below(rest, first_z + batch);
    for (loaded = std::max(loaded, first_z - radius_[2]); loaded <= slab.back().start[2] + radius_[2];
         ++loaded) {
      complete &= load_plane(source, loaded, reading);
    }
    sum_across_z(slab);
    while (!slab.empty()) {
      const int z = slab.front().start[2];
      smooth_plane(&across_z_[(z - first_z) * plane_size_], take_below(slab, z + 1), masked);
    }
  }
  return complete;
}

void Smoother::gather_values(const Source& source, std::span<float> masked) const {
  for (const auto& [start, length, position] : segments_) {
    source(grid_.get_index(start), masked.subspan(position, length));
  }
  if (are_all_finite(masked)) return;
  std::ranges::replace_if(
      masked, [](float value) { return std::isinf(value); }, static_cast<float>(not_available));
}

void Smoother::smooth_volume(const Source& source, std::span<float> masked) {
  if (radius_ == io::Voxel{}) return gather_values(source, masked);
  if (convolve_volume(source, ReadMode::values, masked)) return;
  std::vector<float> other(masked.size());
  if (kernel_ == Kernel::gaussian) {
    convolve_volume(source, ReadMode::presence, other);
    for (std::size_t i = 0; i < masked.size(); ++i) masked[i] /= other[i];
  }
  gather_values(source, other);
  for (std::size_t i = 0; i < masked.size(); ++i) {
    if (std::isnan(other[i])) masked[i] = other[i];
  }
}

std::vector<float> Smoother::smooth_volume(std::span<const float> volume) {
  std::vector<float> masked(segments_.empty() ? 0 : segments_.back().position + segments_.back().length);
  smooth_volume([&](std::size_t first,
                    std::span<float> values) { std::copy_n(&volume[first], values.size(), values.begin()); },
                masked);
  return masked;
}

}  // namespace deltabold::space
