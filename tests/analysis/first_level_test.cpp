#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <mutex>

#include "deltabold/analysis/first_level/design_fit.hpp"
#include "deltabold/analysis/first_level/image_pass.hpp"
#include "deltabold/analysis/first_level/memory_estimate.hpp"
#include "deltabold/analysis/first_level/quality_summary.hpp"
#include "tests/analysis/design_inputs.hpp"

namespace deltabold::analysis {
namespace {

using test::make_square_wave;
using testing::ElementsAre;

constexpr Eigen::Index scan_count = 32;

/// Stores the first volume of each image.
class MemorySink : public DesignSink {
 public:
  void write_single_trials(std::size_t, const SingleTrialResult& result) override {
    trial_rows = result.rows;
    region_means = result.region_means;
  }
  void write_betas(std::size_t run, const VolumeSource& betas) override {
    store_image("beta" + std::to_string(run), betas);
  }
  void write_residuals(std::size_t run, const VolumeSource& residuals, Eigen::Index) override {
    store_image("residual" + std::to_string(run), residuals);
  }
  void write_fitted_mask(const space::Mask& mask) override { fitted_voxels = mask.voxels; }
  void write_contrast(const design::Contrast&, const ContrastResult& result) override {
    df = result.df;
    contributing_runs = result.contributing_runs;
    store_image("effect", result.effects);
    store_image("variance", result.variance);
    store_image("t", result.statistic);
  }
  void write_quality(const std::vector<RunQualityRow>& rows, const VolumeSource& mean,
                     const VolumeSource&) override {
    quality = rows;
    store_image("mean", mean);
  }
  void report_pooled_voxels(std::size_t voxel_count) override { pooled_voxel_count = voxel_count; }
  void add_warning(const Diagnostic& warning) override { warning_kinds.push_back(warning.kind); }

  std::map<std::string, std::vector<float>> images;
  std::vector<std::uint32_t> fitted_voxels;
  std::vector<std::string> contributing_runs, warning_kinds;
  std::vector<RunQualityRow> quality;
  std::vector<SingleTrialRow> trial_rows;
  std::vector<std::pair<std::string, std::vector<double>>> region_means;
  double df = 0;
  std::size_t pooled_voxel_count = SIZE_MAX;

 private:
  void store_image(const std::string& name, const VolumeSource& source) {
    std::vector<float> volume(source.grid.size(), not_available);
    source.fill_volume(0, volume);
    const std::scoped_lock lock(mutex_);
    images[name] = volume;
  }

  std::mutex mutex_;
};

/// Two runs of 3 voxels with a mean of 200. The noise is orthogonal to the regressor and has an amplitude of
/// 1, so that least squares has a closed form.
class FirstLevelPass : public testing::Test {
 protected:
  static Eigen::VectorXd make_series(double beta) {
    return (beta * make_square_wave(scan_count, 4) + make_square_wave(scan_count, 1)).array() + 200;
  }

  ImagePassInputs make_inputs() {
    ImagePassInputs inputs{"sub-01", {}, space::make_full_mask({{3, 1, 1}}), 2};
    for (std::size_t run = 0; run < design.runs.size(); ++run) {
      const auto read_voxels = [this, run](const space::Mask& mask) {
        ++read_count;
        RunData data = allocate_run_voxels(spec, scan_count, mask.size());
        for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
          for (Eigen::Index scan = 0; scan < scan_count; ++scan)
            data.series.at(scan, voxel) = float(series[run][voxel][scan]);
        }
        return data;
      };
      inputs.runs.push_back({{design.runs[run].stem}, 2, &design.runs[run].nuisance, read_voxels});
    }
    return inputs;
  }

  std::shared_ptr<MemorySink> fit_design() {
    auto sink = std::make_shared<MemorySink>();
    const std::unique_ptr<RunConsumer> fitter = make_design_fitter(spec, design, fit_inputs, sink);
    run_image_pass(spec, make_inputs(), std::vector{fitter.get()});
    return sink;
  }

