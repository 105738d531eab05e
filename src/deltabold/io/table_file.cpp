#include "deltabold/io/table_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "deltabold/core/text.hpp"

namespace deltabold::io {
namespace {

/// Finding a cell scans at most this many others, and the index takes 4 bytes for this many cells.
constexpr std::size_t index_stride = 16;

struct MissingMarker {
  /// In lower case; any case matches.
  std::string_view text;
  /// Whether it is missing in a column of labels, outside BIDS.
  bool is_general;
};

/// As spreadsheets, R, pandas, PsychoPy and MATLAB write a missing value.
constexpr std::array<MissingMarker, 9> missing_markers{{{"na", true},
                                                        {"nan", true},
                                                        {"#n/a", true},
                                                        {"<na>", true},
                                                        {"null", true},
                                                        {"none", false},
                                                        {"[]", false},
                                                        {"<missing>", false},
                                                        {"<undefined>", false}}};

bool is_missing(std::string_view cell, TableDialect dialect, bool is_numeric) {
  if (cell.empty()) return true;
  if (cell.size() > 11 || (cell[0] >= '+' && cell[0] <= '9')) return false;
  const std::string key = to_lower(cell);
  if (key == "n/a") return true;
  // A usual name of the baseline condition, also beside numbered conditions.
  if (dialect == TableDialect::bids && key == "null") return false;
  if (key == "none" && cell != "None") return false;
  const auto marker = std::ranges::find(missing_markers, key, &MissingMarker::text);
  if (marker == missing_markers.end()) return false;
  return is_numeric || (marker->is_general && dialect == TableDialect::general);
}

bool is_list(std::string_view cell) { return cell.starts_with('[') && cell.ends_with(']'); }

/// "0.53" for PsychoPy's "[0.53]"; any other cell as it is.
std::string_view unwrap_number(std::string_view cell) {
  if (!is_list(cell)) return cell;
  const std::string_view element = trim_whitespace(cell.substr(1, cell.size() - 2));
  return parse_number(element) ? element : cell;
}

/// Whether "1,234" could also be an integer with a thousands separator.
bool may_have_thousands_separator(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell[0] != '0' && cell.size() == comma + 4;
}

void check_names(const std::vector<std::string>& names, const SourceLocation& header) {
  if (names.size() > max_table_column_count) {
    throw InputError("limit_exceeded", header,
                     fmt::format("the table is over the limit of {} columns", max_table_column_count),
                     "keep only the columns that the analysis uses");
  }
  std::set<std::string_view> unique_names;
  for (const std::string& name : names) {
    if (name.empty() || unique_names.insert(name).second) continue;
    throw InputError(
        "malformed_file", header, fmt::format("two columns are named \"{}\"", name),
        "rename or remove one; if this line is not the header, delete the lines above the header");
  }
}

}  // namespace

std::optional<std::string> convert_decimal_comma(std::string_view cell) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  std::string number(cell);
  number[comma] = '.';
  return parse_number(number) ? std::optional(number) : std::nullopt;
}

std::string unescape_cell(const DelimitedText& text, std::string_view cell) {
  if (text.separator == '\0' || cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"'))
    return std::string(cell);
  std::string content;
  for (std::size_t i = 1; i + 1 < cell.size(); ++i) {
    // An undoubled mark shows that the cell is not quoted, but starts and ends with quotations.
    if (cell[i] == '"' && (++i + 1 == cell.size() || cell[i] != '"')) return std::string(cell);
    content += cell[i];
  }
  return content;
}

void remove_formula_guard(std::string& cell) {
  if (cell.starts_with('\'') && cell.find_first_of("=+-@") == 1) cell.erase(0, 1);
}

TableFile::TableFile(DelimitedText text, const std::vector<std::string>& names, SourceLocation header,
                     TableDialect dialect)
    : text_(std::move(text)), header_(std::move(header)), dialect_(dialect) {
  if (dialect != TableDialect::written) check_names(names, header_);
  const auto has_values = [this](std::size_t position) {
    for (std::size_t row = 0; row < text_.rows.size(); ++row) {
      if (!get_cell(row, position).empty()) return true;
    }
    return false;
  };
  std::size_t max_cell_count = 0;
  for (const DelimitedText::Row& row : text_.rows)
    max_cell_count = std::max<std::size_t>(max_cell_count, row.cell_count);
  // Rows are checked before any scan, so that the scans stay linear in the size of the file.
  check_rows(names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() && (i >= max_cell_count || !has_values(i))) continue;
    positions_.push_back(i);
    names_.push_back(names[i].empty() ? fmt::format("column_{}", i + 1) : names[i]);
  }
  formats_.resize(names_.size());
}

