#pragma once

#include "deltabold/learning/option_sets.hpp"
#include "pipeline/fit/input_values.hpp"

namespace deltabold::pipeline {

/// The options of each answered trial, subject after subject, in a study without option columns. They are the
/// labels that are chosen in the same runs, blocks or states. `trials` must have its inputs and resets.
/// Warns if another column seems to restrict the options further.
learning::OptionSets find_option_sets(const Study& study, const learning::Model& model,
                                      const InputValues& response, const Labels& labels, ModelTrials& trials);

}  // namespace deltabold::pipeline
