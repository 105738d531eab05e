#pragma once

#include <set>
#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Checks events, modulators, confounds and contrasts, and writes nothing.
void check_regressors(const Study& study, const ModelValues& values);

/// The part of those checks that is repeated once the models are fitted.
void check_events(const Study& study, const ModelValues& values);

/// Sets `values.modulator_sds`, against which a participant's modulator counts as negligibly small.
void assign_modulator_sds(const Study& study, ModelValues& values);

/// Writes the selected subjects' latents, design matrices, diagnostics and exports. Returns, for each subject
/// of the study, the names of the effects that its runs estimate.
std::vector<std::set<std::string>> run_regressors_stage(const Study& study, const ModelValues& values,
                                                        Outputs& outputs);

}  // namespace deltabold::pipeline
