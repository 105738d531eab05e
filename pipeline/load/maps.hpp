#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// Gives the subjects their contrast maps made elsewhere. A study without events gets its subjects here.
void attach_maps(Study& study);

/// The key in Subject::maps of the variance image of an effect made elsewhere.
std::string get_variance_key(const std::string& effect);

}  // namespace deltabold::pipeline
