#include "deltabold/io/table.hpp"
#include "deltabold/space/mask.hpp"
#include "tests/end_to_end/first_level/small_study.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST_F(FirstLevel, EffectIsPeakChangeInPercentAndMapsAreNanOutsideBrain) {
  run_expecting_success(make_command({.design = "contrasts: {either: [a, b]}"}));
  // The standard error is 0.02, and the response raises the mean by half a percent.
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
  EXPECT_NEAR(read_map("b", "effect")[active_voxel], 0, 0.08);
  EXPECT_FLOAT_EQ(
      read_map("a", "t")[inactive_voxel],
      read_map("a", "effect")[inactive_voxel] / std::sqrt(read_map("a", "variance")[inactive_voxel]));
  EXPECT_GT(read_map("either", "z")[active_voxel], 10);
  EXPECT_EQ(io::read_header(get_map_file("either", "effect")).volume_count, 2);
  for (const char* stat : {"effect", "variance", "t", "z"})
    EXPECT_TRUE(std::isnan(read_map("a", stat)[outside_voxel]));
  EXPECT_EQ(space::make_positive_mask(grid, read_image_values(get_subject_path("sub-01_mask.nii.gz"))).size(),
            8 * 9 * 8);
  EXPECT_EQ(read_sidecar("a")["DegreesOfFreedom"], 2 * (100 - 2 - 3 - 1));
  EXPECT_THAT(read_sidecar("a")["EffectUnits"].get<std::string>(), HasSubstr("percent of the voxel's mean"));
}

TEST_F(FirstLevel, MapsDependNeitherOnThreadsNorMemoryNorOtherDesigns) {
  run_expecting_success(make_command({.first_level = "smoothing: 6"}, {"--threads", "1"}));
  const std::string alone = read_file(get_map_file("a", "t"));
  const Keys two_designs{.first_level = "smoothing: 6", .design = "\n  other: {events: {all: {}}}"};
  run_expecting_success(make_command(two_designs, {"--threads", "4", "--force"}));
  EXPECT_EQ(read_file(get_map_file("a", "t")), alone);
  EXPECT_THAT(run_expecting_success(make_command(two_designs, {"--memory", "1MB", "--force"})).log,
              HasSubstr("memory budget"));
  EXPECT_EQ(read_file(get_map_file("a", "t")), alone);
}

TEST_F(FirstLevel, RerunReadsImagesOnlyIfInputsChanged) {
  run_expecting_success(make_command());
  EXPECT_THAT(run_expecting_success(make_command()).log, Not(HasSubstr("voxels are fitted")));
  const float before = read_map("a", "effect")[active_voxel];
  write_bold("01", 2, simulate_run(2, 1, 1));
  run_expecting_success(make_command());
  EXPECT_GT(read_map("a", "effect")[active_voxel], before);
}

TEST_F(FirstLevel, CacheIsByteIdenticalAndInvalidatedWhenStaleOrCorrupt) {
  const Keys plain{.first_level = "smoothing: 5"},
      cached{.first_level = "smoothing: 5", .top = "cache: cache"};
  const auto read_t_map = [&](const Keys& keys, bool from_cache) {
    EXPECT_EQ(run_expecting_success(make_command(keys, {"--force"}))
                      .log.find("run-1: voxels come from the cache") != std::string::npos,
              from_cache);
    return read_file(get_map_file("a", "t"));
  };
  const std::string expected = read_t_map(plain, false);
  EXPECT_EQ(read_t_map(cached, false), expected);
  EXPECT_EQ(read_t_map(cached, true), expected);

  for (const auto& entry : fs::directory_iterator(temporary_directory / "cache")) {
    std::string bytes = read_file(entry);
    bytes[bytes.size() / 2] ^= 1;
    temporary_directory.write_file(entry.path().string(), bytes);
  }
  EXPECT_EQ(read_t_map(cached, false), expected);
  EXPECT_NE(read_t_map({.first_level = "smoothing: 6", .top = "cache: cache"}, false), expected);
  write_bold("01", 1, simulate_run(1, 2));
  EXPECT_EQ(read_t_map(cached, false), read_t_map(plain, false));
}

