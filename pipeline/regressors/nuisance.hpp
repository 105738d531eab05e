#pragma once

#include "pipeline/regressors/designs.hpp"

namespace deltabold::pipeline {

/// The run's confounds, drift model and censored scans, as `first_level` asks for them.
RunNuisance build_nuisance(const Study& study, const Subject& subject, std::size_t run);

/// For each run that is not excluded.
std::vector<RunNuisance> build_nuisances(const Study& study, const Subject& subject);

/// The high-pass cut-off in seconds; 0 for none.
double get_high_pass_seconds(const RegressorsConfig& config);

}  // namespace deltabold::pipeline
