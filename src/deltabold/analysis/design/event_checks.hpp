#pragma once

#include <span>

#include "deltabold/analysis/design/events.hpp"

// Checks of events over all participants. `participant_names` is in the order of `occurrences`.
namespace deltabold::analysis {

/// Throws an InputError if the event occurs in no participant, unless it is `missed_event`.
void require_occurrences(const EventSpec& event, const StudyOccurrences& occurrences);

/// Warns if a participant has both impulses and epochs. `has_microtime` selects SPM's impulse height.
void warn_of_mixed_durations(const EventSpec& event, const StudyOccurrences& occurrences, bool has_microtime,
                             Diagnostics& diagnostics);

/// Throws an InputError if `event.standardise` is unset and the modulator's s.d. differs over fivefold
/// between participants.
void check_modulator_scale(const EventSpec& event, std::size_t modulator_index,
                           const StudyOccurrences& occurrences,
                           std::span<const std::string> participant_names);

/// A modulator that is a prediction error, and the outcome from which it is computed.
struct PredictionError {
  std::size_t modulator_index = 0;
  /// As the config writes them.
  std::string modulator_source, outcome_source;
  /// Whether the outcome minus the modulator is the expectation.
  bool is_signed = false;
  /// By participant, then by row of the events.
  std::vector<std::vector<double>> outcomes;
};

/// Warns if the prediction error correlates over 0.9 with its outcome in at least a quarter of the
/// participants.
void check_prediction_error(const EventSpec& event, const PredictionError& prediction_error,
                            const StudyOccurrences& occurrences, Diagnostics& diagnostics);

/// One column of response times.
struct ResponseTimes {
  std::string column;
  /// By participant, then by row of the events; NaN where missing.
  std::vector<std::vector<double>> values;
};

/// Warns of each modulator that correlates with the response times, unless the durations or onsets of an
/// event model them. `occurrences` has an entry for each of `events`.
void check_response_times(const std::string& design_name, std::span<const EventSpec> events,
                          std::span<const StudyOccurrences> occurrences, const ResponseTimes& times,
                          std::span<const std::string> participant_names, Diagnostics& diagnostics);

}  // namespace deltabold::analysis
