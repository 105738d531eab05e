#pragma once

#include <string_view>

namespace deltabold::pipeline {

/// A file that CMakeLists.txt compiles into the program, by its path in the source tree.
std::string_view get_embedded_file(std::string_view path);

}  // namespace deltabold::pipeline
