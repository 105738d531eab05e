#pragma once

#include <span>
#include <vector>

namespace deltabold::stats {

double compute_dot_product(std::span<const double> a, std::span<const double> b);

/// An orthonormal basis of a few regressors, built in their order.
class OrthonormalBasis {
 public:
  /// Adds what is new in `column`, and returns its length. Adds nothing if that is 0.
  double add_column(std::vector<double> column);
  /// What least squares leaves of `values`: exactly 0 if that is no more than rounding.
  std::vector<double> compute_residual(std::vector<double> values) const;

  /// That row's diagonal entry of the hat matrix.
  double compute_leverage(std::size_t row) const;
  const std::vector<std::vector<double>>& get_columns() const { return columns_; }

 private:
  std::vector<std::vector<double>> columns_;
};

}  // namespace deltabold::stats
