#pragma once

#include <filesystem>
#include <string>

#include "deltabold/analysis/fit/model_fit.hpp"
#include "pipeline/fit/setup.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

/// "models/<model>".
std::filesystem::path get_model_directory(const std::string& model_name);

/// Fits the model and writes its tables, unless they are up to date. Returns the contents of parameters.tsv.
analysis::FittedModel run_model_step(const Study& study, const ModelSetup& setup, Outputs& outputs);

}  // namespace deltabold::pipeline
