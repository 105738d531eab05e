#pragma once

#include "pipeline/config/config.hpp"

namespace deltabold::pipeline {

/// The config without the keys at which reading it gave `errors`, so that the data can still be checked.
/// Nothing where the data would then be misread, and so get blame that they do not deserve.
std::optional<Config> read_partial_config(const Node& document, const InputError& errors);

}  // namespace deltabold::pipeline
