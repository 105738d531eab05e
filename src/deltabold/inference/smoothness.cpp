#include "deltabold/inference/smoothness.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace deltabold::inference {
namespace {

/// A set of axes as bits, which is also a corner of a cube and the face that reaches that corner.
using Axes = unsigned;
constexpr Axes all_axes = 7;

/// For each voxel of the grid, its position in the mask or -1.
std::vector<int> map_positions(const space::Mask& mask) {
  std::vector<int> result(mask.grid.size(), -1);
  for (std::size_t i = 0; i < mask.size(); ++i) result[mask.voxels[i]] = static_cast<int>(i);
  return result;
}

/// The positions of the corners of the cube that starts at `voxel`. Past the grid's far faces they are
/// -1, or repeat the last voxel if `repeat`.
std::array<int, 8> get_cube_corners(const io::Grid& grid, const std::vector<int>& position, std::size_t voxel,
                                    bool repeat) {
  const io::Voxel start = grid.get_voxel(voxel);
  std::array<int, 8> corners{};
  for (Axes corner = 0; corner <= all_axes; ++corner) {
    io::Voxel at = start;
    for (int axis = 0; axis < 3; ++axis) {
      if ((corner >> axis & 1) != 0 && !(repeat && at[axis] + 1 == grid.shape[axis])) ++at[axis];
    }
    corners[corner] = grid.contains(at) ? position[grid.get_index(at)] : -1;
  }
  return corners;
}

}  // namespace

std::vector<std::size_t> select_smoothness_subjects(std::size_t subjects) {
  std::vector<std::size_t> sample(std::min<std::size_t>(subjects, 64));
  for (std::size_t i = 1; i < sample.size(); ++i) {
    sample[i] = std::lround(static_cast<double>(i * (subjects - 1)) / static_cast<double>(sample.size() - 1));
  }
  return sample;
}

std::optional<Fwhm> estimate_fwhm(const space::Mask& mask, std::span<const float> residuals,
                                  double inflation) {
  const std::vector<int> position = map_positions(mask);
  const std::size_t images = residuals.size() / std::max<std::size_t>(mask.size(), 1);
  Eigen::Array3d flat;  // 1 for an axis that has no gradient
  for (int axis = 0; axis < 3; ++axis) flat[axis] = mask.grid.shape[axis] == 1 ? 1 : 0;
  Eigen::Array3d along = Eigen::Array3d::Zero();
  double per_voxel = 0;
  double count = 0;
  for (const std::uint32_t voxel : mask.voxels) {
    const std::array<int, 8> corners = get_cube_corners(mask.grid, position, voxel, true);
    if (std::ranges::min(corners) < 0) continue;
    Eigen::Matrix3d roughness = Eigen::Matrix3d::Zero();
    for (std::size_t image = 0; image < images; ++image) {
      const auto at = [&](Axes corner) -> double { return residuals[corners[corner] * images + image]; };
      const Eigen::Vector3d gradient(at(1) - at(0), at(2) - at(0), at(4) - at(0));
      roughness += gradient * gradient.transpose();
    }
    if (roughness.hasNaN()) continue;
    roughness *= inflation / static_cast<double>(images) / (4 * std::numbers::ln2);
    roughness.diagonal().array() += flat;
    per_voxel += std::sqrt(std::max(roughness.determinant(), 0.0));
    along += roughness.diagonal().array().sqrt();
    ++count;
  }
  if (!(per_voxel > 0) || flat.sum() == 3) return std::nullopt;
  along /= count;
  along *= std::pow(per_voxel / count / along.prod(), 1 / (3 - flat.sum()));
  Fwhm fwhm{};
  for (int axis = 0; axis < 3; ++axis) {
    fwhm[axis] = flat[axis] == 1 ? std::numeric_limits<double>::infinity() : 1 / along[axis];
  }
  return fwhm;
}

double compute_resel_size(const Fwhm& fwhm) {
  double size = 1;
  for (const double width : fwhm) size *= std::isfinite(width) ? width : 1;
  return size;
}

Resels compute_mask_resels(const space::Mask& mask, const Fwhm& fwhm) {
  const std::vector<int> position = map_positions(mask);
  std::array<double, 8> faces{};  // points, edges, squares and cubes that lie wholly in the mask
  for (const std::uint32_t voxel : mask.voxels) {
    const std::array<int, 8> corners = get_cube_corners(mask.grid, position, voxel, false);
    for (Axes face = 0; face <= all_axes; ++face) {
      bool whole = true;
      for (Axes corner = 0; corner <= face; ++corner) whole &= (corner & ~face) != 0 || corners[corner] >= 0;
      if (whole) ++faces[face];
    }
  }
  Resels resels{};
  for (Axes face = 0; face <= all_axes; ++face) {
    double count = 0;
    for (Axes larger = face; larger <= all_axes; ++larger) {
      if ((larger & face) == face)
        count += std::popcount(larger ^ face) % 2 == 0 ? faces[larger] : -faces[larger];
    }
    for (int axis = 0; axis < 3; ++axis) count /= (face >> axis & 1) != 0 ? fwhm[axis] : 1;
    resels[std::popcount(face)] += count;
  }
  return resels;
}

Resels compute_sphere_resels(double radius_mm, const io::Grid& grid, const Fwhm& fwhm) {
  const io::Point mm = grid.get_voxel_mm();
  const double r = radius_mm / std::cbrt(compute_resel_size(fwhm) * mm[0] * mm[1] * mm[2]);
  return {1, 4 * r, 2 * std::numbers::pi * r * r, 4 * std::numbers::pi / 3 * r * r * r};
}

}  // namespace deltabold::inference
