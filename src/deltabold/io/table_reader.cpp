// Finds a table's separator and header.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "deltabold/core/text.hpp"
#include "deltabold/io/file.hpp"
#include "deltabold/io/table.hpp"
#include "deltabold/io/table_file.hpp"
#include "deltabold/io/written_table.hpp"

namespace deltabold::io {
namespace {

constexpr std::size_t limit_mb = 200;
constexpr std::size_t written_limit_mb = 4000;

struct TableLayout {
  char separator = '\t';
  int header_line = 1;
};

/// The first 25 lines, or 6 if they are long: enough to find the header.
std::string_view get_opening(std::string_view text) {
  std::size_t size = 0;
  for (int count = 0; count < 25 && size < text.size() && (count < 6 || size < 20'000);) {
    const std::size_t end = std::min(text.find('\n', size), text.size() - 1) + 1;
    count += trim_whitespace(text.substr(size, end - size)).empty() ? 0 : 1;
    size = end;
  }
  return text.substr(0, std::min<std::size_t>(size, 2'000'000));
}

std::size_t count_filled_cells(const DelimitedText& text, std::size_t row) {
  return std::ranges::count_if(text.get_cells(text.rows[row]),
                               [](std::string_view cell) { return !cell.empty(); });
}

/// E-Prime's StatView format has rows of types, roles and levels above the header.
bool is_statview_type_row(const std::vector<std::string_view>& cells) {
  constexpr std::array<std::string_view, 5> types{"STRING", "INTEGER", "REAL", "FLOAT", ""};
  return cells.size() > 1 && std::ranges::all_of(cells, [&](std::string_view cell) {
           return std::ranges::count(types, cell) > 0;
         });
}

/// The first row that is about as full as the table. Those above it are titles or comments.
std::size_t find_header(const DelimitedText& text) {
  std::vector<std::size_t> counts(std::min<std::size_t>(text.rows.size(), 20));
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = count_filled_cells(text, i);
  const std::size_t max_count = std::ranges::max(counts);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const std::vector<std::string_view> cells = text.get_cells(text.rows[i]);
    if ((cells[0].starts_with('#') && counts[i] < max_count) || 2 * counts[i] <= max_count) continue;
    return is_statview_type_row(cells) && i + 3 < text.rows.size() ? i + 3 : i;
  }
  return 0;
}

/// The first separator that splits the header and most rows. Decimal commas rule out another order.
TableLayout find_layout(std::string_view text) {
  const std::string_view opening = get_opening(text);
  const std::string_view first_line = trim_whitespace(opening.substr(0, opening.find('\n')));
  const bool has_quoted_words = first_line.starts_with('"') && first_line.ends_with('"') &&
                                first_line.find("\" \"") != std::string_view::npos &&
                                opening.find('\t') == std::string_view::npos;
  for (const char separator : std::string_view(has_quoted_words ? " \t;," : "\t;, ")) {
    if (opening.find(separator) == std::string_view::npos) continue;
    const DelimitedText split = split_lenient_table(opening, separator);
    if (split.rows.empty()) continue;
    const std::size_t header = find_header(split);
    const std::size_t row_count = split.rows.size() - header;
    // Spaces also occur in titles and labels, so they must split every row as they split the header.
    const std::size_t min_cell_count = separator == ' ' ? split.rows[header].cell_count : 2;
    const std::size_t split_count =
        std::count_if(split.rows.begin() + header, split.rows.end(),
                      [&](const DelimitedText::Row& row) { return row.cell_count >= min_cell_count; });
    const bool is_split = separator == ' ' ? row_count > 1 && split_count == row_count
                                           : (row_count > 1 || header == 0) && 2 * split_count >= row_count;
    if (is_split && count_filled_cells(split, header) > 1) return {separator, split.rows[header].line};
  }
  const DelimitedText split = split_lenient_table(opening, '\t');
  return {'\t', split.rows.empty() ? 1 : split.rows[find_header(split)].line};
}

bool has_bids_name(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  constexpr std::array<std::string_view, 5> suffixes{"_events.tsv", "_beh.tsv", "_sessions.tsv", "_scans.tsv",
                                                     "_dseg.tsv"};
  return name == "participants.tsv" ||
         std::ranges::any_of(suffixes, [&](std::string_view suffix) { return name.ends_with(suffix); });
}

void require_rows(const DelimitedText& text, const std::string& file) {
  if (text.rows.empty())
    throw InputError("malformed_file", {file}, "the table is empty",
                     "check that it was saved or copied whole");
}

/// Removes the first row from `text`, and returns its cells.
std::vector<std::string> take_header(DelimitedText& text) {
  std::vector<std::string> names;
  for (const std::string_view cell : text.get_cells(text.rows[0])) names.push_back(unescape_cell(text, cell));
  text.rows.erase(text.rows.begin());
  return names;
}

/// Whether every row has one more cell than the header, and not only a trailing separator.
bool has_unnamed_column(const DelimitedText& text, std::size_t name_count) {
  return std::ranges::all_of(
             text.rows, [&](const DelimitedText::Row& row) { return row.cell_count == name_count + 1; }) &&
         std::ranges::any_of(
             text.rows, [&](const DelimitedText::Row& row) { return !text.get_cells(row).back().empty(); });
}

/// Whether the second line starts as R's write.table starts it by default: with a quoted row number.
bool has_quoted_row_number(std::string_view text) {
  const std::string_view line = text.substr(std::min(text.find('\n'), text.size() - 1) + 1);
  const std::size_t end = line.find_first_not_of("0123456789", 1);
  return text.starts_with('"') && line.starts_with('"') && end > 1 && end < line.size() && line[end] == '"';
}

}  // namespace

Table read_table(const std::filesystem::path& path) try {
  std::string content = read_text(path, limit_mb);
  if (content.starts_with("*** Header Start ***")) {
    throw InputError("malformed_file", {path, 1}, "this is an E-Prime log, not a table",
                     "open the session's .edat file in E-DataAid, and export it as tab-delimited text");
  }
  const TableLayout layout = find_layout(content);
  const bool has_row_numbers = has_quoted_row_number(content);
  DelimitedText text = split_table(std::move(content), layout.separator, layout.header_line, path);
  require_rows(text, path);
  const SourceLocation header{path, text.rows[0].line};
  std::vector<std::string> names = take_header(text);
  if (has_unnamed_column(text, names.size())) {
    if (!has_row_numbers) {
      throw InputError("malformed_file", {path, text.rows[0].line},
                       fmt::format("every row has {} cells, but the header on line {} has {}",
                                   names.size() + 1, header.line, names.size()),
                       "add the missing name to the header; from R, write the table with row.names = FALSE");
    }
    names.emplace(names.begin());
  }
  const TableDialect dialect = has_bids_name(path) ? TableDialect::bids : TableDialect::general;
  return Table(std::make_shared<TableFile>(std::move(text), names, header, dialect));
} catch (const std::bad_alloc&) {
  throw InputError("out_of_memory", {path}, "out of memory while reading this table",
                   "raise the job's memory limit, or remove the columns that the analysis does not use");
}

Table read_written_table(const std::filesystem::path& path) {
  DelimitedText text = split_lenient_table(read_text(path, written_limit_mb), '\t');
  require_rows(text, path);
  const SourceLocation header{path, text.rows[0].line};
  std::vector<std::string> names = take_header(text);
  for (std::string& name : names) remove_formula_guard(name);
  return Table(std::make_shared<TableFile>(std::move(text), names, header, TableDialect::written));
}

bool starts_with_numbers(const std::filesystem::path& path) {
  std::istringstream text(read_text_prefix(path, 10'000));
  std::string word;
  while (text >> word && word.starts_with('#')) std::getline(text, word);
  return parse_number(word) || convert_decimal_comma(word);
}

Table read_matrix(const std::filesystem::path& path) {
  DelimitedText text = split_words(read_text(path, limit_mb), path);
  require_rows(text, path);
  const SourceLocation header{path, text.rows[0].line};
  std::vector<std::string> names(std::min<std::size_t>(text.rows[0].cell_count, max_table_column_count + 1));
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i + 1);
  return Table(std::make_shared<TableFile>(std::move(text), names, header, TableDialect::general));
}

}  // namespace deltabold::io
