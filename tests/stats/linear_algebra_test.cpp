#include "deltabold/stats/linear_algebra.hpp"

#include <gtest/gtest.h>

#include "deltabold/core/random.hpp"

namespace deltabold::stats {
namespace {

TEST(BandedProduct, MatchesDenseProductForAnyBandwidth) {
  Random random(1, "bands");
  const auto draw_value = [&] { return random.draw_normal(0, 1); };
  for (const int size : {1, 31, 32, 70}) {
    for (const int reach : {-1, 0, 3, 40, 100}) {
      const Eigen::MatrixXd a = Eigen::MatrixXd::NullaryExpr(5, size, draw_value);
      const Eigen::MatrixXd b = Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index i, Eigen::Index j) {
        return std::abs(i - j) <= reach ? draw_value() : 0;
      });
      // Only the order of the sums differs.
      EXPECT_LE((compute_banded_product(a, b) - a.lazyProduct(b)).cwiseAbs().maxCoeff(), 1e-12)
          << size << " " << reach;
    }
  }
}

}  // namespace
}  // namespace deltabold::stats
