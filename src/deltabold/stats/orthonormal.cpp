#include "deltabold/stats/orthonormal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace deltabold::stats {

double compute_dot_product(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double OrthonormalBasis::add_column(std::vector<double> column) {
  column = compute_residual(
      compute_residual(std::move(column)));  // the second pass removes the rounding of the first
  const double length = std::sqrt(compute_dot_product(column, column));
  if (length == 0) return 0;
  for (double& value : column) value /= length;
  columns_.push_back(std::move(column));
  return length;
}

std::vector<double> OrthonormalBasis::compute_residual(std::vector<double> values) const {
  const double before = compute_dot_product(values, values);
  for (const std::vector<double>& column : columns_) {
    const double score = compute_dot_product(column, values);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= score * column[i];
  }
  if (compute_dot_product(values, values) <= 1e-18 * before) std::ranges::fill(values, 0);
  return values;
}

double OrthonormalBasis::compute_leverage(std::size_t row) const {
  double sum = 0;
  for (const std::vector<double>& column : columns_) sum += column[row] * column[row];
  return sum;
}

}  // namespace deltabold::stats
