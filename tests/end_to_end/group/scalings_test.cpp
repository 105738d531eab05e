#include <fmt/core.h>

#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/io/nifti.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

/// Simulated participants whose response per unit of their own chosen value is unrelated to their learning
/// rate.
class ValueStudy : public testing::Test, public Workspace {
 protected:
  ValueStudy() {
    constexpr std::size_t scan_count = 160;
    const io::Grid grid{.shape = {2, 2, 2}};
    Random random(1, "value study");
    std::string participants = "participant_id alpha beta gain\n";
    for (int subject = 1; subject <= 16; ++subject) {
      const double alpha = 0.03 * subject;
      // In each set of four participants, this pattern is orthogonal to alpha.
      const double gain = subject % 4 < 2 ? 1.1 : 0.9;
      participants += fmt::format("{} {} 3 {}\n", subject, alpha, gain);
      std::string events = "onset duration choice reward\n";
      std::vector<double> onsets, heights, values(2);
      for (int trial = 0; trial < 40; ++trial) {
        const std::size_t choice = random.draw_index(2), reward = random.draw_index(2);
        events += fmt::format("{} 0 {} {}\n", onsets.emplace_back(7 * trial), choice + 1, reward);
        heights.push_back(gain * values[choice]);
        values[choice] += alpha * (double(reward) - values[choice]);
      }
      write_table(fmt::format("sub-{}.tsv", subject), events);
      std::vector<float> bold;
      bold.reserve(scan_count * grid.size());
      for (const double response : make_impulse_regressor(onsets, heights, scan_count)) {
        for (std::size_t voxel = 0; voxel < grid.size(); ++voxel)
          bold.push_back(float(100 + response + random.draw_normal(0, 0.01)));
      }
      io::write_image(*this / fmt::format("sub-{}.nii", subject), grid, bold);
    }
    write_table("participants.tsv", participants);
    io::write_image(*this / "mask.nii", grid, std::vector<float>(grid.size(), 1));
  }

  io::Table run_correlation(const std::string& use, bool standardise) const {
    run_command(fmt::format(R"(
dataset: {{events: 'sub-{{subject}}.tsv', bold: 'sub-{{subject}}.nii', participants: participants.tsv, tr: 2, start_time: 1}}
first_level: {{mask: mask.nii, noise: none}}
models: {{q: {{type: q_learning, parameters: {{alpha: alpha, beta: beta}}, use: {}}}}}
designs: {{d: {{events: {{cue: {{modulators: {{v: q.q_chosen}}, standardise: {}}}}}}}}}
group: {{permutations: 0, threshold: {{correction: none}}}}
rois: {{r: {{mask: mask.nii}}}}
correlations: {{rate: {{effect: v, with: q.alpha}}, planted: {{effect: v, with: gain}}}}
)",
                            use, standardise),
                "group");
    return read_result("rois/correlations.tsv");
  }
};

TEST_F(ValueStudy, ScaleOfRegressorDoesNotProduceCorrelation) {
  for (const auto& [use, standardise] :
       {std::pair{"individual", true}, {"group_mean", false}, {"group_mean", true}}) {
    const io::Table table = run_correlation(use, standardise);
    EXPECT_GT(table.get_numbers("r")[0], 0.7) << use;
    // Percent scaling by a mean that includes the response leaves a small trend.
    EXPECT_NEAR(table.get_numbers("r_per_unit")[0], 0, 0.1) << use;
    EXPECT_GT(table.get_numbers("p")[0], 0.5) << use;
  }
}

TEST_F(ValueStudy, UnrelatedScaleDoesNotReducePower) {
  const io::Table table = run_correlation("individual", false);
  EXPECT_LT(table.get_numbers("p")[1], 0.001);
  EXPECT_TRUE(std::isnan(table.get_numbers("r_per_sd")[1]));
}

}  // namespace
}  // namespace deltabold::test