TEST_F(FirstLevel, SeriesOfPlain3dFilesGivesTheSameMapsAsOne4dFile) {
  run_expecting_success(make_command({.first_level = "smoothing: 6"}));
  const std::string expected = read_file(get_map_file("a", "t"));
  for (const int run : {1, 2}) {
    const std::vector<float> values = simulate_run(run);
    for (std::size_t scan = 0; scan < scans; ++scan) {
      io::write_image(temporary_directory / fmt::format("s01_r{}_{}.nii", run, scan + 1), grid,
                      std::span(values).subspan(scan * grid.size(), grid.size()));
    }
  }
  run_expecting_success(make_command({.first_level = "smoothing: 6", .bold = "s{subject}_r{run}_*.nii"}));
  EXPECT_EQ(read_file(get_map_file("a", "t")), expected);
}

TEST_F(FirstLevel, CensoredAndDummyScansReduceDfAndDoNotAffectEstimates) {
  for (const int run : {1, 2}) {
    std::string table = "framewise_displacement\nn/a\n";
    for (std::size_t scan = 1; scan < scans; ++scan)
      table += run == 1 && (scan == 30 || scan == 61) ? "2\n" : "0.1\n";
    temporary_directory.write_file(fmt::format("confounds-{}.tsv", run), table);
  }
  for (const std::string noise : {"auto", "spm_ar1"}) {
    const Keys keys{.first_level = "censor: 0.5, dummy_volumes: 2, confounds: [], noise: " + noise,
                    .dataset = "confounds: 'confounds-{run}.tsv'"};
    std::vector<float> values = simulate_run(1);
    write_bold("01", 1, values);
    run_expecting_success(make_command(keys));
    const std::string clean = read_file(get_map_file("a", "t"));
    EXPECT_EQ(read_sidecar("a")["DegreesOfFreedom"], 2 * (98 - 2 - 3 - 1) - 2);
    EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
    for (const std::size_t scan : {0, 1, 30, 61}) std::fill_n(&values[scan * grid.size()], grid.size(), 9e4F);
    write_bold("01", 1, values);
    run_expecting_success(make_command(keys));
    EXPECT_EQ(read_file(get_map_file("a", "t")), clean);
  }
}

TEST_F(FirstLevel, SpikeRegressorCensorsScanWithoutAffectingNextResidual) {
  for (const int run : {1, 2}) {
    std::string table = "motion_outlier00\n";
    for (std::size_t scan = 0; scan < scans; ++scan) table += scan == 40 ? "1\n" : "0\n";
    temporary_directory.write_file(fmt::format("confounds-{}.tsv", run), table);
    std::vector<float> values = simulate_run(run);
    std::fill_n(&values[40 * grid.size()], grid.size(), 9e4F);
    write_bold("01", run, values);
  }
  run_expecting_success(make_command({.first_level = "confounds: [outliers], save: residuals, noise: spm_ar1",
                                      .dataset = "confounds: 'confounds-{run}.tsv'"}));
  const io::Image residuals = io::read_image(get_subject_path("sub-01_run-1_residuals.nii.gz"));
  EXPECT_TRUE(std::isnan(residuals.get_volume(40)[active_voxel]));
  EXPECT_NEAR(residuals.get_volume(41)[active_voxel], 0,
              0.8);  // four s.d. of the noise; the spike is 18,000 percent
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
  EXPECT_EQ(read_sidecar("a")["DegreesOfFreedom"], 2 * (99 - 2 - 3 - 1));
}

