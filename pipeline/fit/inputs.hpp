#pragma once

#include <string>
#include <vector>

#include "deltabold/analysis/fit/model_spec.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

using analysis::ModelTrials;

/// Each subject's trials in the model's coding, with the resets of `config`. Binds `model` to the study's
/// labels. `location` is where the config names the model.
ModelTrials read_model_trials(const Study& study, learning::Model& model, const ModelChoiceConfig& config,
                              const SourceLocation& location);

/// Throws an InputError for each line under `trials` that none of the models would read.
void check_input_names(const TrialsConfig& config, const std::vector<learning::Model>& models);

}  // namespace deltabold::pipeline
