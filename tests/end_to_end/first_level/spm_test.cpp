#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "deltabold/space/mask.hpp"
#include "deltabold/stats/classical.hpp"
#include "tests/end_to_end/first_level/maps.hpp"
#include "tests/support/program.hpp"
#include "tests/support/real_config.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

/// The largest difference from SPM's image, times `scale`, in SPM's mask. Ours must be NaN just outside that.
double measure_distance_from_spm(const fs::path& actual_path, const fs::path& spm_directory,
                                 const std::string& image, double scale = 1) {
  const std::vector<float> actual = read_image_values(actual_path),
                           expected = read_image_values(spm_directory / (image + ".nii.gz"));
  const std::vector<float> mask = read_image_values(spm_directory / "mask.nii.gz");
  double maximum = 0;
  int mismatched_masks = 0;
  for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
    if (std::isnan(actual.at(voxel)) == (mask[voxel] > 0)) ++mismatched_masks;
    if (mask[voxel] > 0) maximum = std::max(maximum, std::abs(actual[voxel] - scale * expected[voxel]));
  }
  EXPECT_EQ(mismatched_masks, 0) << actual_path;
  testing::Test::RecordProperty(fmt::format("{}_{}", spm_directory.filename().string(), image),
                                fmt::format("{:.2g}", maximum));
  return maximum;
}

void expect_spm_maps(const std::string& name, double tr, int runs, bool orthogonalise, bool masked) {
  const fs::path directory = get_reference_path("spm/first_level/" + name);
  const TemporaryDirectory temporary_directory;
  fs::create_directory_symlink(directory, temporary_directory / "sub-01");
  for (const auto& [spm_name, noise] :
       {std::pair{"none", "none"}, {"ar1", "spm_ar1"}, {"fast", "spm_fast"}}) {
    SCOPED_TRACE(noise);
    run_expecting_success(
        {"run", temporary_directory.write_file(
                    "study.yaml", fmt::format(R"(
dataset:
  events: sub-{{subject}}/run-{{run}}_events.tsv
  bold: sub-{{subject}}/run-{{run}}_bold.nii.gz
  confounds: sub-{{subject}}/run-{{run}}_motion.txt
  tr: {}
output: out
designs:
  spm:
    events:
      cue: {{where: trial_type == "cue"}}
      choice: {{where: trial_type == "choice"}}
      outcome:
        where: trial_type == "outcome"
        modulators: {{R_c: R_c, R_u: R_u, Q_c: Q_c, Q_u: Q_u}}
        orthogonalise: {}
    contrasts: {{minus_Q_c: -Q_c, any: [R_c, R_u, Q_c, Q_u]}}
first_level: {{preset: spm, noise: {}{}}}
)",
                                              tr, orthogonalise, noise,
                                              masked ? ", mask: sub-01/explicit_mask.nii.gz" : ""))});
    const auto actual_path = [&](const char* contrast, const char* stat) {
      return get_statmap_path(temporary_directory / "out", "spm", contrast, stat);
    };
    // Both programs store single precision, and we also fit in it.
    EXPECT_LT(measure_distance_from_spm(actual_path("Rc", "t"), directory / spm_name, "spmT_0001"), 1e-4);
    EXPECT_LT(measure_distance_from_spm(actual_path("minusQc", "t"), directory / spm_name, "spmT_0003"),
              1e-4);
    EXPECT_LT(measure_distance_from_spm(actual_path("any", "F"), directory / spm_name, "spmF_0005"), 1e-4);
    // SPM's contrast was the sum over runs; ours is their mean.
    EXPECT_LT(
        measure_distance_from_spm(actual_path("Rc", "effect"), directory / spm_name, "con_0001", 1.0 / runs),
        1e-4);

    const auto sidecar = nlohmann::json::parse(
        read_file(actual_path("Rc", "t").replace_extension().replace_extension(".json")));
    const auto results = nlohmann::json::parse(read_file(directory / spm_name / "results.json"));
    EXPECT_NEAR(sidecar["DegreesOfFreedom"], results["effective_residual_df"], 1e-7);
  }
}

TEST(SpmPreset, TwoRunsOfScaledIntegersGiveSpmMapsUnderEachNoiseModel) {
  expect_spm_maps("two_runs_int16", 2, 2, true, false);
}

TEST(SpmPreset, OneMaskedRunGivesSpmMapsUnderEachNoiseModel) {
  expect_spm_maps("one_run_float32_masked", 1.37, 1, false, true);
}

TEST(Moae, PresetMatchesSpm12TMap) {
  SKIP_WITHOUT(get_real_data_path("bold/moae"));
  const auto compute_distance = [](const std::string& noise) {
    const TemporaryDirectory directory;
    run_expecting_success(
        {"run", copy_real_config("moae", directory, "first_level: {preset: spm, noise: " + noise + "}\n"),
         "--output", directory / "out"});
    return measure_distance_from_spm(
        get_statmap_path(directory / "out", "blocks", "listening", "t", "auditory"),
        get_real_data_path("bold/moae/spm12"), "spmT_0001");
  };
  // Later versions of SPM start ReML elsewhere and stop early, which moves the peak of 16.5 by 0.009.
  EXPECT_LT(compute_distance("spm_ar1"), 1e-2);
  EXPECT_LT(compute_distance("spm12_ar1"), 1e-4);
}

TEST(Moae, DefaultTMapApproximatesSpm) {
  SKIP_WITHOUT(get_real_data_path("bold/moae"));
  const TemporaryDirectory directory;
  run_expecting_success({"run", copy_real_config("moae", directory), "--output", directory / "out"});
  const io::Image spm_mask = io::read_volume(get_real_data_path("bold/moae/spm12/mask.nii.gz"));
  const auto read_masked_values = [&](const fs::path& file) {
    const std::vector<float> values =
        space::make_positive_mask(spm_mask.grid, spm_mask.values).gather_values(read_image_values(file));
    return std::vector<double>(values.begin(), values.end());
  };
  const double r =
      stats::compute_pearson(
          read_masked_values(get_statmap_path(directory / "out", "blocks", "listening", "t", "auditory")),
          read_masked_values(get_real_data_path("bold/moae/spm12/spmT_0001.nii.gz")))
          .r;
  RecordProperty("r", fmt::format("{:.4f}", r));
  EXPECT_GT(r, 0.98);  // the noise models differ; a NaN anywhere in SPM's mask would fail too
}

TEST(Haxby, DetectsHouseSelectiveVoxels) {
  SKIP_WITHOUT(get_real_data_path("bold/haxby2001"));
  const TemporaryDirectory directory;
  run_expecting_success({"run", copy_real_config("haxby2001", directory), "--output", directory / "out"});
  fs::path file = get_statmap_path(directory / "out", "objects", "faceminushouse", "z", "objects");
  // Bonferroni's threshold for the slice's 530 voxels is 3.9, so by chance there would be none.
  EXPECT_GT(std::ranges::count_if(read_image_values(file), [](float z) { return z < -3.9; }), 10);
  EXPECT_EQ(
      nlohmann::json::parse(read_file(file.replace_extension().replace_extension(".json")))["Runs"].size(),
      12);
}

}  // namespace
}  // namespace deltabold::test