TEST_F(FirstLevel, QualityTableGivesMotionSignalToNoiseAndAutocorrelationByRun) {
  std::vector<float> values = simulate_run(2);
  for (std::size_t i = values.size() - 1; i >= grid.size(); --i)
    values[i] = (values[i] + values[i - grid.size()]) / 2;
  write_bold("01", 2, values);
  for (const int run : {1, 2}) {
    std::string table;
    for (std::size_t scan = 0; scan < scans; ++scan)
      table += scan < 50 ? "0 0 0 0 0 0\n" : "0.49 0 0 0.01 0 0\n";
    temporary_directory.write_file(fmt::format("rp_{}.txt", run), table);
  }
  run_expecting_success(
      make_command({.first_level = "confounds: [], high_pass: 0", .dataset = "confounds: 'rp_{run}.txt'"}));
  const io::Table table = io::read_table(get_subject_path("sub-01_quality.tsv"));
  using testing::DoubleNear;
  using testing::ElementsAre;
  EXPECT_THAT(table.get_cells("run"), ElementsAre("sub-01_run-1", "sub-01_run-2"));
  EXPECT_THAT(table.get_numbers("voxels"), testing::Each(8 * 9 * 8));
  EXPECT_THAT(table.get_numbers("max_fd"), testing::Each(DoubleNear(0.49 + 50 * 0.01, 1e-12)));
  EXPECT_THAT(table.get_numbers("mean_fd"), testing::Each(DoubleNear(0.01, 1e-12)));
  // Averaging neighbours halves the variance and gives a correlation of 0.5. Estimates from 100 scans
  // are biased by a few parts in a hundred.
  EXPECT_THAT(table.get_numbers("tsnr"), ElementsAre(DoubleNear(500, 15), DoubleNear(1414, 42)));
  EXPECT_THAT(table.get_numbers("autocorrelation"), ElementsAre(DoubleNear(0, 0.05), DoubleNear(0.5, 0.05)));
  EXPECT_NEAR(read_image_values(get_subject_path("sub-01_boldref.nii.gz"))[inactive_voxel], 750, 0.3);
}

TEST_F(FirstLevel, AbsentConditionExcludesOnlyThatRun) {
  write_events("01", 2, false);
  EXPECT_THAT(run_expecting_success(make_command({.first_level = "save: betas"})).log,
              HasSubstr("main.b omits the runs that cannot estimate it: sub-01_run-2"));
  EXPECT_EQ(read_sidecar("b")["Runs"], nlohmann::json{"sub-01_run-1"});
  EXPECT_EQ(read_sidecar("a")["Runs"].size(), 2);
  EXPECT_FLOAT_EQ(
      read_map("b", "effect")[inactive_voxel],
      io::read_image(get_subject_path("sub-01_run-1_betas.nii.gz")).get_volume(1)[inactive_voxel]);
  EXPECT_TRUE(std::isnan(
      io::read_image(get_subject_path("sub-01_run-2_betas.nii.gz")).get_volume(1)[inactive_voxel]));
}

TEST_F(FirstLevel, ResidualsAreNoiseInPercent) {
  run_expecting_success(make_command({.first_level = "save: [residuals]"}));
  const io::Image residuals = io::read_image(get_subject_path("sub-01_run-1_residuals.nii.gz"));
  ASSERT_EQ(residuals.volume_count, scans);
  double squares = 0;
  for (std::size_t scan = 0; scan < scans; ++scan)
    squares += std::pow(residuals.get_volume(scan)[active_voxel], 2);
  EXPECT_NEAR(std::sqrt(squares / 94), 100.0 / 500, 0.045);  // three standard errors
}

TEST_F(FirstLevel, SingleTrialEstimatesMatchTrialAmplitudes) {
  write_bold("01", 1, simulate_run(1, 0.1, 0.25));
  run_expecting_success(make_command({.first_level = "high_pass: 0", .design = "single_trials: [a]"}));
  const io::Image estimates = io::read_image(get_subject_path("sub-01_run-1_event-a_trials.nii.gz"));
  ASSERT_EQ(estimates.volume_count, trials);
  // The other trials share one regressor, whose misfit is the error of the method.
  for (int k = 0; k < trials; ++k) EXPECT_NEAR(estimates.get_volume(k)[active_voxel], 2 + 0.25 * k, 0.15);
  const io::Table table = io::read_table(get_subject_path("sub-01_run-1_event-a_trials.tsv"));
  EXPECT_EQ(table.get_numbers("onset")[2], 52);
  EXPECT_EQ(table.get_numbers("events_row")[2], 5);
}