  const Eigen::VectorXd constant = Eigen::VectorXd::Constant(scan_count, 200);
  FirstLevelSpec spec{.noise = FirstLevelSpec::Noise::none, .noise_location = {"study.yaml", 9}};
  design::ParticipantDesign design =
      test::make_continuous_design({"x"}, {make_square_wave(scan_count, 4), make_square_wave(scan_count, 4)});
  DesignFitInputs fit_inputs{"sub-01", {{0.1, 0.3}, {}}, {0, 0}};
  /// By run, then by voxel.
  std::vector<std::vector<Eigen::VectorXd>> series{{make_series(2), make_series(2), make_series(2)},
                                                   {make_series(6), make_series(-2), constant}};
  std::atomic<int> read_count = 0;
};

TEST_F(FirstLevelPass, MatchesLeastSquaresInPercentOfTheMean) {
  spec.saves_residuals = true;
  const auto sink = fit_design();
  // Percent scaling halves all values. Each run's beta has a variance of 0.25 / 30.
  EXPECT_NEAR(sink->images["beta1"][0], 3, 1e-5);
  EXPECT_NEAR(sink->images["residual0"][0], 0.5, 1e-5);
  EXPECT_NEAR(sink->images["effect"][0], 2, 1e-5);
  EXPECT_NEAR(sink->images["effect"][1], 0, 1e-5);
  EXPECT_THAT(sink->contributing_runs, ElementsAre("run-1", "run-2"));

  spec.combine = FirstLevelSpec::Combine::one_model;
  const auto pooled = fit_design();
  EXPECT_EQ(pooled->df, 60);
  EXPECT_NEAR(pooled->images["variance"][0], 0.25 / 60, 1e-7);
  EXPECT_NEAR(pooled->images["t"][0], 2 / std::sqrt(0.25 / 60), 1e-3);
}

TEST_F(FirstLevelPass, ExcludesAVoxelThatIsConstantInOneRun) {
  const auto sink = fit_design();
  EXPECT_THAT(sink->fitted_voxels, ElementsAre(0, 1));
  EXPECT_TRUE(std::isnan(sink->images["effect"][2]));
  EXPECT_NEAR(sink->images["beta0"][2], 1, 1e-5);
  EXPECT_THAT(sink->warning_kinds, ElementsAre("unusable_voxels"));
  EXPECT_EQ(sink->quality.at(1).voxel_count, 2);
}

TEST_F(FirstLevelPass, MeasuresEachRunsQuality) {
  const auto sink = fit_design();
  const RunQualityRow& row = sink->quality.at(0);
  EXPECT_EQ(row.scan_count, 32);
  EXPECT_EQ(row.df, 30);
  EXPECT_EQ(row.max_fd, 0.3);
  // The s.d. has the scan count as its divisor.
  EXPECT_NEAR(row.tsnr, 200 / std::sqrt(5.0), 1e-3);
  EXPECT_LT(row.autocorrelation, -0.96);
  EXPECT_NEAR(sink->images["mean"][0], 200, 1e-4);
}

TEST_F(FirstLevelPass, AveragesSingleTrialEstimatesInRegions) {
  const DesignSpec design_spec{
      .convolution = {{design::Hrf::fir, 1, 2}}, .events = {{"cue"}}, .single_trials = {"cue"}};
  const EventOccurrences cue{"cue", {10, 12}, {5, 13}, {0, 0}};
  design = build_participant_design(design_spec, std::vector{&cue},
                                    {test::make_design_run("run-1", scan_count, {10, 13})});
  spec.scaling = FirstLevelSpec::Scaling::none;
  for (int voxel = 0; voxel < 3; ++voxel) {
    series[0][voxel] = constant;
    series[0][voxel][3] += 2 + voxel;
    series[0][voxel][7] += 6 + voxel;
  }
  fit_inputs.first_event_rows = {10};
  fit_inputs.list_regions = [](std::size_t) {
    return std::vector<NamedMask>{{"roi", {{{3, 1, 1}}, {0, 1}}}};
  };
  const auto sink = fit_design();
  EXPECT_THAT(sink->trial_rows, ElementsAre(testing::FieldsAre(1, 1, 5), testing::FieldsAre(2, 3, 13)));
  EXPECT_THAT(sink->region_means.at(0).second, testing::Pointwise(testing::DoubleNear(1e-4), {2.5, 6.5}));
}

struct CountingConsumer : RunConsumer {
  void add_run(std::size_t, const PreparedRun&, const ImagePass&) override { ++run_count; }
  void finish_pass(const ImagePass& pass) override { retained_count = pass.retained_runs.size(); }

