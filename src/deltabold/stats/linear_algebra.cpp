#include "deltabold/stats/linear_algebra.hpp"

#include <cblas.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "deltabold/core/missing.hpp"

// LAPACK's own entry points: Debian's OpenBLAS has no C interface to them. The last arguments are
// the lengths of the text ones, as Fortran passes them.
extern "C" {
void* blas_memory_alloc(int position);
void blas_memory_free(void* buffer);
void dgesv_(const int* n, const int* columns, double* a, const int* lda, int* pivots, double* b,
            const int* ldb, int* info);
void dpotrf_(const char* triangle, const int* n, double* a, const int* lda, int* info, std::size_t);
void dsyevd_(const char* job, const char* triangle, const int* n, double* a, const int* lda, double* values,
             double* work, const int* work_size, int* indices, const int* index_count, int* info, std::size_t,
             std::size_t);
void dgesvd_(const char* job_u, const char* job_v, const int* m, const int* n, double* a, const int* lda,
             double* values, double* u, const int* ldu, double* vt, const int* ldvt, double* work,
             const int* work_size, int* info, std::size_t, std::size_t);
}

namespace deltabold::stats {

using Eigen::MatrixXd;

namespace {

void keep_blas_on_this_thread() {
  [[maybe_unused]] static const bool done = (openblas_set_num_threads(1), true);
}

MatrixXd multiply_matrices(CBLAS_TRANSPOSE transpose, Eigen::Index rows, const MatrixView& a,
                           const MatrixView& b) {
  keep_blas_on_this_thread();
  if (a.size() == 0 || b.size() == 0) return MatrixXd::Zero(rows, b.cols());
  MatrixXd result(rows, b.cols());
  cblas_dgemm(CblasColMajor, transpose, CblasNoTrans, rows, b.cols(), b.rows(), 1, a.data(), a.outerStride(),
              b.data(), b.outerStride(), 0, result.data(), rows);
  return result;
}

}  // namespace

void reserve_blas_buffers(int thread_count) {
  std::vector<void*> buffers(thread_count);
  for (void*& buffer : buffers) buffer = blas_memory_alloc(0);
  // A freed buffer stays mapped for the next call.
  for (void* buffer : buffers) blas_memory_free(buffer);
}

MatrixXd compute_product(const MatrixView& a, const MatrixView& b) {
  return multiply_matrices(CblasNoTrans, a.rows(), a, b);
}

MatrixXd compute_banded_product(const MatrixView& a, const MatrixView& b) {
  constexpr Eigen::Index width = 32;
  MatrixXd result(a.rows(), b.cols());
  for (Eigen::Index column = 0; column < b.cols(); column += width) {
    const auto columns = b.middleCols(column, std::min(width, b.cols() - column));
    const auto [first, count] = find_nonzero_rows(columns);
    result.middleCols(column, columns.cols()) =
        compute_product(a.middleCols(first, count), columns.middleRows(first, count));
  }
  return result;
}

std::pair<Eigen::Index, Eigen::Index> find_nonzero_rows(const MatrixView& a) {
  Eigen::Index first = 0, end = a.rows();
  while (first < end && a.row(first).isZero(0)) ++first;
  while (first < end && a.row(end - 1).isZero(0)) --end;
  return {first, end - first};
}

MatrixXd compute_cross_product(const MatrixView& a, const MatrixView& b) {
  return multiply_matrices(CblasTrans, a.cols(), a, b);
}

MatrixXd compute_outer_products(const MatrixView& a) {
  keep_blas_on_this_thread();
  MatrixXd lower = MatrixXd::Zero(a.rows(), a.rows());
  if (a.size() == 0) return lower;
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, a.rows(), a.cols(), 1, a.data(), a.outerStride(), 0,
              lower.data(), a.rows());
  return lower.selfadjointView<Eigen::Lower>();
}

MatrixXd concatenate_columns(const std::vector<MatrixXd>& parts) {
  Eigen::Index height = 0, width = 0;
  for (const MatrixXd& part : parts) {
    height = std::max(height, part.rows());
    width += part.cols();
  }
  MatrixXd whole(height, width);
  width = 0;
  for (const MatrixXd& part : parts) {
    if (part.cols() > 0) whole.middleCols(width, part.cols()) = part;
    width += part.cols();
  }
  return whole;
}

MatrixXd invert_matrix(MatrixXd a) {
  keep_blas_on_this_thread();
  const int n = a.rows();
  MatrixXd result = MatrixXd::Identity(n, n);
  std::vector<int> pivots(n);
  int info = 0;
  if (n > 0) dgesv_(&n, &n, a.data(), &n, pivots.data(), result.data(), &n, &info);
  if (info != 0) result.fill(not_available);
  return result;
}

bool is_positive_definite(MatrixXd symmetric) {
  keep_blas_on_this_thread();
  const int n = symmetric.rows();
  int info = 0;
  dpotrf_("L", &n, symmetric.data(), &n, &info, 1);
  return info == 0 && symmetric.allFinite();
}

MatrixXd Spectrum::reconstruct_matrix(const Eigen::VectorXd& others) const {
  return compute_product(vectors * others.asDiagonal(), vectors.transpose());
}

Spectrum compute_spectrum(MatrixXd symmetric) {
  keep_blas_on_this_thread();
  const int n = symmetric.rows(), work_size = 1 + 64 * n + 2 * n * n, index_count = 3 + 5 * n;
  Eigen::VectorXd values(n), work(work_size);
  std::vector<int> indices(index_count);
  int info = 0;
  dsyevd_("V", "L", &n, symmetric.data(), &n, values.data(), work.data(), &work_size, indices.data(),
          &index_count, &info, 1, 1);
  if (info != 0) throw std::runtime_error("an eigendecomposition did not converge");
  return {std::move(values), std::move(symmetric)};
}

MatrixXd compute_inverse_square_root(const MatrixXd& covariance) {
  const Spectrum parts = compute_spectrum(covariance);
  return parts.reconstruct_matrix(parts.values.array().sqrt().inverse());
}

SingularValues compute_singular_values(MatrixXd a, double tolerance) {
  keep_blas_on_this_thread();
  const int m = a.rows(), n = a.cols(), max_rank = std::min(m, n),
            work_size = max_rank * (max_rank + 64) + 64 * n + m;
  MatrixXd left(m, max_rank), right(max_rank, n);
  Eigen::VectorXd values(max_rank), work(work_size);
  int info = 0;
  if (max_rank > 0) {
    dgesvd_("S", "S", &m, &n, a.data(), &m, values.data(), left.data(), &m, right.data(), &max_rank,
            work.data(), &work_size, &info, 1, 1);
  }
  if (info != 0) throw std::runtime_error("a singular value decomposition did not converge");
  const Eigen::Index rank = (values.array() > tolerance).count();
  return {left.leftCols(rank), values.head(rank), right.topRows(rank).transpose()};
}

}  // namespace deltabold::stats
