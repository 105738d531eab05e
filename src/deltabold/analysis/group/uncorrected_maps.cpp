#include "deltabold/analysis/group/uncorrected_maps.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "deltabold/analysis/group/rows.hpp"
#include "deltabold/inference/lattice.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::analysis {
namespace {

std::vector<int> list_tested_signs(const Threshold& threshold, bool is_signed) {
  return is_signed ? inference::list_signs(threshold.options.sides, {}) : std::vector{1};
}

}  // namespace

std::span<const io::RowField<UncorrectedClusterRow>> UncorrectedClusterRow::list_fields() {
  static const io::RowField<UncorrectedClusterRow> fields[]{
      {"cluster_k", &UncorrectedClusterRow::cluster_k},
      {"sign", &UncorrectedClusterRow::sign},
      {"peak_p_bonferroni", &UncorrectedClusterRow::peak_p_bonferroni},
      {"peak_z", &UncorrectedClusterRow::peak_z},
      {"x_mm", &UncorrectedClusterRow::x_mm},
      {"y_mm", &UncorrectedClusterRow::y_mm},
      {"z_mm", &UncorrectedClusterRow::z_mm},
  };
  return fields;
}

io::Image threshold_z_map(io::Image z, const Threshold& threshold, bool is_signed) {
  const std::vector<int> signs = list_tested_signs(threshold, is_signed);
  const double height = threshold.compute_height_z();
  for (float& value : z.values) {
    if (std::ranges::none_of(signs, [&](int sign) { return static_cast<float>(sign) * value > height; }))
      value = 0;
  }
  return z;
}

std::vector<UncorrectedClusterRow> list_uncorrected_clusters(const io::Image& z, const Threshold& threshold,
                                                             bool is_signed) {
  const std::vector<int> signs = list_tested_signs(threshold, is_signed);
  const double height = threshold.compute_height_z();
  const auto test_count = static_cast<double>(
      signs.size() * std::ranges::count_if(z.values, [](float value) { return !std::isnan(value); }));
  std::vector<UncorrectedClusterRow> rows;
  for (const int sign : signs) {
    const auto get_signed_z = [&](std::uint32_t voxel) { return static_cast<float>(sign) * z.values[voxel]; };
    const space::Mask excursion =
        space::make_mask(z.grid, [&](std::uint32_t voxel) { return get_signed_z(voxel) > height; });
    if (excursion.empty()) continue;
    for (const space::Mask& cluster :
         inference::find_connected_components(excursion, threshold.options.connectivity)) {
      const std::uint32_t peak = std::ranges::max(cluster.voxels, {}, get_signed_z);
      const io::Point mm = get_peak_coordinates(z.grid, peak);
      rows.push_back({cluster.size(), sign,
                      std::min(1.0, test_count * stats::compute_normal_tail(get_signed_z(peak))),
                      get_signed_z(peak), mm[0], mm[1], mm[2]});
    }
  }
  std::ranges::stable_sort(rows, std::greater{}, &UncorrectedClusterRow::peak_z);
  return rows;
}

}  // namespace deltabold::analysis
