#pragma once

#include "deltabold/io/table.hpp"

namespace deltabold::io {

/// Reads back what to_tsv() wrote. Unlike read_table() it guesses nothing, so a name such as "NA" stays one.
Table read_written_table(const std::filesystem::path& path);

}  // namespace deltabold::io
