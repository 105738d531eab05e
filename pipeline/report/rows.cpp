#include "pipeline/report/rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {

Rows::Rows(io::Table table, std::string source)
    : table_(std::make_shared<io::Table>(std::move(table))),
      source_(std::move(source)),
      rows_(table_->get_row_count()) {
  std::iota(rows_.begin(), rows_.end(), 0);
}

Rows Rows::select_rows(std::vector<std::size_t> rows) const {
  Rows part;
  part.table_ = table_;
  part.source_ = source_;
  part.rows_ = std::move(rows);
  return part;
}

std::string Rows::get_text(const ColumnName& column, std::size_t row) const {
  const std::size_t index = std::ranges::find(get_names(), column.text) - get_names().begin();
  if (index == get_names().size() && column.is_required && !empty()) {
    throw InputError("missing_column", {source_}, "the result table has no column \"" + column.text + "\"",
                     "run the study again with --force");
  }
  if (index == get_names().size() || row >= size()) return "n/a";
  return table_->get_column(index)[rows_[row]];
}

double Rows::get_number(const ColumnName& column, std::size_t row) const {
  const std::string cell = get_text(column, row);
  if (cell == "inf" || cell == "-inf")
    return (cell == "inf" ? 1 : -1) * std::numeric_limits<double>::infinity();
  return parse_number(cell).value_or(not_available);
}

std::vector<std::string> Rows::get_texts(const ColumnName& column) const {
  std::vector<std::string> cells(size());
  for (std::size_t row = 0; row < size(); ++row) cells[row] = get_text(column, row);
  return cells;
}

std::vector<double> Rows::get_numbers(const ColumnName& column) const {
  std::vector<double> values(size());
  for (std::size_t row = 0; row < size(); ++row) values[row] = get_number(column, row);
  return values;
}

bool Rows::has_values(const ColumnName& column) const { return filter_rows(column, "n/a").size() < size(); }

Rows Rows::filter_rows(const std::function<bool(std::size_t)>& predicate) const {
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < size(); ++row) {
    if (predicate(row)) kept.push_back(rows_[row]);
  }
  return select_rows(std::move(kept));
}

Rows Rows::filter_rows(const ColumnName& column, const std::string& value) const {
  return filter_rows([&](std::size_t row) { return get_text(column, row) == value; });
}

Rows Rows::take_first_rows(std::size_t count) const {
  return filter_rows([&](std::size_t row) { return row < count; });
}

Rows Rows::concatenate_rows(const Rows& others) const {
  std::vector<std::size_t> rows = rows_;
  rows.insert(rows.end(), others.rows_.begin(), others.rows_.end());
  return select_rows(std::move(rows));
}

Rows Rows::sort_by_column(const ColumnName& column) const {
  std::multimap<double, std::size_t> sorted;
  for (std::size_t row = 0; row < size(); ++row)
    sorted.emplace(std::fmin(get_number(column, row), std::numeric_limits<double>::infinity()), rows_[row]);
  std::vector<std::size_t> rows;
  rows.reserve(size());
  for (const auto& item : sorted) rows.push_back(item.second);
  return select_rows(std::move(rows));
}

Rows Rows::select_max_rows(const ColumnName& column) const {
  const std::vector<double> values = get_numbers(column);
  double maximum = not_available;
  for (const double value : values) maximum = std::fmax(maximum, value);
  return filter_rows([&](std::size_t row) { return values[row] == maximum; });
}

std::vector<Rows> Rows::split_by_column(const ColumnName& column) const {
  std::map<std::string, std::size_t> indices;
  std::vector<Rows> parts;
  for (std::size_t row = 0; row < size(); ++row) {
    const auto [iterator, is_new] = indices.emplace(get_text(column, row), parts.size());
    if (is_new) parts.push_back(select_rows({}));
    parts[iterator->second].rows_.push_back(rows_[row]);
  }
  return parts;
}

}  // namespace deltabold::pipeline
