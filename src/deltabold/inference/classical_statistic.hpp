#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "deltabold/inference/dimensions.hpp"
#include "deltabold/inference/lane_algebra.hpp"

namespace deltabold::inference {

/// A voxel's ordinary least-squares t or F, from its sums of squares and products.
template <class Lanes>
class ClassicalStatistic {
 public:
  using Real = typename Lanes::Scalar;

  /// t, or the square root of F. NaN where it cannot be estimated.
  Lanes value;
  Lanes df;

  /// `rows` is the relabelled orthonormal design, subject after subject. It must outlive this.
  ClassicalStatistic(const Dimensions& size, std::span<const Lanes> rows)
      : size_(size),
        rows_(rows),
        complete_gram_(size.column_count * size.column_count, Lanes::Zero()),
        scores_(size.column_count * size.component_count) {
    for (std::size_t subject = 0; subject < size.subject_count; ++subject)
      add_row(subject, 1, complete_gram_);
    prepare_geometry(complete_, complete_gram_, size.subject_count);
  }

  /// For products with a design that is orthonormal over those present, so that `set_missing_subjects` is not
  /// needed.
  ClassicalStatistic(const Dimensions& size, double residual_df) : size_(size) {
    complete_.df.setConstant(static_cast<Real>(size.compute_df2(residual_df)));
  }

  /// Says which subjects the next voxels lack.
  void set_missing_subjects(std::span<const int> missing) {
    partial_ = !missing.empty();
    if (!partial_ || std::ranges::equal(missing, missing_)) return;
    missing_.assign(missing.begin(), missing.end());
    matrix_ = complete_gram_;
    for (const int subject : missing) add_row(subject, -1, matrix_);
    prepare_geometry(reduced_, matrix_, size_.subject_count - missing.size());
  }

  /// `products` holds, for each component, the data times the design rows. `squares` holds the components'
  /// matrix of cross-products.
  void evaluate_voxel(const Lanes* products, const Real* squares) {
    const Lanes* scores = products;
    if (partial_) {
      for (std::size_t start = 0; start < scores_.size(); start += size_.column_count) {
        Algebra::multiply_lower(reduced_.whitening.data(), products + start, size_.column_count,
                                &scores_[start]);
      }
      scores = scores_.data();
    }
    df = (partial_ ? reduced_ : complete_).df;
    if (size_.get_df1() > 1) return compute_wilks(scores, squares);
    value = *squares - scores[0].square();
    for (std::size_t j = 1; j < size_.column_count; ++j) value -= scores[j].square();
    value = scores[size_.column_count - 1] * (df / value).sqrt();
  }

 private:
  using Algebra = LaneAlgebra<Lanes>;
  using Matrix = std::vector<Lanes>;

  /// What depends only on the design and on who is present.
  struct Geometry {
    Matrix whitening;  // the inverse Cholesky factor of the Gram matrix
    Lanes df;          // 0 where the test cannot be estimated
  };

  static constexpr Real min_pivot = 1e-5;  // of a column that has length 1 when no subject is missing

  /// Adds a subject to a Gram matrix, or with a sign of -1 takes them out.
  void add_row(std::size_t subject, Real sign, Matrix& gram) const {
    const std::size_t p = size_.column_count;
    const Lanes* row = &rows_[subject * p];
    for (std::size_t i = 0; i < p * p; ++i) gram[i] += sign * row[i / p] * row[i % p];
  }

  void prepare_geometry(Geometry& geometry, const Matrix& gram, std::size_t subject_count) {
    const std::size_t p = size_.column_count;
    algebra_.invert_factor(gram, p, min_pivot, geometry.whitening);
    Lanes estimable = Lanes::Ones();
    Lanes residual = Lanes::Constant(static_cast<Real>(subject_count));
    for (std::size_t j = 0; j < p; ++j) {
      const Lanes kept = Algebra::compute_positive_indicator(geometry.whitening[j * p + j]);
      residual -= kept;
      if (j >= p - size_.tested_count) estimable *= kept;
    }
    geometry.df =
        estimable * (residual * Real(size_.compute_rao_root()) + Real(size_.compute_df2(0))).max(Real(0));
  }

  /// Wilks' lambda as Rao's F: the usual F for one component, and Hotelling's for one tested column.
  void compute_wilks(const Lanes* scores, const Real* squares) {
    const std::size_t m = size_.component_count;
    const std::size_t p = size_.column_count;
    matrix_.resize(m * m);
    for (std::size_t i = 0; i < m * m; ++i) matrix_[i].setConstant(squares[i]);
    const auto compute_inverse_determinant = [&](std::size_t first, std::size_t end) {
      for (std::size_t j = first; j < end; ++j) {
        for (std::size_t i = 0; i < m * m; ++i) matrix_[i] -= scores[i / m * p + j] * scores[i % m * p + j];
      }
      algebra_.invert_factor(matrix_, m, Algebra::min_variance, inverse_);
      Lanes product = inverse_[0];
      for (std::size_t i = 1; i < m; ++i) product *= inverse_[i * m + i];
      return Lanes(product.square());
    };
    const Lanes without = compute_inverse_determinant(0, p - size_.tested_count);
    value = compute_inverse_determinant(p - size_.tested_count, p) / without;
    df *= Algebra::compute_positive_indicator(value);
    if (size_.compute_rao_root() != 1) value = (value.log() / Real(size_.compute_rao_root())).exp();
    value = ((value - 1).max(Real(0)) * df / Real(size_.get_df1())).sqrt();
  }

  Dimensions size_;
  std::span<const Lanes> rows_;
  Matrix complete_gram_;
  Geometry complete_, reduced_;
  // Work space, kept so that no voxel allocates.
  Algebra algebra_;
  Matrix scores_, matrix_, inverse_;
  std::vector<int> missing_;
  bool partial_ = false;
};

}  // namespace deltabold::inference
