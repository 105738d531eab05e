#pragma once

#include "pipeline/fit/measures_scope.hpp"

namespace deltabold::pipeline {

/// make_event_scope() with the models' signals and parameters.
expr::Scope make_signal_scope(const Study& study, const ModelValues& values, std::size_t subject);

/// Placeholders for the values that the designs read from models, so that they can be checked although a
/// model has an error.
ModelValues make_placeholder_values(const Study& study);

}  // namespace deltabold::pipeline
