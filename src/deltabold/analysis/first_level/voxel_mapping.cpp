#include "deltabold/analysis/first_level/voxel_mapping.hpp"

#include "deltabold/roi/region.hpp"

namespace deltabold::analysis {

VolumeSource VoxelMapping::make_volumes(std::size_t volume_count,
                                        std::function<std::vector<float>(std::size_t)> get_values) const {
  return {subset_.grid, volume_count,
          [this, get_values = std::move(get_values)](std::size_t index, std::span<float> volume) {
            const std::vector<float> values = get_values(index);
            for (std::size_t i = 0; i < positions_.size(); ++i)
              volume[subset_.voxels[i]] =
                  values.empty() ? static_cast<float>(not_available) : values[positions_[i]];
          }};
}

std::vector<double> VoxelMapping::compute_row_means(const glm::Series& values, std::size_t first_row,
                                                    std::size_t row_count, const space::Mask& region,
                                                    std::span<const float> intensities) const {
  std::vector<std::uint32_t> voxels = subset_.find_positions(space::intersect_masks(subset_, region));
  for (std::uint32_t& voxel : voxels) voxel = positions_[voxel];
  const std::vector<double> weights = roi::compute_voxel_weights(voxels, intensities);
  std::vector<double> sums(row_count, voxels.empty() ? not_available : 0);
  for (std::size_t index = 0; index < voxels.size(); ++index) {
    for (std::size_t row = 0; row < row_count; ++row)
      sums[row] += weights[index] * values.at(first_row + row, voxels[index]);
  }
  return sums;
}

}  // namespace deltabold::analysis
