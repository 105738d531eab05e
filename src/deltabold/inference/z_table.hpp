#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "deltabold/inference/dimensions.hpp"

namespace deltabold::inference {

/// Turns |t|, or the square root of F, into z within 0.001, at any degrees of freedom from
/// `min_df` up to the test's full ones. Fast enough for every voxel of every relabelling.
class ZTable {
 public:
  ZTable(const Dimensions& size, double min_df);

  float to_z(float value, float df) const {
    const float along = std::min(points - knee * points / (value + knee), points - 1.001F);
    const auto point = static_cast<std::size_t>(along);
    const auto at = [&](std::size_t row) {
      const float* pair = &table_[row * points + point];
      return pair[0] + (along - static_cast<float>(point)) * (pair[1] - pair[0]);
    };
    if (df >= full_df_) return at(0);
    const float across = std::clamp((1 / std::sqrt(df) - first_row_) / row_step, 0.0F, last_row_);
    const auto row = static_cast<std::size_t>(across);
    return at(row) + (across - static_cast<float>(row)) * (at(row + 1) - at(row));
  }

  /// The value that has this z at the full degrees of freedom.
  float to_statistic(float z) const;

 private:
  static constexpr int points = 512;
  static constexpr float knee = 4;  // points are evenly spaced in value / (value + knee)

  static constexpr float row_step = 0.005F;  // in 1 / sqrt(df)

  float full_df_;
  float first_row_;
  float last_row_;
  std::vector<float> table_;
};

}  // namespace deltabold::inference
