#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/end_to_end/group/map_study.hpp"
#include "tests/support/real_config.hpp"

namespace deltabold::test {
namespace {

using testing::HasSubstr;

TEST(RealMaps, Ott2022GivesSpmGroupTAndCorrelatesRoiOnAnotherGrid) {
  SKIP_WITHOUT(get_real_data_path("bold/ott2022"));
  const MapStudy study;
  const std::string log =
      run_expecting_success({"group", copy_real_config("ott2022", study, "group: {variance: equal}\n"),
                             "--output", study / "out"})
          .log;
  const std::string stem = "designs/planning/group/contrast-conflict_test-mean_";
  const std::vector<float> actual = study.read_map(stem + "stat-t_statmap.nii.gz");
  const std::vector<float> spm_values =
      io::read_volume(get_real_data_path("bold/ott2022/spm_group_t.nii.gz")).values;
  int agreeing = 0;
  for (std::size_t i = 0; i < spm_values.size(); ++i)
    agreeing += spm_values[i] != 0 && std::abs(actual[i] - spm_values[i]) < 1e-5 ? 1 : 0;
  EXPECT_EQ(agreeing, 47810);  // all of SPM's mask

  // The rest was worked out with nilearn's nearest-neighbour resampling, NumPy and SciPy.
  EXPECT_EQ(std::ranges::count_if(actual, [](float t) { return !std::isnan(t); }), 49256);
  EXPECT_EQ(std::ranges::count_if(study.read_map(stem + "coverage.nii.gz"),
                                  [](float n) { return n > 0 && n < 40; }),
            2592);
  EXPECT_THAT(log, HasSubstr("452 voxels that most participants have are left out"));
  EXPECT_THAT(log, HasSubstr("most are missing in sub-101 (948)"));

  EXPECT_EQ(study.read_result_table("rois/regions.tsv").get_numbers("n_voxels")[0], 3249);
  EXPECT_NEAR(study.read_result_table("rois/values.tsv").get_numbers("value")[0], -1.1929519789, 1e-9);
  const io::Table correlation = study.read_result_table("rois/correlations.tsv");
  EXPECT_EQ(correlation.get_numbers("n")[0], 40);
  for (const auto& [column, expected] : {std::pair{"r", 0.0083822915},
                                         {"p", 0.9590593544},
                                         {"ci_low", -0.3039206436},
                                         {"ci_high", 0.3190585269},
                                         {"rho", 0.0855534709},
                                         {"p_rho", 0.5996570051}}) {
    EXPECT_NEAR(correlation.get_numbers(column)[0], expected, 1e-9) << column;
  }
}

}  // namespace
}  // namespace deltabold::test
