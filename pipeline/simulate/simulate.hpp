#pragma once

#include "pipeline/config/node.hpp"
#include "pipeline/runtime/options.hpp"

namespace deltabold::pipeline {

/// Writes a simulated BIDS study.
void run_simulate_command(const Node& document, const Options& options);

/// Measures parameter and model recovery.
void run_recover_command(const Node& document, const Options& options);

}  // namespace deltabold::pipeline
