#pragma once

#include <string>

#include "deltabold/learning/model.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// The name of the input that holds this subject's responses.
std::string get_response_name(const Study& study, const Subject& subject, const learning::Model& model);

/// The input that is n/a on a missed trial. Empty unless the config or a model says what the response is.
std::string find_response_name(const Study& study, const Subject& subject);

}  // namespace deltabold::pipeline
