#pragma once

#include <span>
#include <string>
#include <vector>

#include "pipeline/fit/fit.hpp"
#include "pipeline/fit/setup.hpp"

namespace deltabold::pipeline {

/// Each summary as observed, with a value per subject: `name` over all its trials, and `name.level`
/// for each level of its `by`.
NamedValues summarise_observed_behaviour(const Study& study);

/// The headings of a summary's `by` columns in its tables: each expression's text, in brackets if
/// another column has that name. participant_id, and session if sessions are separate, stay as they are.
std::vector<std::string> make_level_headings(const Study& study, const BehaviourConfig& config);

/// Writes behaviour/: the summaries as observed and as each model simulates them.
void write_behaviour(const Study& study, std::span<const ModelSetup> setups,
                     std::span<const analysis::FittedModel> models, Outputs& outputs);

}  // namespace deltabold::pipeline
