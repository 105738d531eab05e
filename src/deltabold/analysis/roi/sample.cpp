#include "deltabold/analysis/roi/sample.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/group/circularity.hpp"

namespace deltabold::analysis {
namespace {

/// `variances` and `factors` each have an element per subject, or are empty.
inference::ParticipantValues combine_averages(std::span<const roi::Average> averages,
                                              std::span<const roi::Average> variances, const Cohort& cohort,
                                              std::span<const double> factors) {
  const auto get_factor = [&](std::size_t subject) { return factors.empty() ? 1 : factors[subject]; };
  inference::ParticipantValues values = cohort.combine_values(
      [&](std::size_t subject) { return averages[subject].value * get_factor(subject); });
  if (variances.empty()) return values;
  const auto get_variance = [&](std::size_t subject) {
    return std::vector{variances[subject].value * get_factor(subject) * get_factor(subject)};
  };
  values.variances.reserve(cohort.participants.size());
  for (const Participant& participant : cohort.participants)
    values.variances.push_back(participant.combine_variances(get_variance).front());
  return values;
}

}  // namespace

void warn_of_selection(const RoiSelection& roi, Diagnostics& diagnostics) {
  if (!roi.is_nonsignificant) return;
  diagnostics.add_warning(
      {"circular_analysis", roi.location,
       fmt::format("the ROI \"{}\" is a cluster that has no corrected p of 0.05 or less, so its tests and "
                   "correlations in the participants who chose it are circular",
                   roi.name),
       "use a cluster that survives group.threshold.correction, or a sphere, mask or atlas chosen in "
       "advance"});
}

RoiSample make_roi_sample(const RoiEffect& effect, const CohortSpec& spec, const Cohort& cohort,
                          std::span<const EffectScaling> scalings, bool with_variances) {
  RoiSample sample;
  if (std::ranges::any_of(cohort.participants, [&](const Participant& participant) {
        return effect.roi.participant_ids.contains(participant.id);
      })) {
    sample.is_left_out = !has_common_variable(effect.roi.selectors, spec);
    sample.is_circular = !sample.is_left_out || effect.roi.is_nonsignificant;
  }
  const RoiAverages& values = effect.averages;
  const std::vector<roi::Average>& averages = sample.is_left_out ? values.left_out : values.whole;
  std::span<const roi::Average> variances;
  if (with_variances) variances = sample.is_left_out ? values.left_out_variances : values.variances;
  sample.scaled_values.push_back(combine_averages(averages, variances, cohort, {}));
  for (const EffectScaling& scaling : scalings)
    sample.scaled_values.push_back(combine_averages(averages, variances, cohort, scaling.factors));
  return sample;
}

}  // namespace deltabold::analysis
