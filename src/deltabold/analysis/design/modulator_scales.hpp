#pragma once

#include <functional>
#include <map>
#include <span>

#include "deltabold/analysis/design/events.hpp"
#include "deltabold/design/participant_design.hpp"
#include "deltabold/study/effect_scaling.hpp"

namespace deltabold::analysis {

/// By regressor name, the lower median of the participants' positive s.d.s of each modulator, raised to the
/// regressor's power. Empty for a standardised event, whose modulators have an s.d. of 1.
std::map<std::string, double> compute_typical_sds(const EventSpec& event,
                                                  const StudyOccurrences& occurrences);

/// Whose model parameters a signal is computed from.
enum class SignalParameters {
  /// Those that the design uses, which may be shared by all participants.
  fitted,
  /// The participant's individual estimates.
  individual,
};

/// A modulator's regressor on which an effect has a weight. The callbacks take a participant's index, and are
/// called concurrently.
struct WeightedModulator {
  /// The regressor's name, and that of its first column.
  std::string name, column;
  SourceLocation location;
  int power = 1;
  bool is_standardised = false;
  /// Returns the modulator's unscaled values in all runs.
  std::function<std::vector<double>(std::size_t, SignalParameters)> load_signal;
};

struct EffectScalingInputs {
  std::string effect_name;
  std::vector<WeightedModulator> modulators;
  std::size_t participant_count = 0;
  /// The indices of the participants that are analysed. The others get the median factor.
  std::vector<std::size_t> selected_participants;
  /// False if SignalParameters::fitted are the individual estimates.
  bool has_shared_parameters = false;
  /// Called only for a participant whose two signals differ.
  std::function<design::ParticipantDesign(std::size_t, SignalParameters)> build_design;
};

/// The scalings, other than the effect as fitted, under which a comparison between participants must hold.
/// Warns if the modulators' scales have a different ratio in each participant.
std::vector<EffectScaling> compute_alternative_scalings(const EffectScalingInputs& inputs,
                                                        Diagnostics& diagnostics);

}  // namespace deltabold::analysis
