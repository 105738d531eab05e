#pragma once

#include <Eigen/Core>
#include <vector>

namespace deltabold::inference {

/// Small square matrices, stored row by row, whose entries are `Lanes`: an Eigen array with one element per
/// relabelling. That is one double for the observed data, and many floats for the null distribution.
template <class Lanes>
class LaneAlgebra {
 public:
  using Real = typename Lanes::Scalar;
  using Matrix = std::vector<Lanes>;

  /// Of data with a sum of squares of 1. Anything less is rounding error.
  static constexpr Real min_variance = sizeof(Real) == sizeof(float) ? 1e-6 : 1e-13;

  /// 1 where x is above 0, otherwise 0. Eigen's comparisons are not vectorised.
  static Lanes compute_positive_indicator(const Lanes& x) {
    return (x * Real(1e30)).max(Real(0)).min(Real(1));
  }

  /// result = lower * vector, for a lower triangular matrix of n rows.
  static void multiply_lower(const Lanes* lower, const Lanes* vector, std::size_t n, Lanes* result) {
    for (std::size_t j = 0; j < n; ++j) {
      result[j] = lower[j * n] * vector[0];
      for (std::size_t k = 1; k <= j; ++k) result[j] += lower[j * n + k] * vector[k];
    }
  }

  /// The inverse of the Cholesky factor of `a`, with a row of zeros for each redundant column.
  void invert_factor(const Matrix& a, std::size_t n, Real min_pivot, Matrix& inverse) {
    inverse.assign(n * n, Lanes::Zero());
    row_.resize(n);
    for (std::size_t j = 0; j < n; ++j) {
      multiply_lower(inverse.data(), &a[j * n], n, row_.data());
      Lanes pivot = a[j * n + j];
      for (std::size_t k = 0; k < j; ++k) pivot -= row_[k].square();
      const Lanes scale = compute_positive_indicator(pivot - min_pivot) / pivot.max(min_pivot).sqrt();
      inverse[j * n + j] = scale;
      for (std::size_t k = 0; k < j; ++k) {
        for (std::size_t l = 0; l <= k; ++l) inverse[j * n + l] -= scale * row_[k] * inverse[k * n + l];
      }
    }
  }

  /// result = lower * a * lower'.
  void transform_covariance(const Matrix& lower, const Lanes* a, std::size_t n, Lanes* result) {
    half_.resize(n * n);
    row_.resize(n);
    for (std::size_t j = 0; j < n; ++j) multiply_lower(lower.data(), a + j * n, n, &half_[j * n]);
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t j = 0; j < n; ++j) row_[j] = half_[j * n + k];
      multiply_lower(lower.data(), row_.data(), n, result + k * n);
    }
  }

 private:
  Matrix half_, row_;
};

}  // namespace deltabold::inference
