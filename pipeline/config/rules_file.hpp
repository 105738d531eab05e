#pragma once

#include <filesystem>

#include "deltabold/learning/model.hpp"

namespace deltabold::pipeline {

/// Reads a user-defined model. Throws an InputError with the location of each error.
learning::Model read_rules(const std::filesystem::path& file);

}  // namespace deltabold::pipeline
