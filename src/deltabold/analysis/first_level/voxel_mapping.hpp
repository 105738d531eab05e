#pragma once

#include "deltabold/analysis/first_level/design_sink.hpp"
#include "deltabold/glm/series.hpp"

namespace deltabold::analysis {

/// Maps values of the voxels that were read to the subset that is analysed. `subset` must outlive it.
class VoxelMapping {
 public:
  VoxelMapping(const space::Mask& read_mask, const space::Mask& subset)
      : subset_(subset), positions_(read_mask.find_positions(subset)) {}

  /// `get_values` returns a value for each voxel that was read, or none for a volume without estimates. The
  /// result refers to this object.
  VolumeSource make_volumes(std::size_t volume_count,
                            std::function<std::vector<float>(std::size_t)> get_values) const;

  /// The mean over `region` of each of `row_count` rows from `first_row` on; NaN if no voxel of it is
  /// analysed. `intensities` are those of roi::compute_voxel_weights().
  std::vector<double> compute_row_means(const glm::Series& values, std::size_t first_row,
                                        std::size_t row_count, const space::Mask& region,
                                        std::span<const float> intensities) const;

 private:
  const space::Mask& subset_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace deltabold::analysis
