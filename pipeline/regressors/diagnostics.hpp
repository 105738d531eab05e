#pragma once

#include "pipeline/regressors/designs.hpp"

namespace deltabold::pipeline {

/// Throws for each design of which no selected participant can estimate any contrast. A design whose runs
/// have under `min_df` degrees of freedom passes: the number of scans matters only where images are fitted.
void check_estimability(const Study& study, const ModelValues& values, Eigen::Index min_df = 0);

/// In the order of Study::subjects.
std::vector<std::string> list_subject_names(const Study& study);

}  // namespace deltabold::pipeline
