#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

using PathSet = std::set<std::filesystem::path>;

/// The paths in the config, the participants table, and the events if models are fitted to them.
PathSet list_study_inputs(const Study& study);

/// The events, images, confounds, masks, series and maps.
PathSet list_subject_inputs(const Subject& subject);

/// Throws an InputError unless the config names an output directory, that is no input, and none of whose
/// results is an input. Returns the inputs inside that directory, relative to it.
std::set<std::string> check_output_directory(const Study& study);

}  // namespace deltabold::pipeline