  std::atomic<int> run_count = 0;
  std::size_t retained_count = SIZE_MAX;
};

TEST_F(FirstLevelPass, ReadsEachRunOnceForAllConsumersAndRetainsRunsOnlyForSpmNoise) {
  CountingConsumer first, second;
  const std::vector<RunConsumer*> consumers{&first, &second};
  run_image_pass(spec, make_inputs(), consumers);
  EXPECT_EQ(read_count, 2);
  EXPECT_EQ(first.run_count, 2);
  EXPECT_EQ(second.run_count, 2);
  EXPECT_EQ(second.retained_count, 0);
  spec.noise = FirstLevelSpec::Noise::spm_ar1;
  run_image_pass(spec, make_inputs(), consumers);
  EXPECT_EQ(second.retained_count, 2);
}

TEST_F(FirstLevelPass, ASkippedRunDoesNotReduceTheMask) {
  ImagePassInputs inputs = make_inputs();
  inputs.runs[1].read_voxels = nullptr;
  EXPECT_THAT(run_image_pass(spec, inputs, {}).voxels, ElementsAre(0, 1, 2));
}

TEST_F(FirstLevelPass, LocatesInvalidData) {
  const auto fit = [&] { fit_design(); };
  series[0] = {constant, constant, make_series(2)};
  test::expect_input_error(fit, "empty_mask", {"run-1"});
  series[1].assign(3, make_series(2) - constant);
  test::expect_input_error(fit, "invalid_value", {"run-2"});
}

TEST_F(FirstLevelPass, SpmNoiseRequiresAVoxelThatResponds) {
  spec.noise = FirstLevelSpec::Noise::spm_ar1;
  series.assign(2, std::vector(3, make_series(0)));
  test::expect_input_error([&] { fit_design(); }, "noise_estimation_failed", spec.noise_location);
}

TEST_F(FirstLevelPass, MemoryEstimateLimitsTheConcurrentRuns) {
  const PassMemory memory = estimate_pass_memory(spec, {&design, 1}, 5);
  EXPECT_EQ(memory.retained_row_count, 5 + 2 * 3);
  EXPECT_EQ(memory.transient_row_count, 32 + 30);
  const std::size_t bytes = 60'000'000 + (11 + 2 * 62) * 6400 * sizeof(float);
  EXPECT_EQ(memory.choose_run_concurrency(6400, bytes), 2);
  EXPECT_EQ(memory.choose_run_concurrency(6400, bytes - 1), 1);
  spec.noise = FirstLevelSpec::Noise::spm_fast;
  EXPECT_EQ(estimate_pass_memory(spec, {&design, 1}, 0).retained_row_count, 2 * (3 + 32));
}

TEST(QualitySummary, MotionExcludesTheDummyVolumesAndTheNextScan) {
  const MotionSummary motion = summarise_motion(std::vector<double>{9, 9, 0.25, 0.75}, 1);
  EXPECT_EQ(motion.mean, 0.5);
  EXPECT_EQ(motion.max, 0.75);
  EXPECT_TRUE(std::isnan(summarise_motion({}, 0).mean));
}

TEST(QualitySummary, AggregatesAndFlagsRuns) {
  const std::vector<RunQualityRow> runs{{"1", 100, 20, 0.5, 1, 1000, 100, 0.25},
                                        {"2", 100, 21, 1, 3, 700, 50, 0.75},
                                        {"3", 100, 0, 0, 2, 1000, 120, 0.5},
                                        {"skipped", 100}};
  EXPECT_THAT(aggregate_run_quality(runs), testing::FieldsAre("", "", 4, 41, 0.5, 3, 700, 90, 0.5));
  const QualityMedians medians = compute_quality_medians(runs);
  EXPECT_THAT(medians, testing::FieldsAre(100, 1000));
  for (std::size_t run = 0; run < runs.size(); ++run)
    EXPECT_THAT(flag_run_quality(runs[run], medians),
                testing::FieldsAre(run == 1, run == 1, run == 1, run == 1));
}

}  // namespace
}  // namespace deltabold::analysis
