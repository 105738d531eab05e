#include "pipeline/fit/result_tables.hpp"

namespace deltabold::pipeline {

void append_columns(io::Table& table, const io::Table& other) {
  for (std::size_t index = 0; index < other.get_names().size(); ++index)
    table.set_column(other.get_names()[index], other.get_column(index));
}

}  // namespace deltabold::pipeline
