#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/random.hpp"
#include "deltabold/roi/region.hpp"
#include "deltabold/stats/classical.hpp"
#include "tests/end_to_end/neural/study.hpp"

namespace deltabold::test {
namespace {

using testing::Each;
using testing::HasSubstr;

const std::string kappa_sweep =
    "sweeps: {kappa: {parameter: pg.kappa, effect: policy.delta, rois: striatum}}";

/// The last row is the design as fitted.
double read_group_peak(const Workspace& study) {
  const io::Table group = study.read_result("sweeps/group.tsv");
  const std::vector<double> evidence = group.get_numbers("log_evidence");
  return group.get_numbers(
      "value")[std::max_element(evidence.begin(), evidence.end() - 1) - evidence.begin()];
}

TEST(Sweep, PeaksAtSimulatedWeight) {
  const BanditStudy study({.kappa = "0.7"});
  study.run_analysis(kappa_sweep, "rois: striatum");
  EXPECT_NEAR(read_group_peak(study), 0.7, 0.11);  // one step of the grid
}

TEST(Sweep, PeaksAtSimulatedLearningRateForAnyGivenValue) {
  const BanditStudy study({.signal = q_errors, .noise = 0.7});
  std::string config = BanditStudy::make_config(
      "sweeps: {alpha: {parameter: q.alpha, effect: errors.c, range: [0.1, 0.9], points: 9, rois: striatum}}",
      "rois: striatum");
  study.run_command(config.replace(config.find("alpha: 0.4"), 10, "alpha: 0.9"), "group");
  EXPECT_NEAR(read_group_peak(study), 0.4, 0.11);
  EXPECT_THAT(study.read_result("sweeps/peaks.tsv").get_numbers("fitted"), Each(0.9));
}

TEST(Sweep, HasNoEvidenceOrPeakWhereRegressorIsConstant) {
  const BanditStudy study({.participant_count = 4, .runs = 1});
  std::string config = BanditStudy::make_config(
      "sweeps: {value: {parameter: q.alpha, effect: errors.u, values: [0, 0.3, 0.9]},\n"
      "  reward: {parameter: q.alpha, effect: errors.c, values: [0, 0.3, 0.9]}}");
  const std::string modulators = "c: q.pe_chosen, u: q.pe_unchosen";
  config.replace(config.find(modulators), modulators.size(), "c: reward, u: q.q_chosen");
  study.run_command(config.replace(config.find("alpha_unchosen: 0.4"), 19, "alpha_unchosen: 0"), "group");
  const io::Table values = study.read_result("sweeps/values.tsv");
  EXPECT_THAT(select_numbers(values, "log_evidence", {{"value", "0"}}),
              testing::AllOf(testing::SizeIs(16), Each(testing::IsNan())));
  EXPECT_THAT(select_numbers(values, "effect", {{"value", "0"}, {"sweep", "reward"}}),
              Each(testing::Not(testing::IsNan())));
  EXPECT_THAT(study.read_result("sweeps/peaks.tsv").get_numbers("peak"), Each(testing::AnyOf(0.3, 0.9)));
}

TEST(Sweep, RecoversParticipantWeightsAndMatchesRoiEffect) {
  const BanditStudy study({.noise = 0.3});
  study.run_analysis(kappa_sweep, "rois: striatum, noise: none, combine: mean");
  EXPECT_THAT(study.read_result("sweeps/peaks.tsv").get_numbers("peak"),
              is_close_to(io::read_table(study / "bids/participants.tsv").get_numbers("true_kappa"), 0.11));
  // With equal weights the fit is linear, so the effect of the mean is the mean of the effects.
  EXPECT_THAT(select_numbers(study.read_result("sweeps/values.tsv"), "effect", {{"value", "n/a"}}),
              is_close_to(select_numbers(study.read_result("rois/values.tsv"), "value",
                                         {{"roi", "striatum"}, {"effect", "policy.delta"}})));
}

TEST(Sweep, IsDrawnInNatsOfRoisMeanSignalAndNotPerVoxel) {
  const BanditStudy study({.participant_count = 3, .runs = 2});
  study.run_command(BanditStudy::make_config(kappa_sweep, "rois: striatum") + "\nreport: {viewer: false}",
                    "report");
  EXPECT_THAT(read_file(study / "out/figures/sweep_kappa.svg"), contains_substrings({"Log evidence (nats)"}));
}

TEST(RoiRestriction, FitsOnlyRoiVoxelsWithIdenticalValues) {
  const BanditStudy study({.participant_count = 3, .runs = 2});
  const std::string file =
      "out/designs/policy/sub-02/sub-02_task-bandit_contrast-delta_stat-t_statmap.nii.gz";
  study.run_analysis("", "smoothing: 12, noise: none");
  const io::Image whole = io::read_volume(study / file);
  study.run_analysis("", "smoothing: 12, noise: none, rois: [striatum, elsewhere]");
  const io::Image part = io::read_volume(study / file);

  const space::Mask rois = space::unite_masks(roi::make_sphere(whole.grid, {12, 10, -6}, 15),
                                              roi::make_sphere(whole.grid, {30, -60, 30}, 20));
  EXPECT_EQ(std::ranges::count_if(part.values, [](float t) { return !std::isnan(t); }), rois.size());
  EXPECT_THAT(rois.gather_values(part.values),
              testing::Pointwise(testing::FloatNear(1e-4), rois.gather_values(whole.values)));
}

TEST(Crossover, GivesSimulatedDifferenceBetweenSessions) {
  const TemporaryDirectory directory;
  std::string simulation = read_file(get_source_directory() / "configs/simulations/crossover.yaml");
  simulation.replace(simulation.find("voxel_mm: 6"), 11, "voxel_mm: 9");
  run_expecting_success({"simulate", directory.write_file("configs/simulations/crossover.yaml", simulation)});
  run_expecting_success(
      {"group", directory.write_file("configs/crossover.yaml",
                                     read_file(get_source_directory() / "configs/crossover.yaml") +
                                         "time_courses: {drug: {event: outcome, by: drug}}\n"
                                         "sweeps: {alpha: {parameter: q.alpha, effect: delta, points: 2}}")});
  const auto read_table = [&](const std::string& name) {
    return io::read_table(directory / ("results/crossover/" + name));
  };
  EXPECT_THAT(read_table("study/sub-01/sub-01_sessions.tsv").get_cells("drug"),
              testing::ElementsAre("placebo", "levodopa"));
  EXPECT_THAT(read_table("study/sub-02/sub-02_sessions.tsv").get_cells("drug"),
              testing::ElementsAre("levodopa", "placebo"));

  const io::Table tests = read_table("analysis/rois/tests.tsv");
  const Row drug{{"effect", "errors.delta"}, {"test", "drug"}};
  EXPECT_EQ(select_number(tests, "n", drug), 16);
  EXPECT_LT(select_number(tests, "ci_low", drug), 0.3);
  EXPECT_GT(select_number(tests, "ci_high", drug), 0.3);
  EXPECT_LT(select_number(tests, "p", drug), 0.001);
  EXPECT_THAT(read_table("analysis/time_courses/group.tsv").get_numbers("n"), Each(16));
  EXPECT_THAT(read_table("analysis/sweeps/group.tsv").get_numbers("n"), Each(16));
}

TEST(TimeCourse, ShowsSimulatedResponseAtEachLevel) {
  const BanditStudy study({.signal = "2 * reward", .noise = 0.5});
  const std::string log = study.run_analysis(
      "time_courses: {reward: {event: plain.outcome, by: reward, window: [-4, 24], rois: striatum}}",
      "rois: striatum");
  EXPECT_THAT(log, HasSubstr("includes the response to cue"));
  const io::Table group = study.read_result("time_courses/group.tsv");
  std::vector<double> difference = select_numbers(group, "mean", {{"level", "1"}}), expected;
  std::ranges::transform(difference, select_numbers(group, "mean", {{"level", "0"}}), difference.begin(),
                         std::minus());
  for (const double time : select_numbers(group, "time", {{"level", "1"}})) {
    double& mean = expected.emplace_back();
    for (int i = 0; i < 20; ++i) mean += 2 * compute_canonical_response(time - 0.95 + 0.1 * i) / 20;
  }
  // The response peaks at 1.9, and a difference has a standard error of about 0.03.
  EXPECT_THAT(difference, is_close_to(expected, 0.12));
}

/// One run without noise: `scans` scans of 2 s, whose voxels are all 100 plus `signal`.
class ExactStudy : public Workspace {
 public:
  static constexpr std::size_t scans = 200;

