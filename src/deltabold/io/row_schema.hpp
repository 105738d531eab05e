#pragma once

#include <cmath>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "deltabold/io/table.hpp"

namespace deltabold::io {

/// A column of a result table, and the member of `Row` that holds it. A row type declares its columns once,
/// in `static std::span<const io::RowField<Row>> list_fields()`, for its writer, its reader and the report.
template <class Row>
struct RowField {
  const char* name;
  std::variant<std::string Row::*, double Row::*, int Row::*, std::size_t Row::*, bool Row::*> member;
  /// Whether a table may lack the column, as one that an earlier release stored does.
  bool is_optional = false;
};

/// Throws std::logic_error if `Row` does not declare the member.
template <class Row, class Value>
const RowField<Row>& find_field(Value Row::*member) {
  for (const RowField<Row>& field : Row::list_fields()) {
    const auto* candidate = std::get_if<Value Row::*>(&field.member);
    if (candidate != nullptr && *candidate == member) return field;
  }
  throw std::logic_error("a member of a row type is missing from its list_fields()");
}

/// A bool is written as 1 or 0, and NaN as n/a.
template <class Row>
Table make_table(const std::vector<Row>& rows) {
  std::vector<std::string> names;
  for (const RowField<Row>& field : Row::list_fields()) names.emplace_back(field.name);
  Table table(std::move(names));
  for (const Row& row : rows) {
    std::vector<Cell> cells;
    for (const RowField<Row>& field : Row::list_fields())
      std::visit([&](auto member) { cells.emplace_back(row.*member); }, field.member);
    table.add_row(std::move(cells));
  }
  return table;
}

/// Throws an InputError if a column is missing and not optional. An integer that is n/a keeps its default.
template <class Row>
std::vector<Row> parse_rows(const Table& table) {
  std::vector<Row> rows(table.get_row_count());
  for (const RowField<Row>& field : Row::list_fields()) {
    if (field.is_optional && !table.find_column(field.name)) continue;
    std::visit(
        [&]<class Value>(Value Row::*member) {
          if constexpr (std::is_same_v<Value, std::string>) {
            const std::vector<std::string>& cells = table.get_cells(field.name);
            for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*member = cells[i];
          } else {
            const std::vector<double> numbers = table.get_numbers(field.name);
            for (std::size_t i = 0; i < rows.size(); ++i) {
              if (std::is_floating_point_v<Value> || !std::isnan(numbers[i]))
                rows[i].*member = static_cast<Value>(numbers[i]);
            }
          }
        },
        field.member);
  }
  return rows;
}

}  // namespace deltabold::io
