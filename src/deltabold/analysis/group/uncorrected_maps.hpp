#pragma once

#include <span>
#include <vector>

#include "deltabold/analysis/group/threshold.hpp"
#include "deltabold/io/nifti.hpp"
#include "deltabold/io/row_schema.hpp"

namespace deltabold::analysis {

/// The highest peak of a cluster in one subject's z map. The columns that ClusterRow also has mean the same.
struct UncorrectedClusterRow {
  std::size_t cluster_k = 0;
  int sign = 1;
  /// Corrected for the number of voxels and signs.
  double peak_p_bonferroni = not_available;
  double peak_z = not_available;
  double x_mm = not_available;
  double y_mm = not_available;
  double z_mm = not_available;

  static std::span<const io::RowField<UncorrectedClusterRow>> list_fields();
};

/// `z` where it exceeds the height in a tested sign, and 0 elsewhere. An F test, which is not `is_signed`,
/// has only the positive sign.
io::Image threshold_z_map(io::Image z, const Threshold& threshold, bool is_signed);

/// The clusters of the voxels that threshold_z_map keeps, by descending peak.
std::vector<UncorrectedClusterRow> list_uncorrected_clusters(const io::Image& z, const Threshold& threshold,
                                                             bool is_signed);

}  // namespace deltabold::analysis
