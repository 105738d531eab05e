#pragma once

#include <string>

#include "deltabold/analysis/fit/model_values.hpp"
#include "pipeline/load/study.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

using analysis::ModelValues;
using analysis::NamedValues;

/// Checks the models, their inputs and given parameters, without fitting or writing. The values
/// have their final names and n/a pattern, and are final themselves where no parameter is free.
ModelValues check_models(const Study& study);

/// Fits what is not up to date, and writes models/.
ModelValues run_fit_stage(const Study& study, Outputs& outputs);

/// The text of `deltabold models [NAME]`.
std::string describe_models(const std::string& name);

}  // namespace deltabold::pipeline
