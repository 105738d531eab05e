#pragma once

#include <algorithm>
#include <vector>

#include "deltabold/inference/lane_algebra.hpp"
#include "deltabold/inference/weighted_design.hpp"

namespace deltabold::inference {

/// A voxel's Wald t or F under unequal variances, for residuals whose signs are flipped differently in each
/// lane. All that depends on the signs is linear in them, so one matrix product serves many voxels and lanes.
template <class Lanes>
class RobustStatistic {
 public:
  using Real = typename Lanes::Scalar;
  /// With a row for each subject and a column for each component.
  using Data = Eigen::Map<const Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>>;

  /// t, or the square root of F.
  Lanes value;
  /// 0 where the test cannot be estimated.
  Lanes df;

  explicit RobustStatistic(const Dimensions& size)
      : size_(size), scores_(size.get_df1()), whitened_(size.get_df1() * size.get_df1()) {}

  /// Writes rows of one value per subject, whose sums under a lane's signs are the `products` of
  /// `evaluate_voxel`.
  static void write_projections(const WeightedDesign& design, const Data& data, Real* rows) {
    using Row = Eigen::Map<Eigen::Array<Real, Eigen::Dynamic, 1>>;
    const Eigen::Index n = data.rows(), p = design.basis.cols();
    for (Eigen::Index c = 0; c < data.cols(); ++c) {
      Real* scores = rows;
      for (Eigen::Index j = 0; j < p; ++j, rows += n)
        Row(rows, n) = design.basis.col(j).array().template cast<Real>() * data.col(c).array();
      for (const VarianceTerm& term : design.terms) {
        for (Eigen::Index j = 0; j < p; ++j, rows += n)
          Row(rows, n) = term.multipliers.array().template cast<Real>() * Row(scores + j * n, n);
      }
    }
  }

  /// `data` holds the residuals of the null model, each component with a sum of squares of 1.
  void evaluate_voxel(const WeightedDesign& design, const Data& data, const Lanes* products) {
    const std::size_t p = size_.column_count, k = size_.tested_count, d = size_.get_df1();
    const std::size_t stride = p * (1 + design.terms.size());
    compute_covariances(design, data, products);
    algebra_.invert_factor(covariance_, d, Algebra::min_variance, inverse_);
    for (std::size_t i = 0; i < d; ++i) scores_[i] = products[i / k * stride + p - k + i % k];
    Algebra::multiply_lower(inverse_.data(), scores_.data(), d, whitened_.data());
    value = whitened_[0];
    if (d > 1) {
      value = value.square();
      for (std::size_t i = 1; i < d; ++i) value += whitened_[i].square();
    }
    approximate_distribution(design);
    if (d > 1) value = value.sqrt();
    if (design.residual_df <= 0) df.setZero();
    for (std::size_t i = 0; i < d; ++i) df *= Algebra::compute_positive_indicator(inverse_[i * d + i]);
  }

 private:
  using Algebra = LaneAlgebra<Lanes>;

  /// Each term's covariance of the tested scores, and their sum.
  void compute_covariances(const WeightedDesign& design, const Data& data, const Lanes* products) {
    const std::size_t p = size_.column_count, k = size_.tested_count, m = size_.component_count,
                      d = size_.get_df1();
    const std::size_t stride = p * (1 + design.terms.size());
    term_covariances_.resize(design.terms.size() * d * d);
    for (std::size_t index = 0; index < design.terms.size(); ++index) {
      const VarianceTerm& term = design.terms[index];
      for (std::size_t c = 0; c < m; ++c) {
        for (std::size_t e = 0; e <= c; ++e) {
          const Lanes *first = products + c * stride, *second = products + e * stride;
          const std::size_t offset = (1 + index) * p;
          Lanes sum = Lanes::Constant(
              (term.multipliers.array().template cast<Real>() * data.col(c).array() * data.col(e).array())
                  .sum());
          for (std::size_t j = 0; j < p; ++j) {
            Lanes fitted = Real(term.gram(j, 0)) * second[0] - second[offset + j];
            for (std::size_t l = 1; l < p; ++l) fitted += Real(term.gram(j, l)) * second[l];
            sum += first[j] * fitted - second[j] * first[offset + j];
          }
          Lanes* covariance = &term_covariances_[index * d * d];
          for (std::size_t i = 0; i < k * k; ++i) {
            const std::size_t row = c * k + i / k, column = e * k + i % k;
            covariance[row * d + column] = Real(term.tested(i / k, i % k)) * sum;
            if (c != e) covariance[column * d + row] = covariance[row * d + column];
          }
        }
      }
    }
    covariance_.assign(term_covariances_.begin(), term_covariances_.begin() + d * d);
    for (std::size_t i = d * d; i < term_covariances_.size(); ++i)
      covariance_[i % (d * d)] += term_covariances_[i];
  }

  /// The variability of the groups' estimated covariances: the A of Johansen (1980).
  Lanes compute_dispersion(const WeightedDesign& design) {
    const std::size_t d = size_.get_df1();
    Lanes dispersion = Lanes::Zero();
    for (std::size_t index = 0; index < design.terms.size(); index += design.terms_per_group) {
      Lanes* covariance = &term_covariances_[index * d * d];
      for (std::size_t i = d * d; i < design.terms_per_group * d * d; ++i)
        covariance[i % (d * d)] += covariance[i];
      algebra_.transform_covariance(inverse_, covariance, d, whitened_.data());
      Lanes trace = whitened_[0], squares = whitened_[0].square();
      for (std::size_t i = 1; i < d; ++i) trace += whitened_[i * d + i];
      for (std::size_t i = 1; i < d * d; ++i) squares += whitened_[i].square();
      dispersion += (squares + trace.square()) * Real(0.5 / design.terms[index].df);
    }
    return dispersion.max(std::max(Algebra::min_variance, static_cast<Real>(design.min_dispersion)));
  }

  /// Sets `df`, and scales a Wald statistic of several dimensions to F.
  void approximate_distribution(const WeightedDesign& design) {
    const auto d = static_cast<Real>(size_.get_df1());
    if (size_.structure == VarianceStructure::pooled) {
      df.setConstant(static_cast<Real>(design.residual_df));
      value /= d;
    } else if (size_.component_count == 1) {  // Welch (1947, 1951)
      const Lanes dispersion = compute_dispersion(design);
      df = (d * (d + 2) / 3) / dispersion;
      if (d > 1) value /= d + 2 * (d - 1) / (d + 2) * dispersion;
    } else {  // as Hotelling's T squared (Krishnamoorthy and Yu 2004; Zhang 2012)
      const Lanes wishart_df = ((d * (d + 1) / 2) / compute_dispersion(design)).max(d);
      df = wishart_df - d + 1;
      value *= df / (wishart_df * d);
    }
  }

  Dimensions size_;
  // Work space, kept so that no voxel allocates.
  Algebra algebra_;
  std::vector<Lanes> scores_, whitened_, term_covariances_, covariance_, inverse_;
};

}  // namespace deltabold::inference
