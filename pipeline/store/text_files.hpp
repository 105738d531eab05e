#pragma once

#include <utility>

#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

/// Files by their paths in the output folder.
using TextFiles = std::vector<std::pair<std::filesystem::path, std::string>>;

/// A step for results that are quicker to make than to check: they are written if they have changed.
void write_text_files(const StepId& id, const TextFiles& texts, Outputs& outputs,
                      const std::vector<Diagnostic>& warnings = {});

}  // namespace deltabold::pipeline
