#pragma once

#include <string>
#include <string_view>

namespace deltabold::test {

/// Gives `bytes` to the parser that a folder of seeds/ is named for. False if it refuses them as bad
/// input; any other failure is a fault, and escapes.
bool try_parser(const std::string& parser, std::string_view bytes);

}  // namespace deltabold::test
