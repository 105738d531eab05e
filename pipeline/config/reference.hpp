#pragma once

#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {

/// For editors.
std::string format_json_schema(const Schema& config);

/// A Markdown table for each section, in the order of declaration.
std::string format_reference_tables(const Schema& config);

}  // namespace deltabold::pipeline
