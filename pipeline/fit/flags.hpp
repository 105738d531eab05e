#pragma once

#include <string>
#include <vector>

#include "deltabold/analysis/fit/flags.hpp"
#include "pipeline/config/config.hpp"

namespace deltabold::pipeline {

/// Removes the flags about a signal of `model_name` that no design uses.
std::vector<analysis::FitFlag> select_relevant_flags(std::vector<analysis::FitFlag> flags,
                                                     const std::string& model_name, const Config& config);

}  // namespace deltabold::pipeline
