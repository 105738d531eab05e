#include "deltabold/glm/projection.hpp"

#include <algorithm>

#include "deltabold/stats/linear_algebra.hpp"

// The number of high-pass cosines grows with a run's length, so a plain product with them takes time
// with its square. But they are slow: within a block of scans, a few shapes span them all.
namespace deltabold::glm {

using Eigen::Index;

namespace {

constexpr Index block_height = 256;
constexpr double rounding_tolerance = 1e-8;

}  // namespace

Projection::Projection(const Eigen::Ref<const Eigen::MatrixXd>& basis)
    : transposed_(basis.transpose().cast<float>()), negated_(-transposed_.transpose()) {
  if (basis.rows() < 4 * block_height || basis.cols() < 24) return;
  Index products = 0;
  for (Index row = 0; row < basis.rows(); row += block_height) {
    const auto rows = basis.middleRows(row, std::min(block_height, basis.rows() - row));
    const Eigen::MatrixXd shapes = stats::compute_singular_values(rows, rounding_tolerance).left;
    const Eigen::MatrixXf mix = stats::compute_cross_product(shapes, rows).cast<float>();
    blocks_.push_back(
        {row * tile_width, shapes.cast<float>(), shapes.transpose().cast<float>(), -mix, mix.transpose()});
    products += shapes.size() + mix.size();
  }
  if (products > basis.size() * 3 / 4) blocks_.clear();
}

void Projection::compute_coefficients(const float* tile, float* coefficients) const {
  if (blocks_.empty()) return multiply_tile(make_factor(transposed_), tile, nullptr, coefficients);
  alignas(64) std::array<float, block_height * tile_width> local;
  for (const Block& block : blocks_) {
    multiply_tile(make_factor(block.shapes_transposed), tile + block.offset, nullptr, local.data());
    multiply_tile(make_factor(block.mix_transposed), local.data(), block.offset == 0 ? nullptr : coefficients,
                  coefficients);
  }
}

void Projection::subtract_fit(const float* coefficients, const float* tile, float* residuals) const {
  if (blocks_.empty()) return multiply_tile(make_factor(negated_), coefficients, tile, residuals);
  alignas(64) std::array<float, block_height * tile_width> local;
  for (const Block& block : blocks_) {
    multiply_tile(make_factor(block.mix_negated), coefficients, nullptr, local.data());
    multiply_tile(make_factor(block.shapes), local.data(), tile + block.offset, residuals + block.offset);
  }
}

}  // namespace deltabold::glm
