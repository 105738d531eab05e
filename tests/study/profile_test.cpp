#include "deltabold/study/profile.hpp"

#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/core/text.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct SimulatedRun {
  std::size_t participant = 0;
  std::size_t number = 0;
  std::map<std::string, std::vector<std::string>> columns;
  std::vector<double> onsets;

  void truncate_trials(std::size_t trial_count) {
    onsets.resize(trial_count);
    for (auto& column : columns) column.second.resize(trial_count);
  }
  void scale_column(const std::string& name, double factor) {
    for (std::string& cell : columns[name]) cell = format_number(factor * parse_number(cell).value_or(0));
  }
};

/// Participants differ in speed and in their rate of reward, as real ones do.
std::vector<SimulatedRun> simulate_runs(std::uint64_t seed, std::size_t participant_count,
                                        std::size_t run_count) {
  Random random(seed, "profile");
  std::vector<SimulatedRun> runs;
  for (std::size_t participant = 1; participant <= participant_count; ++participant) {
    const double speed = std::exp(random.draw_normal(0, 0.3)),
                 reward_rate = 0.3 + 0.5 * random.draw_uniform();
    for (std::size_t number = 1; number <= run_count; ++number) {
      SimulatedRun& run = runs.emplace_back(SimulatedRun{participant, number});
      for (int trial = 0; trial < 40; ++trial) {
        run.onsets.push_back(6 * trial + 2 * random.draw_uniform());
        run.columns["reward"].emplace_back(random.chance(reward_rate) ? "1" : "0");
        run.columns["choice"].emplace_back(random.chance(0.7) ? "left" : "right");
        run.columns["rt"].push_back(format_number(speed * std::exp(random.draw_normal(0, 0.4))));
        run.columns["stimulus"].push_back("image" + std::to_string(random.draw_index(200)));
        run.columns["age"].push_back(std::to_string(participant == 1 ? 8 : 60));
      }
    }
  }
  return runs;
}

/// "kind: scope" for each warning.
std::vector<std::string> list_warnings(const std::vector<SimulatedRun>& runs) {
  std::vector<study::RunProfile> profiles;
  for (const SimulatedRun& run : runs) {
    const std::string participant = "sub-" + std::to_string(run.participant);
    study::RunProfile& profile = profiles.emplace_back(study::RunProfile{
        participant + "_run-" + std::to_string(run.number), participant, true, run.onsets.size()});
    for (const auto& [name, cells] : run.columns) profile.columns[name] = study::profile_column(cells);
    profile.covered_seconds = study::measure_covered_time(run.onsets);
    profile.scan_seconds = 250;
  }
  std::vector<std::string> texts;
  for (const Diagnostic& warning : study::compare_runs(profiles))
    texts.push_back(warning.kind + ": " + join_strings(warning.scope));
  return texts;
}

TEST(StudyProfile, CleanStudiesGiveNoWarning) {
  for (std::uint64_t seed = 1; seed <= 100; ++seed)
    EXPECT_THAT(list_warnings(simulate_runs(seed, 1 + seed % 12, 1 + seed % 5)), IsEmpty()) << seed;
}

TEST(StudyProfile, DifferencesOfDesignGiveNoWarning) {
  std::vector<SimulatedRun> runs = simulate_runs(1, 8, 5);
  for (SimulatedRun& run : runs) {
    if (run.number == 5) run.truncate_trials(15);
    if (run.number == 2) run.scale_column("reward", 10);
    if (run.participant % 2 == 0) run.scale_column("rt", 1000);
  }
  EXPECT_THAT(list_warnings(runs), IsEmpty());
}

TEST(StudyProfile, SecondVersionOfTaskHasNoAtypicalTrialCount) {
  std::vector<SimulatedRun> runs = simulate_runs(1, 120, 1);
  for (std::size_t i = 0; i < 20; ++i) runs[i].truncate_trials(20);
  EXPECT_THAT(list_warnings(runs), testing::Each(testing::StartsWith("atypical_time_coverage")));
}

TEST(StudyProfile, ReportsAtypicalRun) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    const auto list_after = [&](const std::function<void(SimulatedRun&)>& change) {
      std::vector<SimulatedRun> runs = simulate_runs(seed, 2 + seed, 2);
      change(runs[3]);
      return list_warnings(runs);
    };
    EXPECT_THAT(list_after([](SimulatedRun& run) { run.scale_column("reward", 100); }),
                ElementsAre("atypical_labels: sub-2_run-2 (100)"));
    EXPECT_THAT(list_after([](SimulatedRun& run) {
                  std::ranges::replace(run.columns["reward"], std::string("0"), std::string("-1"));
                }),
                ElementsAre("atypical_labels: sub-2_run-2 (-1)"));
    EXPECT_THAT(list_after([](SimulatedRun& run) { run.columns["choice"][5] = "rihgt"; }),
                ElementsAre("atypical_labels: sub-2_run-2 (rihgt)"));
    EXPECT_THAT(list_after([](SimulatedRun& run) { run.scale_column("rt", 1000); }),
                ElementsAre(testing::StartsWith("atypical_scale: sub-2_run-2")));
    EXPECT_THAT(list_after([](SimulatedRun& run) { run.columns["rt"][5] = "-999"; }),
                ElementsAre("atypical_value: sub-2_run-2 (-999)"));
    EXPECT_THAT(list_after([](SimulatedRun& run) { run.truncate_trials(20); }),
                ElementsAre(testing::StartsWith("atypical_time_coverage: sub-2_run-2"),
                            "atypical_trial_count: sub-2_run-2 (20)"));
  }
}

TEST(StudyProfile, ReportsParticipantWithMissingRun) {
  std::vector<SimulatedRun> runs = simulate_runs(1, 5, 4);
  runs.erase(runs.begin() + 5);
  EXPECT_THAT(list_warnings(runs), ElementsAre("atypical_trial_count: sub-2 (120)"));
}

TEST(StudyProfile, RowsWithoutTimesMayRepeatByChance) {
  EXPECT_EQ(study::count_repeated_rows({1, 2, 1, 3}, true), 1U);
  EXPECT_EQ(study::count_repeated_rows({1, 2, 1, 2}, false), 0U);
  std::vector<std::size_t> doubled(40);
  for (std::size_t i = 0; i < doubled.size(); ++i) doubled[i] = i / 2;
  EXPECT_EQ(study::count_repeated_rows(doubled, false), 20U);
}

}  // namespace
}  // namespace deltabold::test
