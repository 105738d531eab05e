#pragma once

#include "pipeline/load/study.hpp"
#include "pipeline/simulate/config.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

/// "sub-01/func" or "sub-01/ses-1/func".
std::filesystem::path get_run_directory(const Subject& subject, const Run& run);

/// Throws an InputError if the images of these runs would be over a limit.
void check_bold_size(const BoldConfig& config, const std::vector<Subject>& subjects);

/// Adds derivatives/fmriprep to the simulated BIDS study in `outputs`, whose tables must already exist.
void simulate_bold(const BoldConfig& config, std::uint64_t seed, const Options& options, Outputs& outputs);

}  // namespace deltabold::pipeline
