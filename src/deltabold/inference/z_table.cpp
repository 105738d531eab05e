#include "deltabold/inference/z_table.hpp"

#include "deltabold/stats/distributions.hpp"

namespace deltabold::inference {

ZTable::ZTable(const Dimensions& size, double min_df)
    : full_df_(static_cast<float>(size.compute_full_df())),
      first_row_(1 / std::sqrt(full_df_)),
      last_row_(std::max(static_cast<float>(1 / std::sqrt(min_df) - first_row_) / row_step, 0.0F)) {
  for (int row = 0; row < static_cast<int>(last_row_) + 2; ++row) {
    const double df = std::pow(first_row_ + static_cast<double>(row) * row_step, -2);
    for (int point = 0; point < points; ++point) {
      const double x = static_cast<double>(knee) * point / (points - point);
      table_.push_back(static_cast<float>(
          size.get_df1() == 1 ? stats::convert_t_to_z(x, df)
                              : stats::convert_f_to_z(x * x, static_cast<double>(size.get_df1()), df)));
    }
  }
}

float ZTable::to_statistic(float z) const {
  const auto above = std::upper_bound(table_.begin() + 1, table_.begin() + points - 1, z);
  const float fraction = std::clamp((z - above[-1]) / (above[0] - above[-1]), 0.0F, 1.0F);
  const float along = static_cast<float>(above - table_.begin() - 1) + fraction;
  return knee * along / (points - along);
}

}  // namespace deltabold::inference
