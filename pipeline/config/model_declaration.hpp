#pragma once

#include <string>

#include "deltabold/learning/model.hpp"
#include "pipeline/config/models.hpp"

namespace deltabold::pipeline {

/// The built-in model or rules file, with the user's settings and bounds.
learning::Model declare_model(const ModelChoiceConfig& config);
/// Also with their priors and starting values.
learning::Model declare_fitted_model(const ModelConfig& config);

/// Throws an InputError at `location` if the model has no such parameter.
std::size_t get_parameter_index(const learning::Model& model, const std::string& name,
                                const SourceLocation& location);

/// A parameter that takes whole numbers gets those within the bounds as its levels.
void set_bounds(learning::Parameter& parameter, const std::vector<double>& bounds, bool whole,
                const SourceLocation& location);
void set_prior(learning::Parameter& parameter, const std::string& text, const SourceLocation& location);

/// Throws an InputError unless the value is within the bounds. `subject_name` may be empty.
void check_value(const learning::Parameter& parameter, double value, const SourceLocation& location,
                 const std::string& subject_name = "");

}  // namespace deltabold::pipeline
