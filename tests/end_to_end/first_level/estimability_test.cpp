#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "deltabold/core/random.hpp"
#include "tests/end_to_end/first_level/maps.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using testing::Each;
using testing::FloatNear;
using testing::Not;

constexpr std::size_t scan_count = 100;

/// Each voxel responds with 1% to a cue, and with 1% per unit of its modulator x, in noise of 0.1%.
class RunEstimability : public testing::Test, protected Workspace {
 protected:
  /// The run has `kept_count` scans that are not censored.
  void write_run(int subject, int index, double x_sd, std::size_t kept_count = scan_count) const {
    const std::string stem = fmt::format("sub-{:02}_run-{}", subject, index);
    Random random(1, stem);
    std::vector<double> onsets, heights;
    std::string events = "onset\tduration\tx\n", confounds = "framewise_displacement\n";
    for (int trial = 0; trial < 20; ++trial) {
      const double x = x_sd * (trial % 4 < 2 ? 1 : -1) * (1 + trial % 2);
      events += fmt::format("{}\t0\t{}\n", onsets.emplace_back(4 + 9 * trial + random.draw_uniform(0, 3)), x);
      heights.push_back(1 + x);
    }
    const io::Grid grid{.shape = {3, 3, 3}};
    const std::vector<double> response = make_impulse_regressor(onsets, heights, scan_count);
    std::vector<float> values;
    for (std::size_t scan = 0; scan < scan_count; ++scan) {
      confounds += scan * kept_count % scan_count < kept_count ? "0.1\n" : "0.9\n";
      for (std::size_t voxel = 0; voxel < grid.size(); ++voxel)
        values.push_back(float(random.draw_normal(100 + response[scan], 0.1)));
    }
    write_file(stem + ".tsv", events);
    write_file(stem + "_confounds.tsv", confounds);
    io::write_image(*this / (stem + ".nii"), grid, values);
  }

  static std::string make_config(const std::string& first_level,
                                 const std::string& events = "cue: {modulators: {x: x}}") {
    return "dataset: {events: 'sub-{subject}_run-{run}.tsv', bold: 'sub-{subject}_run-{run}.nii', tr: 2, "
           "start_time: 1, "
           "confounds: 'sub-{subject}_run-{run}_confounds.tsv'}\nexport: [spm]\n"
           "first_level: {confounds: [], censor: 0.5, " +
           first_level + "}\ndesigns: {d: {events: {" + events + "}}}\n";
  }
  std::filesystem::path get_map_path(const std::string& contrast) const {
    return get_statmap_path(*this / "out", "d", contrast, "effect");
  }
  std::vector<std::string> read_used_runs(const std::string& contrast) const {
    return nlohmann::json::parse(
        read_file(get_map_path(contrast).replace_extension().replace_extension(".json")))["Runs"];
  }
  std::string read_batch() const {
    return read_file(*this / "out/designs/d/export/spm/sub-01/sub_01_batch.m");
  }
};

TEST_F(RunEstimability, NegligibleModulatorExcludesRunUnderEveryCombineMethod) {
  write_run(1, 1, 1);
  write_run(1, 2, 1e-6);
  for (const std::string combine : {"precision", "mean", "one_model"}) {
    run_command(make_config("combine: " + combine), "first-level");
    // About five standard errors.
    EXPECT_THAT(read_image_values(get_map_path("x")), Each(FloatNear(1, 0.08))) << combine;
    EXPECT_THAT(read_used_runs("x"), testing::ElementsAre("sub-01_run-1"));
    EXPECT_EQ(read_used_runs("cue").size(), 2);
  }
  EXPECT_THAT(read_batch(),
              contains_substrings({"'cue', 'weights', [0.5 0 0.5]", "'x', 'weights', [0 1 0]"}));
}

TEST_F(RunEstimability, NegligibleModulatorOmitsMapAndKeepsContrastNumbers) {
  for (const int subject : {1, 2, 3}) write_run(subject, 1, subject == 1 ? 1e-6 : 1);
  EXPECT_THAT(run_command(make_config(""), "first-level"),
              contains_substrings({"no run can estimate d.x", "sub-01"}));
  EXPECT_FALSE(std::filesystem::exists(get_map_path("x")));
  EXPECT_THAT(read_batch(), contains_substrings({"fcon = struct('name', 'x (not estimable)'"}));
}

TEST_F(RunEstimability, LowDfRunDoesNotAffectMapsOfOtherRuns) {
  for (const std::string settings : {"combine: precision", "combine: one_model, noise: spm_ar1"}) {
    std::filesystem::remove(*this / "sub-01_run-2.tsv");
    std::filesystem::remove(*this / "sub-01_run-2.nii");
    std::filesystem::remove(*this / "sub-01_run-2_confounds.tsv");
    write_run(1, 1, 1);
    run_command(make_config(settings), "first-level");
    const std::vector<float> expected = read_image_values(get_statmap_path(*this / "out", "d", "x", "t"));
    for (const std::size_t kept_count : {0, 5, 8}) {
      write_run(1, 2, 1, kept_count);
      EXPECT_THAT(run_command(make_config(settings), "first-level"),
                  contains_substrings({"too few degrees of freedom", "sub-01_run-2"}));
      EXPECT_EQ(read_image_values(get_statmap_path(*this / "out", "d", "x", "t")), expected) << settings;
      EXPECT_THAT(read_batch(), Not(contains_substrings({"run-2"})));
    }
  }
}

TEST_F(RunEstimability, BarelySampledSingleTrialIsMissing) {
  write_run(1, 1, 1);
  write_file("sub-01_run-1.tsv", read_file(*this / "sub-01_run-1.tsv") + "198.5\t0\t0\n");
  std::string config = make_config("", "cue: {}");
  run_command(config.insert(config.rfind("events:"), "single_trials: [cue], "), "first-level");
  const io::Image trials =
      io::read_image(*this / "out/designs/d/sub-01/sub-01_run-1_event-cue_trials.nii.gz");
  EXPECT_TRUE(std::isfinite(trials.get_volume(19)[0]));
  EXPECT_TRUE(std::isnan(trials.get_volume(20)[0]));
}

TEST_F(RunEstimability, CheckRejectsDesignInestimableForAllParticipants) {
  write_run(1, 1, 1);
  EXPECT_THAT(expect_input_error(make_config("", "cue: {}, outcome: {}"), "check"),
              contains_substrings({"study.yaml:5:", "cue, outcome"}));
  EXPECT_THAT(run_command(make_config("", "cue: {modulators: {x: x, twice: 2 * x}}"), "check"),
              contains_substrings({"warning", "d.x", "d.twice"}));
  run_command(make_config("", "cue: {}, outcome: {onset: onset + 3 + x}"), "check");
}

TEST_F(RunEstimability, RemedyForFirBinsBelowTrPasses) {
  write_run(1, 1, 1);
  EXPECT_THAT(expect_input_error(make_config("hrf: fir, fir: {bins: 200}"), "check"),
              contains_substrings({"first_level.fir.bins to 10 and first_level.fir.length to 20"}));
  run_command(make_config("hrf: fir, fir: {bins: 10, length: 20}"), "check");
}

}  // namespace
}  // namespace deltabold::test
