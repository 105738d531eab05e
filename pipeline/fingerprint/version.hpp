#pragma once

#include <string>
#include <string_view>

namespace deltabold::pipeline {

std::string_view get_version();

/// Differs between any two builds that could give different results.
const std::string& get_build_fingerprint();

}  // namespace deltabold::pipeline
