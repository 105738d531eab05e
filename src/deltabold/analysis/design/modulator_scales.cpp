#include "deltabold/analysis/design/modulator_scales.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/core/parallel.hpp"
#include "deltabold/design/modulator_scaling.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

design::ScalingFactors compute_factors(const EffectScalingInputs& inputs,
                                       const WeightedModulator& modulator) {
  using enum SignalParameters;
  std::vector<double> sds(inputs.participant_count, not_available);
  std::vector<double> projections(sds.size(), 1);
  run_parallel_loop(inputs.selected_participants.size(), [&](std::size_t i) {
    const std::size_t participant = inputs.selected_participants[i];
    const std::vector<double> signal =
        modulator.load_signal(participant, inputs.has_shared_parameters ? individual : fitted);
    sds[participant] = std::pow(stats::summarise_values(signal).sd, double(modulator.power));
    if (!inputs.has_shared_parameters || signal == modulator.load_signal(participant, fitted)) return;
    const design::ParticipantDesign fitted_design = inputs.build_design(participant, fitted);
    const auto column = std::ranges::find(fitted_design.columns, modulator.column);
    projections[participant] = design::compute_projection(
        fitted_design, inputs.build_design(participant, individual), column - fitted_design.columns.begin());
  });
  return design::compute_scaling_factors(sds, projections, modulator.is_standardised);
}

/// Where terms of opposite sign cancel, no single factor removes the differences in their scales.
void warn_of_unequal_scales(const EffectScalingInputs& inputs,
                            const std::vector<design::ScalingFactors>& factors, Diagnostics& diagnostics) {
  constexpr double max_log_sd = 0.2;
  for (std::size_t i = 1; i < factors.size(); ++i) {
    if (design::are_proportional(factors[0].per_unit, factors[i].per_unit, max_log_sd) &&
        design::are_proportional(factors[0].per_sd, factors[i].per_sd, max_log_sd))
      continue;
    diagnostics.add_warning(
        {"unequal_modulator_scales", inputs.modulators[i].location,
         fmt::format("{} combines {} and {}, whose scales have a different ratio in each participant, which "
                     "alone can produce a correlation or a group difference",
                     inputs.effect_name, inputs.modulators[0].name, inputs.modulators[i].name),
         "also test the effect of each modulator separately"});
  }
}

}  // namespace

std::map<std::string, double> compute_typical_sds(const EventSpec& event,
                                                  const StudyOccurrences& occurrences) {
  std::map<std::string, double> typical_sds;
  if (event.standardise == true) return typical_sds;
  for (std::size_t m = 0; m < event.modulators.size(); ++m) {
    std::vector<double> sds;
    for (const EventOccurrences* participant : occurrences) {
      if (const double sd = stats::summarise_values(participant->values[m]).sd; sd > 0) sds.push_back(sd);
    }
    if (sds.empty()) continue;
    std::ranges::sort(sds);
    const std::vector<std::string>& powers = event.modulators[m].powers;
    for (std::size_t power = 1; power <= powers.size(); ++power)
      typical_sds[powers[power - 1]] = std::pow(sds[(sds.size() - 1) / 2], power);
  }
  return typical_sds;
}

std::vector<EffectScaling> compute_alternative_scalings(const EffectScalingInputs& inputs,
                                                        Diagnostics& diagnostics) {
  std::vector<EffectScaling> scalings{{"fitted", std::vector<double>(inputs.participant_count, 1)}};
  const auto add_if_distinct = [&](const EffectScaling& scaling) {
    const auto is_equivalent = [&](const EffectScaling& other) {
      return design::are_proportional(scaling.factors, other.factors);
    };
    if (std::ranges::none_of(scalings, is_equivalent)) scalings.push_back(scaling);
  };
  // The scale of a sum of responses lies between the scales of its terms, so each term's scale is tested.
  std::vector<design::ScalingFactors> all_factors;
  all_factors.reserve(inputs.modulators.size());
  for (const WeightedModulator& modulator : inputs.modulators) {
    const design::ScalingFactors& factors = all_factors.emplace_back(compute_factors(inputs, modulator));
    const std::string suffix = inputs.modulators.size() > 1 ? "_" + modulator.name : "";
    add_if_distinct({"per_unit" + suffix, factors.per_unit});
    add_if_distinct({"per_sd" + suffix, factors.per_sd});
  }
  warn_of_unequal_scales(inputs, all_factors, diagnostics);
  scalings.erase(scalings.begin());
  return scalings;
}

}  // namespace deltabold::analysis
