#pragma once

#include "pipeline/runtime/options.hpp"

namespace deltabold::pipeline {

/// Simulates Li and Daw's study into `directory` and analyses it.
void run_demo(const std::filesystem::path& directory, const Options& options);

}  // namespace deltabold::pipeline
