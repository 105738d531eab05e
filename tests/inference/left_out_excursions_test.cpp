#include <gtest/gtest.h>

#include <algorithm>

#include "deltabold/inference/leave_one_out.hpp"
#include "deltabold/stats/classical.hpp"
#include "tests/inference/samples.hpp"

namespace deltabold::inference {
namespace {

TEST(LeftOutExcursions, EqualCorrelationTestOfOtherFolds) {
  constexpr std::size_t subject_count = 12, fold_count = 5;
  Random random(3, "left-out excursions");
  const Sample sample = make_noise_sample({300, 1, 1}, subject_count, 1, 0, 0, random);
  std::vector<double> scores(subject_count);
  std::ranges::generate(scores, [&] { return random.draw_normal(); });
  const Model model =
      make_model({std::vector<int>(subject_count), {}, Regressor{"score", scores}}, Variance::equal);
  const std::vector<space::Mask> excursions = find_left_out_excursions(sample, model, 0.1, -1, fold_count);
  ASSERT_EQ(excursions.size(), subject_count + 1);
  for (std::size_t subject = 0; subject <= subject_count; ++subject) {
    const space::Mask expected = space::make_mask(sample.mask.grid, [&](std::size_t voxel) {
      std::vector<double> values(sample.at(voxel).begin(), sample.at(voxel).end());
      for (std::size_t i = subject % fold_count; subject < subject_count && i < subject_count;
           i += fold_count)
        values[i] = not_available;
      const stats::Correlation correlation = stats::compute_pearson(values, scores);
      return correlation.r < 0 && correlation.p / 2 < 0.1;
    });
    EXPECT_GT(expected.size(), 10);
    EXPECT_EQ(excursions[subject].voxels, expected.voxels);
  }
}

}  // namespace
}  // namespace deltabold::inference
