#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/design/condition.hpp"

namespace deltabold::design {
struct Sampling;
}

namespace deltabold::analysis {

/// The name of the event that missed trials form.
inline constexpr std::string_view missed_event = "missed";

struct ModulatorSpec {
  std::string name;
  SourceLocation location;
  /// The regressor's name for each power, from the first.
  std::vector<std::string> powers;
};

struct EventSpec {
  std::string name;
  SourceLocation location;
  std::vector<ModulatorSpec> modulators;
  bool centre = true;
  bool orthogonalise = false;
  /// Unset if the config does not state it.
  std::optional<bool> standardise;
};

/// Every occurrence of an event for one participant, in all included runs.
struct EventOccurrences {
  std::string name;
  /// For each, its row among the participant's events.
  std::vector<std::size_t> rows;
  std::vector<double> onsets;
  std::vector<double> durations;
  /// For each modulator, its unscaled values.
  std::vector<std::vector<double>> values;
};

/// One event's occurrences, by participant.
using StudyOccurrences = std::vector<const EventOccurrences*>;

/// The rows of one run among the participant's events: from `begin` up to, and excluding, `end`.
struct RowRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The indices of the occurrences in `rows`, in order of onset. Without `keeps_unsampled`, those whose
/// response overlaps no scan are dropped; SPM keeps them, and they affect its orthogonalisation.
std::vector<std::size_t> select_occurrences(const EventOccurrences& event, const RowRange& rows,
                                            const design::Sampling& sampling, bool keeps_unsampled);

/// The occurrences at `indices`, with their modulators scaled, centred and raised to their powers. The s.d.
/// is that of all occurrences, and the mean that of the selected ones.
design::Condition make_condition(const EventSpec& spec, const EventOccurrences& event,
                                 const std::vector<std::size_t>& indices);

}  // namespace deltabold::analysis
