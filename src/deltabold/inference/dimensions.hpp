#pragma once

#include <cmath>
#include <cstddef>

namespace deltabold::inference {

/// Which participants are assumed to have the same variance.
enum class VarianceStructure { pooled, by_group, by_participant };

/// The sizes that decide which statistic a test has.
struct Dimensions {
  std::size_t subject_count = 0;
  std::size_t column_count = 1;
  std::size_t tested_count = 1;
  std::size_t component_count = 1;
  VarianceStructure structure = VarianceStructure::pooled;
  /// Whether each voxel weights the participants by their precision.
  bool is_mixed = false;

  /// Whether the statistic is the ordinary least-squares t or F, which random-field theory assumes.
  bool is_classical() const { return structure == VarianceStructure::pooled && !is_mixed; }
  /// The numerator's degrees of freedom. At 1 the statistic is t, otherwise F.
  std::size_t get_df1() const { return tested_count * component_count; }

  /// The root that makes Wilks' lambda an F (Rao 1951), and that F's denominator degrees of freedom.
  double compute_rao_root() const {
    const auto sum = static_cast<double>(tested_count * tested_count + component_count * component_count);
    return sum > 5 ? std::sqrt((static_cast<double>(get_df1() * get_df1()) - 4) / (sum - 5)) : 1;
  }
  double compute_df2(double residual_df) const {
    const double shift = (static_cast<double>(component_count) - static_cast<double>(tested_count) + 1) / 2;
    return (residual_df - shift) * compute_rao_root() - (static_cast<double>(get_df1()) - 2) / 2;
  }
  /// The degrees of freedom where everyone covers a voxel, which none exceeds.
  double compute_full_df() const {
    return compute_df2(static_cast<double>(subject_count) - static_cast<double>(column_count));
  }
};

}  // namespace deltabold::inference
