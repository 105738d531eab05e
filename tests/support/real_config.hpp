#pragma once

#include <filesystem>
#include <string>

#include "tests/support/files.hpp"

namespace deltabold::test {

/// A copy of configs/real/<name>.yaml in `directory` that points at get_real_data_path(), with `extra_keys`
/// appended.
std::filesystem::path copy_real_config(const std::string& name, const TemporaryDirectory& directory,
                                       const std::string& extra_keys = "");

}  // namespace deltabold::test
