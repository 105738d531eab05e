#pragma once

#include <functional>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/inference/participant_test.hpp"

namespace deltabold {

/// One participant in a test or correlation, however many sessions they have.
struct Participant {
  std::string id;
  /// For each level of `within`, or just once without it, indices into the study's subjects.
  std::vector<std::vector<std::size_t>> cells;

  /// Averages each cell's values, and with several cells gives each but the last minus the last.
  std::vector<double> combine_sessions(
      const std::function<std::vector<double>(std::size_t subject)>& values_of) const;
  /// The variances of what `combine_sessions` gives for at most two cells, taking the sessions' errors as
  /// independent.
  std::vector<double> combine_variances(
      const std::function<std::vector<double>(std::size_t subject)>& get_variances) const;
};

struct Cohort {
  std::vector<Participant> participants;
  /// With a value for each participant.
  inference::Terms terms;
  /// Of `within`; empty without it.
  std::vector<std::string> levels;
  /// Names the participants omitted for missing data.
  std::vector<Diagnostic> warnings;

  /// How many values Participant::combine_sessions makes of each.
  std::size_t get_component_count() const { return levels.empty() ? 1 : levels.size() - 1; }
  /// Participant::combine_sessions of one value per subject, for every participant.
  inference::ParticipantValues combine_values(
      const std::function<double(std::size_t subject)>& get_value) const;
  std::vector<std::string> get_ids() const;
  /// "20 participants, patient (9) minus control (11)".
  std::string format_description() const;
};

}  // namespace deltabold
