#pragma once

#include "pipeline/load/sources.hpp"
#include "pipeline/load/subjects.hpp"

namespace deltabold::pipeline {

/// The subjects, each with runs that hold their events, in time order. Those whom neither
/// --participant-label nor a model needs are left out.
std::vector<Subject> find_subjects(const Study& study, const Sources& sources, ErrorCollector& errors);

}  // namespace deltabold::pipeline
