#include "deltabold/design/orthogonalise.hpp"

namespace deltabold::design {

void orthogonalise_columns(Eigen::Ref<Eigen::MatrixXd> columns) {
  for (Eigen::Index j = 1; j < columns.cols(); ++j) {
    const double size = columns.col(j).norm();
    // Twice, which keeps nearly dependent columns orthogonal to rounding error.
    for (Eigen::Index step = 0; step < 2 * j; ++step) {
      const auto earlier = columns.col(step % j);
      const double squares = earlier.squaredNorm();
      if (squares > 0) columns.col(j) -= earlier.dot(columns.col(j)) / squares * earlier;
    }
    if (columns.col(j).norm() <= 1e-10 * size) columns.col(j).setZero();
  }
}

}  // namespace deltabold::design
