#include "deltabold/glm/quality.hpp"

#include <algorithm>

#include "deltabold/glm/projection.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::glm {

double compute_residual_autocorrelation(const PreparedRun& run, const Eigen::MatrixXd& regressors) {
  constexpr std::size_t sampled_tiles = 64;
  const LinearModel model(regressors, run.nuisance);
  const Projection projection(model.get_basis().rightCols(model.get_rank() - run.removed_rank));
  const std::size_t scans = run.series.get_row_count(),
                    step = 1 + run.series.get_tile_count() / sampled_tiles;
  space::AlignedFloats coefficients = make_tile(projection.get_rank()), residuals = make_tile(scans);
  std::vector<double> correlations;
  for (std::size_t index = 0; index < run.series.get_tile_count(); index += step) {
    projection.decompose_tile(run.series.get_tile(index), coefficients.data(), residuals.data());
    const Lanes squares = compute_dot_products(residuals.data(), residuals.data(), scans);
    const Lanes products = compute_dot_products(residuals.data(), &residuals[tile_width], scans - 1);
    // A voxel that is not usable gives NaN, which the median leaves out.
    std::ranges::transform(products, squares, std::back_inserter(correlations), std::divides());
  }
  return stats::compute_quantile(correlations, 0.5);
}

}  // namespace deltabold::glm
