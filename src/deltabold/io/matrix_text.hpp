#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

namespace deltabold::io {

/// Rows of numbers that read back exactly.
std::string format_matrix_text(const Eigen::MatrixXd& matrix, char separator = ' ');

/// As to_tsv() would write a table of these columns.
std::string to_tsv(std::vector<std::string> names, const Eigen::MatrixXd& columns);

}  // namespace deltabold::io
