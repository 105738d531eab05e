#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"

namespace deltabold::pipeline {

/// What the command line adds to a config.
struct Options {
  std::vector<std::string> participant_labels;
  std::filesystem::path output;
  /// From the BIDS App form.
  std::filesystem::path bids;
  bool force = false;
  /// In bytes; 0 if not given.
  std::size_t memory = 0;
  /// Collects the warnings of the command.
  std::shared_ptr<Diagnostics> diagnostics = std::make_shared<Diagnostics>();
};

}  // namespace deltabold::pipeline