TEST_F(FirstLevel, SingleTrialEstimatesAreAveragedInEachListedRoi) {
  write_bold("01", 1, simulate_run(1, 0.1, 0.25));
  run_expecting_success(
      make_command({.first_level = "high_pass: 0, rois: [one, seven, dark]",
                    .design = "single_trials: [b, a]",
                    .top = "rois: {one: {sphere: [-3, 0, 3], radius: 1}, seven: {sphere: [-3, 0, 3], radius: "
                           "3.5}, dark: {sphere: [-15, 0, 3], radius: 1}}"}));
  const io::Table table = io::read_table(get_subject_path("sub-01_run-1_event-a_trials.tsv"));
  for (int k = 0; k < trials; ++k) {
    EXPECT_NEAR(table.get_numbers("roi_one")[k], 2 + 0.25 * k, 0.15);
    EXPECT_NEAR(table.get_numbers("roi_seven")[k], (2 + 0.25 * k) / 7, 0.03);
  }
  EXPECT_EQ(table.get_cells("roi_dark")[0], "n/a");
}

TEST_F(FirstLevel, NanVoxelIsExcludedWithoutAffectingNeighbours) {
  std::vector<float> values = simulate_run(1);
  values[50 * grid.size() + inactive_voxel] = NAN;
  write_bold("01", 1, values);
  run_expecting_success(make_command({.first_level = "smoothing: 4"}));
  const std::vector<float> variance = read_map("a", "variance");
  EXPECT_TRUE(std::isnan(variance[inactive_voxel]));
  EXPECT_LT(variance[inactive_voxel + 1],
            2 * variance[inactive_voxel - grid.shape[0] * 3]);  // read as 0, it would be a huge spike
}

TEST_F(FirstLevel, MaskOnAnotherGridIsResampled) {
  const io::Grid fine{{3, 3, 3}, {{{1, 0, 0, -4}, {0, 1, 0, -1}, {0, 0, 1, 2}}}};  // around the active voxel
  io::write_image(temporary_directory / "roi.nii", fine, std::vector<float>(27, 1));
  run_expecting_success(make_command({.first_level = "mask: roi.nii"}));
  EXPECT_THAT(
      space::make_positive_mask(grid, read_image_values(get_subject_path("sub-01_mask.nii.gz"))).voxels,
      testing::ElementsAre(active_voxel));
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
}

TEST_F(FirstLevel, DemeanedDataAreRejectedUnlessScalingIsNone) {
  for (const int run : {1, 2}) {
    std::vector<float> values = simulate_run(run);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] -= grid.get_voxel(i % grid.size())[0] < 2 ? 20.0F : 500.0F * run;
    write_bold("01", run, values);
  }
  EXPECT_THAT(run_expecting_error(make_command()),
              AllOf(HasSubstr("sub-01_run-1.nii.gz"), HasSubstr("demeaned"), HasSubstr("scaling")));
  run_expecting_success(make_command({.first_level = "scaling: none, combine: mean"}));
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], (10 + 20) / 2.0, 0.6);  // three standard errors
}

TEST_F(FirstLevel, RejectsGridMismatchAndTooFewScansBeforeWriting) {
  EXPECT_THAT(run_expecting_error(make_command({.first_level = "dummy_volumes: 97"})), HasSubstr("freedom"));
  io::Grid shifted = grid;
  shifted.affine[2][3] += 1;
  write_bold("01", 2, simulate_run(2), shifted);
  EXPECT_THAT(run_expecting_error(make_command()),
              AllOf(HasSubstr("sub-01_run-1.nii.gz"), HasSubstr("sub-01_run-2.nii.gz"), HasSubstr("grid")));
  EXPECT_FALSE(exists(temporary_directory / "out"));
}

TEST_F(FirstLevel, TruncatedImageIsReportedAndOtherSubjectsAreProcessed) {
  write_events("00", 1, true);
  const fs::path cut = write_bold("00", 1, simulate_run(1));
  fs::resize_file(cut, fs::file_size(cut) - 3);
  EXPECT_THAT(run_expecting_error(make_command()),
              AllOf(HasSubstr("sub-00_run-1.nii.gz"), HasSubstr("cut short")));
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
  EXPECT_FALSE(exists(temporary_directory / "out/designs/main/sub-00/sub-00_mask.nii.gz"));
}

}  // namespace
}  // namespace deltabold::test
