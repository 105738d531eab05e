#include <gmock/gmock.h>

#include <numeric>

#include "deltabold/analysis/design/event_checks.hpp"
#include "deltabold/analysis/design/modulator_scales.hpp"
#include "tests/analysis/design_inputs.hpp"

namespace deltabold::analysis {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pair;
using testing::Pointwise;

const SourceLocation event_location{"study.yaml", 5}, modulator_location{"study.yaml", 6};
const EventSpec event_spec{"cue", event_location, {{"x", modulator_location, {"x", "x_2"}}}};
const std::vector<std::string> participant_names{"sub-01", "sub-02"};

/// An impulse at 0 s in each row.
EventOccurrences make_occurrences(const std::vector<double>& values) {
  const std::vector<double> zeros(values.size());
  EventOccurrences event{"cue", std::vector<std::size_t>(values.size()), zeros, zeros, {values}};
  std::iota(event.rows.begin(), event.rows.end(), 0);
  return event;
}

std::vector<double> make_wave(Eigen::Index block_size) {
  const Eigen::VectorXd wave = test::make_square_wave(16, block_size);
  return {wave.begin(), wave.end()};
}

void expect_one_warning(const Diagnostics& diagnostics, const std::string& kind,
                        const SourceLocation& location) {
  const std::vector<Diagnostic> warnings = diagnostics.get_warnings();
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_EQ(warnings[0].kind, kind);
  EXPECT_EQ(warnings[0].location, location);
}

TEST(EventChecks, RejectsAnEventThatNeverOccurs) {
  const EventOccurrences none = make_occurrences({}), one = make_occurrences({1});
  EXPECT_NO_THROW(require_occurrences(event_spec, {&none, &one}));
  test::expect_input_error([&] { require_occurrences(event_spec, {&none}); }, "empty_event", event_location);
}

TEST(EventChecks, WarnsOfImpulsesAmongEpochs) {
  EventOccurrences event = make_occurrences({1, 2});
  Diagnostics diagnostics;
  warn_of_mixed_durations(event_spec, {&event}, false, diagnostics);
  EXPECT_TRUE(diagnostics.get_warnings().empty());
  event.durations[1] = 3;
  warn_of_mixed_durations(event_spec, {&event}, false, diagnostics);
  expect_one_warning(diagnostics, "mixed_durations", event_location);
}

TEST(EventChecks, RequiresAChoiceOfScaleAboveAFivefoldRatioOfSds) {
  const EventOccurrences unit = make_occurrences({-1, 0, 1}), fivefold = make_occurrences({-5, 0, 5}),
                         sixfold = make_occurrences({-6, 0, 6});
  EventSpec spec = event_spec;
  EXPECT_NO_THROW(check_modulator_scale(spec, 0, {&unit, &fivefold}, participant_names));
  const auto check_sixfold = [&] { check_modulator_scale(spec, 0, {&unit, &sixfold}, participant_names); };
  test::expect_input_error(check_sixfold, "invalid_config", modulator_location);
  spec.standardise = false;
  EXPECT_NO_THROW(check_sixfold());
}

TEST(EventChecks, WarnsOfAPredictionErrorThatEqualsItsOutcome) {
  const EventOccurrences event = make_occurrences(make_wave(1));
  Diagnostics diagnostics;
  check_prediction_error(event_spec, {.outcomes = {make_wave(2)}}, {&event}, diagnostics);
  EXPECT_TRUE(diagnostics.get_warnings().empty());
  check_prediction_error(event_spec, {.outcomes = {make_wave(1)}}, {&event}, diagnostics);
  expect_one_warning(diagnostics, "error_follows_outcome", modulator_location);
}

TEST(EventChecks, WarnsOfAModulatorThatCorrelatesWithUnmodelledResponseTimes) {
  EventOccurrences correlated = make_occurrences(make_wave(1)), uncorrelated = make_occurrences(make_wave(2));
  const std::vector<StudyOccurrences> occurrences{{&correlated, &uncorrelated}};
  const ResponseTimes times{"rt", {make_wave(1), make_wave(1)}};
  Diagnostics diagnostics;
  check_response_times("d", {&event_spec, 1}, occurrences, times, participant_names, diagnostics);
  expect_one_warning(diagnostics, "modulator_follows_response_time", modulator_location);
  EXPECT_THAT(diagnostics.get_warnings().at(0).scope, ElementsAre("sub-01"));

  correlated.durations = uncorrelated.durations = make_wave(1);
  Diagnostics modelled;
  check_response_times("d", {&event_spec, 1}, occurrences, times, participant_names, modelled);
  EXPECT_TRUE(modelled.get_warnings().empty());
}

TEST(ModulatorScales, TypicalSdIsTheLowerMedianOfPositiveSds) {
  const EventOccurrences constant = make_occurrences({1, 1, 1}), low = make_occurrences({-2, 0, 2}),
                         high = make_occurrences({-3, 0, 3});
  EXPECT_THAT(compute_typical_sds(event_spec, {&high, &constant, &low}),
              ElementsAre(Pair("x", 2), Pair("x_2", 4)));
}

/// Three participants, whose signals have these s.d.s.
WeightedModulator make_weighted_modulator(const std::vector<double>& sds) {
  return {.name = "x",
          .column = "x",
          .location = modulator_location,
          .load_signal = [sds](std::size_t i, SignalParameters) {
            return std::vector{-sds[i], 0.0, sds[i]};
          }};
}

TEST(ModulatorScales, AddsTheScalingThatTheDesignDidNotUse) {
  EffectScalingInputs inputs{"d.x", {make_weighted_modulator({1, 2, 4})}, 3, {0, 1, 2}};
  Diagnostics diagnostics;
  EXPECT_THAT(compute_alternative_scalings(inputs, diagnostics),
              ElementsAre(testing::FieldsAre("per_sd", ElementsAre(1, 2, 4))));
  inputs.modulators[0].is_standardised = true;
  EXPECT_THAT(compute_alternative_scalings(inputs, diagnostics),
              ElementsAre(testing::FieldsAre("per_unit", ElementsAre(1, 0.5, 0.25))));
  inputs.modulators = {make_weighted_modulator({3, 3, 3})};
  EXPECT_TRUE(compute_alternative_scalings(inputs, diagnostics).empty());
  EXPECT_TRUE(diagnostics.get_warnings().empty());
  inputs.modulators.push_back(make_weighted_modulator({1, 2, 4}));
  compute_alternative_scalings(inputs, diagnostics);
  expect_one_warning(diagnostics, "unequal_modulator_scales", modulator_location);
}

TEST(ModulatorScales, DividesByTheProjectionOfTheIndividualSignal) {
  // Participant i's individual signal is i + 1 times the fitted one.
  const auto get_gain = [](std::size_t i, SignalParameters parameters) {
    return parameters == SignalParameters::individual ? double(i + 1) : 1.0;
  };
  EffectScalingInputs inputs{"d.x", {{"x", "x"}}, 2, {0, 1}, true};
  inputs.modulators[0].load_signal = [&](std::size_t i, SignalParameters parameters) {
    return std::vector{-get_gain(i, parameters), 0.0, get_gain(i, parameters)};
  };
  inputs.build_design = [&](std::size_t i, SignalParameters parameters) {
    return test::make_continuous_design({"x"}, {get_gain(i, parameters) * test::make_square_wave(32, 2)});
  };
  Diagnostics diagnostics;
  const std::vector<EffectScaling> scalings = compute_alternative_scalings(inputs, diagnostics);
  ASSERT_EQ(scalings.size(), 1);
  EXPECT_EQ(scalings[0].name, "per_unit");
  EXPECT_THAT(scalings[0].factors, Pointwise(DoubleNear(1e-9), {1.0, 0.5}));
}

}  // namespace
}  // namespace deltabold::analysis
