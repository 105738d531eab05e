#pragma once

#include <optional>
#include <span>
#include <vector>

#include "deltabold/learning/selection.hpp"

namespace deltabold::inference {

/// The group's log evidence for each of several designs.
class DesignEvidence {
 public:
  /// `evidence` is by participant, then by design. Participants with any NaN are omitted.
  DesignEvidence(std::vector<std::vector<double>> evidence, std::size_t design_count);

  std::size_t get_participant_count() const { return evidence_.size(); }
  /// By participant.
  std::vector<double> get_values(std::size_t design) const;
  /// The number of participants for whom the design is strictly the best.
  std::size_t count_wins(std::size_t design) const;
  /// Whether the design beats the columns that all designs share, at a one-sided p of 0.05.
  bool has_predictive_evidence(std::size_t design) const;
  /// Random-effects selection. All NaN with fewer than 3 participants.
  learning::ModelSelection select_designs() const;

 private:
  std::vector<std::vector<double>> evidence_;
  std::size_t design_count_;
};

/// The index of the most frequent design.
std::size_t find_leader(const learning::ModelSelection& selection);

/// A parameter sweep's mean log evidence at one value.
struct ProfilePoint {
  int n = 0;
  double mean = 0;
  /// Within participants.
  double sem = 0;
};

/// `evidence` is by participant, then by value. Participants differ far more in their level than values do
/// within one, so a value at which some have NaN is estimated from the others' differences from their level.
std::vector<ProfilePoint> summarise_profiles(const std::vector<std::vector<double>>& evidence,
                                             std::size_t point_count);

/// The index of the highest value that is not NaN, unless those values are all equal but for rounding.
std::optional<std::size_t> find_profile_peak(std::span<const double> evidence);

}  // namespace deltabold::inference
