#include "deltabold/analysis/group/effect_source.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace deltabold::analysis {
namespace {

bool can_confound(const EffectScaling& scaling, const Cohort& cohort) {
  const inference::ParticipantValues reciprocals =
      cohort.combine_values([&](std::size_t subject) { return 1 / scaling.factors[subject]; });
  for (const inference::Variance variance : {inference::Variance::equal, inference::Variance::welch}) {
    const inference::TestResult result =
        inference::test_participants(inference::make_model(cohort.terms, variance), reciprocals);
    // An F test is held to the same chi-square. A statistic that is NaN proves nothing.
    if (!(std::abs(result.statistic) * result.df1 < 1)) return true;
  }
  return false;
}

}  // namespace

inference::SubjectMaps make_participant_maps(const EffectSource& effects, std::size_t effect_component_count,
                                             const Cohort& cohort, std::span<const double> factors,
                                             bool with_variances) {
  const auto read_participant = [&effects, &cohort, factors](std::size_t index, bool is_variance) {
    const auto read_scaled = [&](std::size_t subject) {
      std::vector<float> values =
          is_variance ? effects.read_variances(subject) : effects.read_effect(subject);
      if (factors.empty()) return values;
      const auto factor = static_cast<float>(std::pow(factors[subject], is_variance ? 2 : 1));
      for (float& value : values) value *= factor;
      return values;
    };
    const Participant& participant = cohort.participants[index];
    if (participant.cells.size() == 1 && participant.cells[0].size() == 1)
      return read_scaled(participant.cells[0][0]);
    const auto read_doubles = [&](std::size_t subject) {
      const std::vector<float> values = read_scaled(subject);
      return std::vector<double>(values.begin(), values.end());
    };
    const std::vector<double> combined = is_variance ? participant.combine_variances(read_doubles)
                                                     : participant.combine_sessions(read_doubles);
    return std::vector<float>(combined.begin(), combined.end());
  };
  inference::SubjectMaps maps{effects.grid, cohort.participants.size(),
                              effect_component_count * cohort.get_component_count(),
                              [=](std::size_t index) { return read_participant(index, false); }};
  if (with_variances) maps.read_variances = [=](std::size_t index) { return read_participant(index, true); };
  return maps;
}

std::vector<EffectScaling> select_confounding_scalings(std::span<const EffectScaling> scalings,
                                                       const CohortSpec& spec, const Cohort& cohort) {
  if (!spec.has_comparison()) return {};
  std::vector<EffectScaling> selected;
  std::ranges::copy_if(scalings, std::back_inserter(selected),
                       [&](const EffectScaling& scaling) { return can_confound(scaling, cohort); });
  return selected;
}

}  // namespace deltabold::analysis