void TableFile::check_rows(const std::vector<std::string>& names) const {
  const auto count_used_cells = [](const auto& cells) {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  };
  // Empty cells at the end of a row may be present or absent where the header has no name for them.
  std::size_t min_cell_count = count_used_cells(names);
  for (const DelimitedText::Row& row : text_.rows) {
    if (row.cell_count > min_cell_count)
      min_cell_count = std::clamp(count_used_cells(text_.get_cells(row)), min_cell_count, names.size());
  }
  for (const DelimitedText::Row& row : text_.rows) {
    const std::size_t cell_count = row.cell_count > names.size()
                                       ? std::max(names.size(), count_used_cells(text_.get_cells(row)))
                                       : row.cell_count;
    if (cell_count < min_cell_count || cell_count > names.size()) {
      throw InputError(
          "malformed_file", {header_.file, row.line},
          fmt::format("this row has {} cells, but the header on line {} has {}", cell_count, header_.line,
                      names.size()),
          "give every row one cell per column, with n/a for a missing value, and delete lines that "
          "are not data");
    }
    if (dialect_ != TableDialect::written && text_.get_cell_at(row, row.begin) == names[0] &&
        std::ranges::equal(text_.get_cells(row), names) && !parse_number(names[0])) {
      throw InputError("malformed_file", {header_.file, row.line}, "the header is repeated here",
                       "remove this row");
    }
  }
}

std::vector<int> TableFile::get_lines() const {
  std::vector<int> lines(text_.rows.size());
  std::ranges::transform(text_.rows, lines.begin(), &DelimitedText::Row::line);
  return lines;
}

std::string_view TableFile::get_cell(std::size_t row, std::size_t position) const {
  const auto get_offset = [this](std::size_t block, std::size_t index) {
    return block == 0 ? text_.rows[index].begin : cell_offsets_[block - 1][index];
  };
  while (cell_offsets_.size() < position / index_stride) {
    std::vector<std::uint32_t> offsets(text_.rows.size());
    for (std::size_t i = 0; i < offsets.size(); ++i)
      offsets[i] = text_.skip_cells(text_.rows[i], get_offset(cell_offsets_.size(), i), index_stride);
    cell_offsets_.push_back(std::move(offsets));
  }
  const std::uint32_t offset =
      text_.skip_cells(text_.rows[row], get_offset(position / index_stride, row), position % index_stride);
  return text_.get_cell_at(text_.rows[row], offset);
}

TableFile::CommaMeaning TableFile::infer_comma_meaning() const {
  CommaMeaning description = CommaMeaning::ambiguous;
  for (const DelimitedText::Row& row : text_.rows) {
    for (const std::string_view cell : text_.get_cells(row)) {
      // Beside decimal points, "1,2" is a list or a label: it stays text, and is refused where used as a
      // number.
      if (cell.find('.') != std::string_view::npos && parse_number(cell)) return CommaMeaning::text;
      if (!may_have_thousands_separator(cell) && convert_decimal_comma(cell))
        description = CommaMeaning::decimal;
    }
  }
  return description;
}

TableFile::ColumnFormat TableFile::infer_format(std::size_t column) const {
  std::size_t value_count = 0, number_count = 0, list_count = 0, wrapped_count = 0, comma_count = 0;
  std::size_t first_comma_row = 0;
  bool is_all_nan = true;
  for (std::size_t row = 0; row < text_.rows.size(); ++row) {
    const std::string_view cell = get_cell(row, positions_[column]);
    if (is_missing(cell, dialect_, true)) {
      is_all_nan = is_all_nan && (cell == "NaN" || is_missing(cell, dialect_, false));
      continue;
    }
    ++value_count;
    if (parse_number(cell)) {
      ++number_count;
    } else if (is_list(cell)) {
      ++list_count;
      wrapped_count += unwrap_number(cell) == cell ? 0 : 1;
    } else if (convert_decimal_comma(cell) && comma_count++ == 0) {
      first_comma_row = row;
    }
  }
  ColumnFormat format{.has_lists =
                          2 * wrapped_count > list_count && list_count + number_count == value_count};
  if (comma_count > 0 && 2 * (comma_count + number_count) >= value_count) {
    if (!comma_meaning_) comma_meaning_ = infer_comma_meaning();
    if (comma_meaning_ == CommaMeaning::ambiguous) {
      throw InputError("invalid_value", {header_.file, text_.rows[first_comma_row].line},
                       fmt::format("\"{}\" could have a decimal comma or a thousands separator",
                                   get_cell(first_comma_row, positions_[column])),
                       "save the table with decimal points and no thousands separators");
    }
    format.has_decimal_commas = comma_meaning_ == CommaMeaning::decimal;
  }
  if (format.has_decimal_commas) number_count += comma_count;
  format.is_numeric = format.has_lists || (value_count == 0 ? is_all_nan : number_count == value_count);
  return format;
}

std::vector<std::string> TableFile::decode_column(std::size_t column,
                                                  std::span<const std::uint32_t> rows) const {
  const std::scoped_lock lock(mutex_);
  std::optional<ColumnFormat>& cached_format = formats_[column];
  if (!cached_format)
    cached_format = dialect_ == TableDialect::written ? ColumnFormat() : infer_format(column);
  const ColumnFormat format = *cached_format;
  std::vector<std::string> cells;
  cells.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    const std::string_view text = get_cell(row, positions_[column]);
    std::string& cell =
        cells.emplace_back(unescape_cell(text_, format.has_lists ? unwrap_number(text) : text));
    if (dialect_ == TableDialect::written) {
      remove_formula_guard(cell);
    } else if (is_missing(cell, dialect_, format.is_numeric)) {
      cell = "n/a";
    } else if (format.has_decimal_commas) {
      cell = convert_decimal_comma(cell).value_or(cell);
    }
  }
  return cells;
}

}  // namespace deltabold::io
