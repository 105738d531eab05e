#pragma once

#include <string>

#include "pipeline/fit/inputs.hpp"
#include "pipeline/load/response_name.hpp"

namespace deltabold::pipeline {

/// "option1", "option2" and so on: the inputs that say what is on offer.
std::string get_option_name(std::size_t number);

/// Gives each answered trial its options and its response. The trials must have their inputs and resets.
/// `location` is where the config names the model.
void read_responses(const Study& study, const learning::Model& model, const SourceLocation& location,
                    ModelTrials& trials);
/// Throws if the options change positions, because a model of two fixed options would confound side and
/// stimulus. The trials must have their inputs.
void require_fixed_options(const Study& study, const learning::Model& model, ModelTrials& trials);

}  // namespace deltabold::pipeline
