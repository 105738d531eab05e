#pragma once

#include <span>

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// Throws an InputError for each entry of `statistics` that cannot be evaluated.
void check_statistics(const Study& study, const ModelValues& values);

/// Writes statistics/: the tests, the means by group, and each participant's value.
void write_statistics(const Study& study, const ModelValues& values,
                      std::span<const analysis::FittedModel> models, Outputs& outputs);

}  // namespace deltabold::pipeline
