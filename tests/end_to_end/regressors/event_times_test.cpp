// Onsets and durations in the wrong unit or on the wrong clock, and the remedies for them.

#include <fmt/core.h>

#include <regex>

#include "deltabold/core/random.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using testing::Not;

struct Trial {
  double onset, duration, feedback;
};

/// Two runs of 20 simulated trials in 300 s.
class EventTimes : public testing::Test, protected Workspace {
 protected:
  using Encoder = std::function<Trial(const Trial&)>;

  void SetUp() override {
    Random random(1, "trials");
    for (int i = 0; i < 20; ++i) {
      const double onset = i == 0 ? 0 : 13.5 * i + random.draw_uniform(0, 2);
      trials.push_back({onset, random.draw_uniform(1, 3), onset + random.draw_uniform(3, 6)});
    }
    write_runs(std::identity());
  }
  void write_run(int run, const Encoder& encode) const {
    std::string text = "onset duration feedback run_label\n";
    for (const Trial& trial : trials) {
      const Trial encoded = encode(trial);
      text += fmt::format("{} {} {} r{}\n", encoded.onset, encoded.duration, encoded.feedback, run);
    }
    write_table(fmt::format("run{}.tsv", run), text);
  }
  void write_runs(const Encoder& encode) const {
    for (const int run : {1, 2}) write_run(run, encode);
  }
  static std::string make_config(const std::string& events, const std::string& dataset = "scans: 150") {
    return fmt::format(
        "dataset: {{events: 'run{{run}}.tsv', tr: 2, start_time: 1, {}}}\ndesigns: {{d: {{events: "
        "{{{}}}}}}}\n",
        dataset, events);
  }
  /// The keys that the remedy in `log` says to write, as the items of a YAML map.
  static std::string parse_remedy(const std::string& log) {
    std::smatch match;
    EXPECT_TRUE(std::regex_search(log, match, std::regex(", write (.*)"))) << log;
    return std::regex_replace(match[1].str(), std::regex(" and (?=\\w+:)"), ", ");
  }
  std::vector<double> read_regressor(const std::string& name) const {
    return read_design("sub-01_run-1").get_numbers(name);
  }

  std::vector<Trial> trials;
};

TEST_F(EventTimes, RemedyForEachEncodingOfOnsetAndDurationRestoresRegressor) {
  EXPECT_THAT(run_command(make_config("cue: {}")), Not(contains_substrings({"warning"})));
  const std::vector<double> expected = read_regressor("cue");
  const std::vector<Encoder> encoders{[](Trial t) {
                                        return Trial{t.onset * 1000, t.duration * 1000};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset * 10'000, t.duration * 10'000};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset / 60, t.duration};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset + 51'000, t.duration};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset * 1000 + 7e6, t.duration * 1000};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset, t.duration * 1000};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset, t.onset + t.duration};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset * 1000, (t.onset + t.duration) * 1000};
                                      }};
  for (const Encoder& encode : encoders) {
    write_runs(encode);
    const std::string remedy = parse_remedy(expect_input_error(make_config("cue: {}")));
    EXPECT_THAT(run_command(make_config("cue: {" + remedy + "}")), Not(contains_substrings({"warning"})))
        << remedy;
    EXPECT_THAT(read_regressor("cue"), is_close_to(expected)) << remedy;
  }
}

TEST_F(EventTimes, RemedyForEachEncodingOfSecondOnsetRestoresRegressor) {
  std::vector<double> onsets(trials.size());
  std::ranges::transform(trials, onsets.begin(), &Trial::feedback);
  const std::vector<Encoder> encoders{[](Trial t) {
                                        return Trial{t.onset, t.duration, t.feedback * 1000};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset, t.duration, t.feedback - t.onset};
                                      },
                                      [](Trial t) {
                                        return Trial{t.onset, t.duration, (t.feedback - t.onset) * 1000};
                                      }};
  for (const Encoder& encode : encoders) {
    write_runs(encode);
    const std::string remedy =
        parse_remedy(expect_input_error(make_config("cue: {}, outcome: {onset: feedback}")));
    run_command(make_config("cue: {}, outcome: {" + remedy + "}"));
    EXPECT_THAT(read_regressor("outcome"), is_close_to(make_impulse_regressor(onsets, {}, 150))) << remedy;
  }
}

TEST_F(EventTimes, PlaceholderOnsetIsRejectedAtItsRow) {
  trials[7].feedback = 0;
  write_runs(std::identity());
  const std::string log = expect_input_error(make_config("outcome: {onset: feedback}"));
  EXPECT_THAT(log, contains_substrings({"run1.tsv:9", "its trial begins"}));
  EXPECT_EQ(parse_remedy(log), "where: feedback > 0");
  run_command(make_config("outcome: {onset: feedback, where: feedback > 0}"));
}

TEST_F(EventTimes, LateOnsetsAndSingleLongDurationsOnlyWarn) {
  trials[3].feedback += 100;
  trials[5].duration = 99;
  write_run(2, std::identity());
  EXPECT_THAT(run_command(make_config("cue: {}, outcome: {onset: feedback}")),
              contains_substrings(
                  {"outside their own trials: sub-01_run-2 (1)", "later occurrences: sub-01_run-2 (1)"}));
}

TEST_F(EventTimes, AbortedScanIsToBeExcludedAndNeverRescaled) {
  const std::string log = expect_input_error(make_config("cue: {}", "scans: [150, 50]"));
  EXPECT_THAT(log, testing::AllOf(contains_substrings({"list sub-01_run-2 under dataset.exclude"}),
                                  Not(contains_substrings({"1000"}))));
  run_command(make_config("cue: {}", "scans: [150, 50], exclude: {sub-01_run-2: aborted}"));
  EXPECT_THAT(expect_input_error(make_config("cue: {onset: onset / 1000}")),
              contains_substrings({"between 0 and 0.2", "write onset: onset\n"}));
}

TEST_F(EventTimes, OneRunInMillisecondsIsNotRemediedForAll) {
  write_run(2, [](Trial t) { return Trial{t.onset * 1000, t.duration}; });
  EXPECT_THAT(expect_input_error(make_config("cue: {}")),
              testing::AllOf(contains_substrings({"milliseconds in these runs alone"}),
                             Not(contains_substrings({"write"}))));
}

TEST_F(EventTimes, PlaceholderDurationOfMissedTrialIsRejected) {
  trials[5].duration = 999;
  write_runs(std::identity());
  const std::string misses = "trials: {missed: duration == 999}";
  EXPECT_THAT(expect_input_error(make_config("cue: {}") + misses),
              contains_substrings({"run1.tsv:7", "duration: 0"}));
  run_command(make_config("cue: {}, missed: {duration: 0}") + misses);
}

TEST_F(EventTimes, SingleWrongValueIsNotRemediedByConversionOfAll) {
  trials[9].feedback /= 10;
  trials[4].duration = 9999;
  write_runs(std::identity());
  EXPECT_THAT(expect_input_error(make_config("cue: {}, outcome: {onset: feedback}")),
              testing::AllOf(contains_substrings({"run1.tsv:6", "run1.tsv:11", "correct the value"}),
                             Not(contains_substrings({"/ 1000"}))));
}

}  // namespace
}  // namespace deltabold::test
