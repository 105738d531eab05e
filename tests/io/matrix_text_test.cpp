#include "deltabold/io/matrix_text.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <sstream>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/random.hpp"

namespace deltabold::io {
namespace {

TEST(MatrixText, FormatsSpecialAndLongestNumbers) {
  using Limits = std::numeric_limits<double>;
  Eigen::MatrixXd numbers(2, 3);
  numbers << -0.0, not_available, -Limits::infinity(), -Limits::min(), 0.1, -0.1;
  EXPECT_EQ(to_tsv({"a", "=b", "c"}, numbers),
            "a\t'=b\tc\n0\tn/a\t-inf\n-2.2250738585072014e-308\t0.1\t-0.1\n");
}

TEST(MatrixText, RoundTripsWithRepeatedValues) {
  Random random(1, "numbers");
  Eigen::MatrixXd numbers(10'000, 3);
  for (auto row : numbers.rowwise()) {
    const double fresh = random.draw_normal(0, 1) * std::exp(random.draw_normal(0, 30));
    row << fresh, -fresh, std::round(random.draw_normal(0, 100)) / 7;
  }
  std::istringstream text(format_matrix_text(numbers));
  Eigen::MatrixXd read = Eigen::MatrixXd::Zero(numbers.rows(), numbers.cols());
  for (auto row : read.rowwise()) text >> row[0] >> row[1] >> row[2];
  EXPECT_TRUE(read == numbers);
}

}  // namespace
}  // namespace deltabold::io
