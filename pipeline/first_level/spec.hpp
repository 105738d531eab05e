#pragma once

#include "deltabold/analysis/first_level/spec.hpp"
#include "pipeline/config/first_level.hpp"

namespace deltabold::pipeline {

analysis::FirstLevelSpec make_first_level_spec(const FirstLevelConfig& config);

}  // namespace deltabold::pipeline
