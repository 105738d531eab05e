#pragma once

#include <string>
#include <vector>

#include "deltabold/study/effect_scaling.hpp"
#include "pipeline/fit/fit.hpp"
#include "pipeline/regressors/effects.hpp"

namespace deltabold::pipeline {

/// The scalings under which a comparison of `effect` must hold, besides the effect as fitted. Empty if the
/// scale of its modulators is the same in all subjects, or if `values` is provisional.
std::vector<EffectScaling> list_alternative_scalings(const Study& study, const ModelValues& values,
                                                     const Effect& effect);

}  // namespace deltabold::pipeline
