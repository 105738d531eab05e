#pragma once

#include <Eigen/Core>
#include <utility>
#include <vector>

// Dense algebra through OpenBLAS, which picks its instructions at run time. Each call stays on
// the thread that makes it, so results do not depend on the number of threads.
namespace deltabold::stats {

using MatrixView = Eigen::Ref<const Eigen::MatrixXd>;

/// The address space that OpenBLAS maps for each concurrent call.
inline constexpr std::size_t blas_buffer_size = (std::size_t{128} << 20) + (std::size_t{64} << 10);

/// Maps the buffers for `thread_count` concurrent calls now. OpenBLAS otherwise maps them on demand, and
/// retries without end if that fails, so the caller must know that there is room.
void reserve_blas_buffers(int thread_count);

/// a b
Eigen::MatrixXd compute_product(const MatrixView& a, const MatrixView& b);
/// a b, quicker where b is 0 far from its diagonal.
Eigen::MatrixXd compute_banded_product(const MatrixView& a, const MatrixView& b);
/// a' b
Eigen::MatrixXd compute_cross_product(const MatrixView& a, const MatrixView& b);
/// a a'
Eigen::MatrixXd compute_outer_products(const MatrixView& a);

/// The first row that is not all 0, and the number of rows from it to the last such.
std::pair<Eigen::Index, Eigen::Index> find_nonzero_rows(const MatrixView& a);

/// The columns of each in turn. They are equally high, but for any without columns.
Eigen::MatrixXd concatenate_columns(const std::vector<Eigen::MatrixXd>& parts);

/// All NaN if `a` is singular.
Eigen::MatrixXd invert_matrix(Eigen::MatrixXd a);
bool is_positive_definite(Eigen::MatrixXd symmetric);

/// symmetric = vectors * diag(values) * vectors', with the values ascending.
struct Spectrum {
  Eigen::VectorXd values;
  Eigen::MatrixXd vectors;

  /// The matrix with the same vectors and other values.
  Eigen::MatrixXd reconstruct_matrix(const Eigen::VectorXd& others) const;
};
Spectrum compute_spectrum(Eigen::MatrixXd symmetric);

/// The symmetric matrix W for which W * covariance * W is the identity.
Eigen::MatrixXd compute_inverse_square_root(const Eigen::MatrixXd& covariance);

/// a = left * diag(values) * right', without the singular values up to `tolerance`.
struct SingularValues {
  Eigen::MatrixXd left;
  Eigen::VectorXd values;
  Eigen::MatrixXd right;
};
SingularValues compute_singular_values(Eigen::MatrixXd a, double tolerance);

}  // namespace deltabold::stats
