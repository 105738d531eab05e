#pragma once

#include <span>

#include "deltabold/analysis/fit/model_fit.hpp"
#include "pipeline/fit/setup.hpp"
#include "pipeline/store/outputs.hpp"

namespace deltabold::pipeline {

/// Writes models/comparison.tsv and models/winners.tsv. `models` are the fits of `setups`.
void write_comparison(const Study& study, std::span<const ModelSetup> setups,
                      std::span<const analysis::FittedModel> models, Outputs& outputs);

}  // namespace deltabold::pipeline
