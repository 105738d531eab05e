#pragma once

#include <Eigen/Core>
#include <vector>

#include "deltabold/glm/tile_kernels.hpp"

namespace deltabold::glm {

/// Least squares on tiles, for orthonormal columns Q.
class Projection {
 public:
  explicit Projection(const Eigen::Ref<const Eigen::MatrixXd>& basis);

  Eigen::Index get_rank() const { return transposed_.rows(); }

  /// coefficients = Q' tile
  void compute_coefficients(const float* tile, float* coefficients) const;
  /// residuals = tile - Q coefficients, which may be in place.
  void subtract_fit(const float* coefficients, const float* tile, float* residuals) const;
  void decompose_tile(const float* tile, float* coefficients, float* residuals) const {
    compute_coefficients(tile, coefficients);
    subtract_fit(coefficients, tile, residuals);
  }

 private:
  /// Some consecutive rows of Q, as `shapes` * `mix`.
  struct Block {
    std::size_t offset = 0;  // into a tile
    Eigen::MatrixXf shapes, shapes_transposed, mix_negated, mix_transposed;
  };

  Eigen::MatrixXf transposed_, negated_;
  std::vector<Block> blocks_;  // empty where they would save nothing
};

}  // namespace deltabold::glm
