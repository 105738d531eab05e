#pragma once

#include <optional>

#include "pipeline/config/node.hpp"
#include "pipeline/runtime/options.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

struct Study;

/// Checks the study, then brings the stages up to `last` up to date. With no `last`, these are all
/// that the config has the data for.
void run_analysis(const Node& document, const Options& options, std::optional<Stage> last);

/// Lists every problem that can be found without fitting or reading voxels.
void check_study(const Node& document, const Options& options);

/// The study as `run_analysis` would run it, after the same checks.
Study load_checked_study(const Node& document, const Options& options);

}  // namespace deltabold::pipeline
