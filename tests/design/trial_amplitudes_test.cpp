#include "deltabold/design/trial_amplitudes.hpp"

#include <gtest/gtest.h>

#include "deltabold/core/random.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::design {
namespace {

TEST(TrialAmplitudes, RecoverSimulatedAmplitudesUnderEveryBasisAndOrthogonalisation) {
  constexpr int trial_count = 30;
  Random random(1, "amplitudes");
  Condition condition{"outcome", {}, std::vector(trial_count, 0.0), {{"gain"}, {"risk"}}};
  Eigen::VectorXd expected(trial_count);
  for (int trial = 0; trial < trial_count; ++trial) {
    const double gain = random.draw_normal(0.5, 1), risk = gain + random.draw_normal(0, 1);
    condition.onsets.push_back(7 * trial + random.draw_uniform(0, 4));
    condition.modulators[0].values.push_back(gain);
    condition.modulators[1].values.push_back(risk);
    expected[trial] = 1 + 2 * gain - 0.5 * risk;
  }
  const Sampling sampling{2, 120, 1};
  for (const Basis& basis : {Basis{}, Basis{Hrf::canonical_time_dispersion}, Basis{Hrf::fir, 3, 2}}) {
    for (const int microtime : {0, 16}) {
      for (const bool orthogonalise : {false, true}) {
        condition.orthogonalise = orthogonalise;
        const Convolution convolution{basis, microtime};
        const Eigen::MatrixXd signal = convolve_events(condition, expected, sampling, convolution).col(0);
        const Eigen::MatrixXd columns = build_regressors(condition, sampling, convolution);
        const Eigen::MatrixXd betas =
            stats::compute_product(stats::invert_matrix(stats::compute_cross_product(columns, columns)),
                                   stats::compute_cross_product(columns, signal));
        EXPECT_TRUE(
            stats::compute_cross_product(compute_amplitude_weights(condition, sampling, convolution), betas)
                .isApprox(expected, 1e-8))
            << "hrf " << int(basis.hrf) << ", microtime " << microtime << ", orthogonalise " << orthogonalise;
      }
    }
  }
}

}  // namespace
}  // namespace deltabold::design
