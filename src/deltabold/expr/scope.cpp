#include <algorithm>
#include <numeric>

#include "deltabold/core/text.hpp"
#include "deltabold/expr/evaluate.hpp"

namespace deltabold::expr {

Value Value::parse_cell(const std::string& cell) {
  if (cell == "n/a") return {};
  // Logical columns, as R, Python and spreadsheets write them.
  if (cell == "TRUE" || cell == "True" || cell == "true") return {1, cell};
  if (cell == "FALSE" || cell == "False" || cell == "false") return {0, cell};
  return {parse_number(cell).value_or(not_available), cell};
}

std::string Value::get_label() const { return is_number() || text.empty() ? format_number(number) : text; }

bool Value::operator==(const Value& other) const {
  return is_number() || other.is_number() ? number == other.number : text == other.text;
}

Column to_column(std::span<const double> numbers) {
  Column column(numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) column[row].number = numbers[row];
  return column;
}

Column to_column(std::span<const std::string> cells) {
  Column column(cells.size());
  std::ranges::transform(cells, column.begin(), Value::parse_cell);
  return column;
}

Scope Scope::add_names(std::vector<std::string> additional_names,
                       std::function<std::optional<Column>(const std::string&)> additional) const {
  Scope extended = *this;
  extended.find_column = [base_column = find_column,
                          additional = std::move(additional)](const std::string& name) {
    std::optional<Column> additional_column = additional(name);
    return additional_column ? additional_column : base_column(name);
  };
  extended.list_names = [base_names = list_names, additional_names = std::move(additional_names)] {
    std::vector<std::string> all = base_names();
    all.insert(all.end(), additional_names.begin(), additional_names.end());
    return all;
  };
  return extended;
}

std::vector<std::size_t> Scope::list_all_rows() const {
  std::vector<std::size_t> all(row_count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace deltabold::expr
