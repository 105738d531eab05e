#include "pipeline/load/table_scope.hpp"

namespace deltabold::pipeline {

expr::Scope make_table_scope(const io::Table& table) {
  expr::Scope scope{.row_count = table.get_row_count(),
                    .first = std::vector<std::size_t>(table.get_row_count(), 0)};
  scope.find_column = [&table](const std::string& name) {
    return table.find_column(name) ? std::optional(expr::to_column(table.get_cells(name))) : std::nullopt;
  };
  scope.list_names = [&table] { return table.get_names(); };
  scope.get_location = [&table](std::size_t row) { return table.get_location(row); };
  for (std::size_t row = 0; row < table.get_row_count(); ++row)
    scope.previous.push_back(row == 0 ? expr::no_row : row - 1);
  return scope;
}

}  // namespace deltabold::pipeline
