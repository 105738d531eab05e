// ROI values of the program's own first level: voxel weights, and the scalings of a modulator.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/stats/classical.hpp"
#include "tests/end_to_end/group/map_study.hpp"

namespace deltabold::test {
namespace {

constexpr int subject_count = 8;

/// Noise in 8 voxels, of which the first has 5% of the others' intensity. The modulator's s.d. is
/// proportional to the participant's `score`.
class RoiFirstLevel : public testing::Test {
 protected:
  RoiFirstLevel() {
    const io::Grid grid{.shape = {2, 2, 2}};
    Random random(1, "ROI first level");
    for (int subject = 1; subject <= subject_count; ++subject) {
      std::string events = "onset\tduration\tx\n";
      for (int trial = 0; trial < 20; ++trial)
        events += fmt::format("{}\t0\t{}\n", 9 * trial, subject * (trial * trial % 7));
      study.write_file(fmt::format("sub-{:02}.tsv", subject), events);
      std::vector<float> bold(grid.size() * 100);
      for (std::size_t i = 0; i < bold.size(); ++i)
        bold[i] = static_cast<float>(random.draw_normal(i % grid.size() == 0 ? 50 : 1000));
      io::write_image(study / fmt::format("sub-{:02}.nii", subject), grid, bold);
      scores.push_back(subject);
    }
    study.write_participants("score", subject_count, [](int subject) { return std::to_string(subject); });
    io::write_image(study / "mask.nii", grid, std::vector<float>(grid.size(), 1));
  }

  void run_study(const std::string& scaling, bool standardise) const {
    run_expecting_success({"run", study.write_file("study.yaml", fmt::format(R"(
output: out
dataset: {{participants: participants.tsv, events: 'sub-{{subject}}.tsv', bold: 'sub-{{subject}}.nii', tr: 2, start_time: 1}}
first_level: {{mask: mask.nii, noise: none, scaling: {}}}
designs: {{d: {{events: {{e: {{modulators: {{x: x}}, standardise: {}}}}}}}}}
group: {{permutations: 100, variance: equal, tests: {{slope: {{effect: x, covariate: score}}}}}}
rois: {{r: {{mask: mask.nii}}}}
correlations: {{c: {{effect: x, with: score}}}})",
                                                                             scaling, standardise))});
  }

  std::vector<double> read_roi_values() const {
    return filter_rows(study.read_result_table("rois/values.tsv"), "effect", "d.x").get_numbers("value");
  }

  MapStudy study;
  std::vector<double> scores;
};

TEST_F(RoiFirstLevel, PercentValueIsRelativeToRoisMeanSignal) {
  run_study("none", false);
  const std::vector<double> unscaled = read_roi_values();
  const std::vector<float> map =
      study.read_map("designs/d/sub-01/sub-01_contrast-x_stat-effect_statmap.nii.gz");
  EXPECT_NEAR(unscaled[0], stats::summarise_values(std::vector<double>(map.begin(), map.end())).mean, 1e-12);

  run_study("percent", false);
  const std::vector<double> percent = read_roi_values();
  constexpr double mean_intensity = (50 + 7 * 1000) / 8.0;
  // The s.e. of the ROI's observed mean intensity is 4e-5 of its expectation.
  for (int i = 0; i < subject_count; ++i)
    EXPECT_NEAR(percent[i] * mean_intensity / 100 / unscaled[i], 1, 1e-3);
}

TEST_F(RoiFirstLevel, ComparisonsReportLargerPOfBothScalings) {
  run_study("percent", true);
  const stats::Correlation per_sd = stats::compute_pearson(read_roi_values(), scores);
  const double standardised_p = study.read_result_table("rois/correlations.tsv").get_numbers("p")[0];
  run_study("percent", false);
  const stats::Correlation per_unit = stats::compute_pearson(read_roi_values(), scores);
  const double expected_p = per_sd.r * per_unit.r < 0 ? 1 : std::max(per_sd.p, per_unit.p);

  const io::Table correlation = study.read_result_table("rois/correlations.tsv");
  EXPECT_NEAR(correlation.get_numbers("r")[0], per_unit.r, 1e-9);
  // Effect maps are stored in single precision.
  EXPECT_NEAR(correlation.get_numbers("r_per_sd")[0], per_sd.r, 1e-4);
  EXPECT_NEAR(correlation.get_numbers("p")[0], expected_p, 1e-4);
  EXPECT_NEAR(standardised_p, expected_p, 1e-4);
  const io::Table tests = filter_rows(study.read_result_table("rois/tests.tsv"), "effect", "d.x");
  EXPECT_NEAR(filter_rows(tests, "test", "slope").get_numbers("p")[0], expected_p, 1e-4);
  EXPECT_GT(filter_rows(tests, "test", "slope").get_numbers("estimate_per_sd")[0] * per_sd.r, 0);
  EXPECT_TRUE(std::isnan(filter_rows(tests, "test", "mean").get_numbers("estimate_per_sd")[0]));
  EXPECT_THAT(read_file(study / "out/report.html"), testing::HasSubstr("r per s.d."));
}

}  // namespace
}  // namespace deltabold::test
