#pragma once

#include <filesystem>
#include <string>

namespace deltabold::pipeline {

/// A commented config for the BIDS directory that passes `check`, with each guess marked as one. Errors that
/// no guess removes are listed at its end.
std::string make_initial_config(const std::filesystem::path& bids, const std::string& task);

}  // namespace deltabold::pipeline
