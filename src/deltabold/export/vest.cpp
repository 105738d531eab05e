#include "deltabold/export/vest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/io/matrix_text.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::exports {
namespace {

using Eigen::MatrixXd;

std::string format_ranges(const MatrixXd& columns) {
  return io::format_matrix_text(columns.colwise().maxCoeff() - columns.colwise().minCoeff());
}

}  // namespace

void add_vest_files(const std::string& stem, const MatrixXd& matrix, const FslContrasts& contrasts,
                    Files& files) {
  files.push_back({stem + "_design.mat",
                   fmt::format("/NumWaves\t{}\n/NumPoints\t{}\n/PPheights\t{}\n/Matrix\n{}", matrix.cols(),
                               matrix.rows(), format_ranges(matrix), io::format_matrix_text(matrix))});

  MatrixXd weights = MatrixXd::Zero(contrasts.weights.rows(), matrix.cols());
  weights.leftCols(contrasts.weights.cols()) = contrasts.weights;
  std::string text;
  for (std::size_t c = 0; c < contrasts.names.size(); ++c) {
    std::string name = contrasts.names[c];
    std::ranges::replace(name, '\n', ' ');
    text += fmt::format("/ContrastName{}\t{}\n", c + 1, name);
  }
  text += fmt::format("/NumWaves\t{}\n/NumContrasts\t{}\n/PPheights\t{}\n/Matrix\n{}", weights.cols(),
                      weights.rows(), format_ranges(stats::compute_product(matrix, weights.transpose())),
                      io::format_matrix_text(weights));
  files.push_back({stem + "_design.con", text});
  if (contrasts.f_tests.rows() == 0) return;
  files.push_back({stem + "_design.fts",
                   fmt::format("/NumWaves\t{}\n/NumContrasts\t{}\n\n/Matrix\n{}", contrasts.f_tests.cols(),
                               contrasts.f_tests.rows(), io::format_matrix_text(contrasts.f_tests))});
}

}  // namespace deltabold::exports
