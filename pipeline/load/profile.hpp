#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// Warns of runs and participants that are unlike the rest, or are copies. Only the events' columns that have
/// been read are compared, so call it after the checks of every stage.
void check_study_profile(const Study& study);

}  // namespace deltabold::pipeline
