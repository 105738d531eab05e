#include "deltabold/analysis/neural/time_course.hpp"

#include <gmock/gmock.h>

#include <array>
#include <numeric>

#include "tests/analysis/neural_inputs.hpp"
#include "tests/support/designs.hpp"

namespace deltabold::test::neural {
namespace {

using testing::ElementsAre;

/// At 0, 2 and 4 s from the onset.
constexpr std::array<double, 3> response{1, 4, 2};

analysis::EventOnsets make_event(const std::string& name, const std::vector<double>& onsets) {
  std::vector<std::size_t> indices(onsets.size());
  std::iota(indices.begin(), indices.end(), 0);
  return {name, true, onsets, {indices}, [name, onsets](const std::vector<std::size_t>& occurrences) {
            design::Condition condition{name, {}, std::vector<double>(occurrences.size())};
            for (const std::size_t index : occurrences) condition.onsets.push_back(onsets[index]);
            return condition;
          }};
}

class TimeCourseAnalysis : public testing::Test {
 protected:
  /// Adds 24 events, whose intervals cycle through `intervals`. Their sizes alternate between 1 and 2.
  void add_events(const std::vector<double>& intervals) {
    for (std::size_t index = 0; index < 24; ++index) {
      onsets.push_back(index == 0 ? 10 : onsets.back() + intervals[index % intervals.size()]);
      sizes.push_back(double(1 + index % 2));
    }
  }

  analysis::LockedEvent make_locked_event() const {
    return {event_spec, sample.selected_subjects, [this](std::size_t) {
              analysis::LockedSubject subject{
                  {sampling},
                  {make_event("cue", onsets)},
                  [this] { return expr::to_column(sizes); },
                  [this] {
                    return make_design(
                        {make_run("run-1", sampling, {{"cue", onsets, std::vector<double>(onsets.size())}})});
                  }};
              subject.events.insert(subject.events.end(), other_events.begin(), other_events.end());
              return subject;
            }};
  }

  /// Subject i responds with (i + 1) * size * `response`.
  analysis::TimeCourseResult estimate_responses(bool uses_deconvolution) {
    const auto make_signal = [this](std::size_t subject) {
      Eigen::VectorXd signal = Eigen::VectorXd::Zero(scan_count);
      for (std::size_t index = 0; index < onsets.size(); ++index) {
        for (int lag = 0; lag < 3; ++lag)
          signal(int(onsets[index] / 2) + lag) += double(subject + 1) * sizes[index] * response[lag];
      }
      return signal;
    };
    return analysis::estimate_time_course({"cue", config_location, uses_deconvolution}, make_locked_event(),
                                          sample, make_series(sample, 1e-3, make_signal), diagnostics);
  }

  /// The participants' gains, averaged over sessions, are 1.5 and 3.5: their mean is 2.5 and its s.e.m. is 1.
  static void expect_simulated_response(const analysis::TimeCourseResult& result) {
    ASSERT_EQ(result.group.size(), 12U);
    for (std::size_t row = 0; row < 6; ++row) {
      const double amplitude = (row < 3 ? 1 : 2) * response[row % 3];
      EXPECT_EQ(result.group[row].level, row < 3 ? "1" : "2");
      EXPECT_EQ(result.group[row].time, double(2 * (row % 3)));
      EXPECT_EQ(result.group[row].n, 2);
      EXPECT_NEAR(result.group[row].mean, 2.5 * amplitude, 0.01);
      EXPECT_NEAR(result.group[row].sem, amplitude, 0.01);
      EXPECT_EQ(result.values[row].event_count, 12U);
      EXPECT_EQ(result.group[6 + row].n, 0);
    }
  }

  const analysis::NeuralSample sample = make_sample(2, 2);
  analysis::LockedEventSpec event_spec{.event_name = "cue",
                                       .window_start = 0,
                                       .window_end = 4,
                                       .step = 2,
                                       .event_location = {"study.yaml", 8},
                                       .window_location = {"study.yaml", 9}};
  std::vector<double> onsets, sizes;
  std::vector<analysis::EventOnsets> other_events;
  Diagnostics diagnostics;
};

TEST_F(TimeCourseAnalysis, DeconvolvesOverlappingResponsesAndAveragesSessions) {
  add_events({2, 4, 14, 2, 10});
  expect_simulated_response(estimate_responses(true));
  EXPECT_THAT(list_warning_kinds(diagnostics), ElementsAre("roi_coverage"));
}

TEST_F(TimeCourseAnalysis, AveragesSeparateResponses) {
  add_events({12});
  expect_simulated_response(estimate_responses(false));
}

TEST_F(TimeCourseAnalysis, WarnsOfCollinearLags) {
  // Each event of size 2 follows one of size 1 by one scan.
  add_events({20, 2});
  estimate_responses(true);
  EXPECT_THAT(list_warning_kinds(diagnostics), ElementsAre("incomplete_time_course", "roi_coverage"));
}

TEST_F(TimeCourseAnalysis, SplitsManyValuesAtMedianAndShiftsTimesToScans) {
  add_events({12});
  std::iota(sizes.begin(), sizes.end(), 0);
  for (double& onset : onsets) onset -= 0.5;
  const analysis::LockedEvent event = make_locked_event();
  EXPECT_THAT(event.get_levels(), ElementsAre("low", "high"));
  EXPECT_THAT(event.build_locked_design(0).event_counts, ElementsAre(12, 12));
  EXPECT_THAT(event.get_times(), ElementsAre(0.5, 2.5, 4.5));
}

TEST_F(TimeCourseAnalysis, OmitsRegressorOfEventAtFixedLag) {
  add_events({12});
  std::vector<double> fixed = onsets, jittered = onsets;
  for (std::size_t index = 0; index < onsets.size(); ++index) {
    fixed[index] += 1;
    jittered[index] += double(1 + index % 5);
  }
  other_events = {make_event("fixed", fixed), make_event("jittered", jittered)};
  const analysis::LockedEvent event = make_locked_event();
  EXPECT_THAT(event.get_fixed_lag_events(), ElementsAre("fixed"));
  const Eigen::MatrixXd shared = event.build_locked_design(0).columns[0].shared;
  EXPECT_TRUE(shared.col(0).isZero());
  EXPECT_FALSE(shared.col(1).isZero());
}

TEST_F(TimeCourseAnalysis, RejectsAbsentEventInvalidWindowAndSaturatedDesign) {
  expect_error([&] { make_locked_event(); }, "invalid_config", event_spec.event_location);
  add_events({2, 4, 14, 2, 10});
  event_spec.window_end = 400;
  expect_error([&] { make_locked_event(); }, "invalid_config", event_spec.window_location);
  event_spec.window_start = -20;
  event_spec.window_end = 300;
  expect_error(
      [&] {
        analysis::build_time_course_design({"cue", config_location}, make_locked_event(), 0);
      },
      "insufficient_df", config_location);
}

}  // namespace
}  // namespace deltabold::test::neural
