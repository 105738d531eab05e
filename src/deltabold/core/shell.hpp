#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <string>

namespace deltabold {

/// One word of a shell command, which stays text whatever it holds.
inline std::string quote_shell_word(const std::string& text) {
  return "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

}  // namespace deltabold
