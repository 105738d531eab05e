#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace deltabold::test {

struct ProcessResult {
  /// The exit status, or 128 plus the signal that ended the program.
  int status = 0;
  std::string out;
  std::string log;
};

/// Runs the built program.
ProcessResult run_program(const std::vector<std::string>& arguments);

/// Runs it, and throws with its log unless it succeeds.
ProcessResult run_expecting_success(const std::vector<std::string>& arguments);

/// Runs it, expects status 2, and returns its log.
std::string run_expecting_error(const std::vector<std::string>& arguments);

std::string read_file(const std::filesystem::path& path);

}  // namespace deltabold::test
