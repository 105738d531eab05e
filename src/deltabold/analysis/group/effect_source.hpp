#pragma once

#include <functional>
#include <span>
#include <vector>

#include "deltabold/inference/sample.hpp"
#include "deltabold/study/cohort_selection.hpp"
#include "deltabold/study/effect_scaling.hpp"

namespace deltabold::analysis {

/// The subjects' maps of one effect, read on demand. The callbacks are called from several threads.
struct EffectSource {
  using Reader = std::function<std::vector<float>(std::size_t subject)>;

  io::Grid grid;
  /// GroupSpec::effect_component_count volumes in sequence, with NaN where missing.
  Reader read_effect;
  /// The first-level variances of a t contrast. Required only for precision weights.
  Reader read_variances;
  /// The scalings under which a comparison must hold, besides the effect as fitted.
  std::vector<EffectScaling> scalings;
};

/// A map for each participant of `cohort`, combined over sessions. Each subject's map is first multiplied by
/// its element of `factors`, unless that is empty. The result refers to `effects`, `cohort` and `factors`.
inference::SubjectMaps make_participant_maps(const EffectSource& effects, std::size_t effect_component_count,
                                             const Cohort& cohort, std::span<const double> factors = {},
                                             bool with_variances = false);

/// The scalings under which the comparison in `cohort` must also be tested. If the brain used a scaling, the
/// fitted effects would follow the reciprocals of its factors. Where the test of those reciprocals has
/// |t| < 1, they cannot raise the false positive rate, and a further test would only cost power. No positive
/// factor can bias a test of the mean.
std::vector<EffectScaling> select_confounding_scalings(std::span<const EffectScaling> scalings,
                                                       const CohortSpec& spec, const Cohort& cohort);

}  // namespace deltabold::analysis
