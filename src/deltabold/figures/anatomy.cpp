#include "deltabold/figures/anatomy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "deltabold/core/missing.hpp"

namespace deltabold::figures {
namespace {

io::Image resample_image(const io::Image& image, const io::Grid& grid) {
  const Sampler sampler(image);
  io::Image result{grid, 1, std::vector<float>(grid.size())};
  for (std::size_t i = 0; i < grid.size(); ++i)
    result.values[i] = sampler.sample_interpolated(grid.get_centre(i));
  return result;
}

}  // namespace

Sampler::Sampler(const io::Image& image) : image_(image) {
  const io::Point origin = image.grid.to_voxel({});
  for (int column = 0; column < 3; ++column) {
    io::Point unit{};
    unit[column] = 1;
    const io::Point moved = image.grid.to_voxel(unit);
    for (int row = 0; row < 3; ++row) inverse_[row][column] = moved[row] - origin[row];
    inverse_[column][3] = origin[column];
  }
}

io::Point Sampler::to_voxel(const io::Point& mm) const {
  io::Point at{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::array<double, 4>& row = inverse_[axis];
    at[axis] = std::clamp(row[0] * mm[0] + row[1] * mm[1] + row[2] * mm[2] + row[3], -2.0, 1e9);
  }
  return at;
}

float Sampler::sample_nearest(const io::Point& mm) const {
  const io::Point at = to_voxel(mm);
  const io::Voxel voxel{int(at[0] + 2.5) - 2, int(at[1] + 2.5) - 2, int(at[2] + 2.5) - 2};
  return image_.grid.contains(voxel) ? image_.values[image_.grid.get_index(voxel)] : float(not_available);
}

float Sampler::sample_interpolated(const io::Point& mm) const {
  const io::Point at = to_voxel(mm);
  const io::Voxel first{int(at[0] + 2) - 2, int(at[1] + 2) - 2, int(at[2] + 2) - 2};
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    io::Voxel voxel = first;
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] += (corner >> axis) & 1;
      weight *= voxel[axis] < 0 || voxel[axis] >= image_.grid.shape[axis]
                    ? 0
                    : 1 - std::abs(at[axis] - voxel[axis]);
    }
    const float value = weight > 0 ? image_.values[image_.grid.get_index(voxel)] : 0;
    if (std::isfinite(value)) sum += weight * value;
  }
  return float(sum);
}

io::Grid make_enclosing_grid(std::span<const io::Image* const> images) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double max_step_count = 112;
  io::Point low{infinity, infinity, infinity};
  io::Point high{-infinity, -infinity, -infinity};
  for (const io::Image* image : images) {
    const double margin = 1.5 * std::ranges::max(image->grid.get_voxel_mm());
    const bool is_blank = std::ranges::none_of(image->values, [](float value) { return value > 0; });
    for (std::size_t i = 0; i < image->grid.size(); ++i) {
      if (!(image->values[i] > 0) && !is_blank) continue;
      const io::Point mm = image->grid.get_centre(i);
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], mm[axis] - margin);
        high[axis] = std::max(high[axis], mm[axis] + margin);
      }
    }
  }
  const double longest = std::max({high[0] - low[0], high[1] - low[1], high[2] - low[2]});
  const double step = longest / max_step_count;
  io::Grid grid{.space_code = images[0]->grid.space_code};
  for (int axis = 0; axis < 3; ++axis) {
    // A thin slab still needs room for its labels.
    const double length = std::max(high[axis] - low[axis], longest / 3);
    grid.shape[axis] = int(std::lround(length / step)) + 1;
    grid.affine[axis][axis] = step;
    grid.affine[axis][3] = (low[axis] + high[axis] - step * (grid.shape[axis] - 1)) / 2;
  }
  return grid;
}

io::Image to_brightness(const io::Image& image, const io::Grid& grid) {
  io::Image result = resample_image(image, grid);
  std::vector<float> tissue = result.values;
  std::erase_if(tissue, [](float value) { return value <= 0; });
  if (tissue.empty()) tissue = {1};
  const auto bright = tissue.begin() + std::ptrdiff_t(0.995 * double(tissue.size()));
  std::ranges::nth_element(tissue, bright);
  for (float& value : result.values) value = std::clamp(value / *bright, 0.0F, 1.0F);
  return result;
}

io::Image to_silhouette(io::Image image, const io::Grid& grid) {
  for (float& value : image.values) value = value > 0 ? 1 : 0;
  return resample_image(image, grid);
}

}  // namespace deltabold::figures