  ExactStudy(const std::string& events, const std::vector<double>& signal) {
    write_table("sub-01_events.tsv", "onset kind size\n" + events);
    io::Grid grid{.shape = {2, 2, 2}, .space_code = 1};
    for (int axis = 0; axis < 3; ++axis) grid.affine[axis][axis] = 2;
    io::ImageWriter image(*this / "sub-01_bold.nii", grid, {scans, 2});
    for (const double value : signal) image.write_volumes(std::vector(grid.size(), float(100 + value)));
    image.close();
  }

  std::string run_analysis(const std::string& course) const {
    return run_command(R"(
dataset: {events: "sub-{subject}_events.tsv", bold: "sub-{subject}_bold.nii"}
designs:
  d: {events: {a: {where: kind == "a", duration: 0, modulators: {m: size}}, b: {where: kind == "b", duration: 0}}}
first_level: {scaling: none, high_pass: 0, noise: none}
rois: {all: {sphere: [0, 0, 0], radius: 10}}
time_courses: {t: {event: a, )" +
                           course + "}}",
                       "run");
  }
};

TEST(TimeCourse, DeconvolvesOverlappingResponsesAndReportsScanAlignedLags) {
  Random random(1, "onsets");
  std::string events;
  std::vector<double> onsets, heights;
  for (int onset = 10; onset < 360; onset += 2 * int(random.draw_uniform(1, 5))) {
    const bool is_a = random.chance(0.7), is_large = random.chance(0.5);
    events +=
        fmt::format("{} {} {}\n", onset, is_a ? "a" : "b", random.draw_uniform(0, 1) + (is_large ? 10 : 0));
    onsets.push_back(onset);
    heights.push_back(!is_a ? -3 : is_large ? 2 : 1);
  }
  const ExactStudy study(events, make_impulse_regressor(onsets, heights, ExactStudy::scans));
  study.run_analysis("by: size > 5, window: [0, 32]");
  const io::Table values = study.read_result("time_courses/values.tsv");
  const std::vector<double> times = select_numbers(values, "time", {{"level", "0"}});
  EXPECT_EQ(times[1], 1);  // scans are timed at their middle
  for (const int level : {0, 1}) {
    std::vector<double> expected(times.size());
    std::ranges::transform(times, expected.begin(),
                           [&](double time) { return (level + 1) * compute_canonical_response(time); });
    EXPECT_THAT(select_numbers(values, "value", {{"level", std::to_string(level)}}),
                is_close_to(expected, 1e-3));
  }
}

TEST(TimeCourse, SplitsModulatorAtItsQuantilesAndAveragesOnRequest) {
  std::string events = "390 b 0\n";
  std::vector<double> signal(ExactStudy::scans);
  for (int trial = 0; trial < 9; ++trial) {
    events += fmt::format("{} a {}\n", 11 + 40 * trial, trial * trial);
    signal[5 + 20 * trial + 2] = trial;
  }
  const ExactStudy study(events, signal);
  study.run_analysis("by: m, bins: 3, method: average, window: [4, 4.5]");
  const io::Table values = study.read_result("time_courses/values.tsv");
  EXPECT_THAT(values.get_cells("level"), testing::ElementsAre("low", "middle", "high"));
  EXPECT_THAT(values.get_numbers("n_events"), Each(3));
  const double mean = stats::summarise_values(signal).mean;
  EXPECT_THAT(values.get_numbers("value"), is_close_to({1 - mean, 4 - mean, 7 - mean}));
}

TEST(TimeCourse, IsMissingWithWarningIfEventsAreCollinear) {
  std::string events = "390 b 0\n";
  std::vector<double> onsets;
  for (int onset = -21; onset < 400; onset += 6) {
    events += fmt::format("{} a {}\n", onset, onset);
    onsets.push_back(onset);
  }
  const ExactStudy study(events, make_impulse_regressor(onsets, {}, ExactStudy::scans));
  EXPECT_THAT(study.run_analysis("window: [0, 16]"), contains_substrings({"sub-01", "too regular"}));
  EXPECT_THAT(study.read_result("time_courses/values.tsv").get_cells("value"), Each("n/a"));
}

}  // namespace
}  // namespace deltabold::test
