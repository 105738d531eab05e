#pragma once

#include <vector>

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// The framewise displacement of each scan; empty if the run has no readable realignment parameters.
std::vector<double> read_displacement(const Run& run);

}  // namespace deltabold::pipeline
