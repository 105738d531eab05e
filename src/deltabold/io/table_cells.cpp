#include "deltabold/io/table_cells.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "deltabold/core/error.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::io {
namespace {

using Row = DelimitedText::Row;

/// Spreadsheets also leave no-break spaces around cells.
std::string_view trim_cell(std::string_view cell) {
  constexpr std::string_view no_break = "\xC2\xA0";
  for (cell = trim_whitespace(cell); cell.starts_with(no_break) || cell.ends_with(no_break);
       cell = trim_whitespace(cell)) {
    cell = cell.starts_with(no_break) ? cell.substr(2) : cell.substr(0, cell.size() - 2);
  }
  return cell;
}

/// Removes the first line from `text`, and returns it with its terminator.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

bool is_empty_row(const DelimitedText& table, const Row& row) {
  for (std::uint32_t offset = row.begin; offset < row.end; offset = table.skip_cells(row, offset, 1)) {
    if (!table.get_cell_at(row, offset).empty()) return false;
  }
  return true;
}

void check_row_count(const DelimitedText& table, const std::string& file) {
  if (table.rows.size() <= max_table_row_count) return;
  throw InputError("limit_exceeded", {file, table.rows.back().line},
                   fmt::format("the table is over the limit of {} rows", max_table_row_count),
                   "split it into one file per participant");
}

/// Appends cells to a DelimitedText whose separator is NUL.
struct TextBuilder {
  DelimitedText table;
  Row row;

  void add_cell(std::string_view cell) {
    if (row.cell_count++ > 0) table.text += '\0';
    table.text += cell;
  }
  void end_row() {
    row.end = static_cast<std::uint32_t>(table.text.size());
    if (!is_empty_row(table, row)) table.rows.push_back(row);
    row = {.begin = row.end, .line = row.line};
  }
};

/// libcsv reports no line numbers, so it is fed line by line.
class QuotedTextParser {
 public:
  QuotedTextParser(char separator, std::size_t size) : separator_(separator) {
    builder_.table.text.reserve(size + 1);
    csv_init(&parser_, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    csv_set_space_func(
        &parser_,
        separator == ' ' ? +[](unsigned char) { return 0; } : +[](unsigned char c) { return int(c == ' '); });
  }
  QuotedTextParser(const QuotedTextParser&) = delete;
  QuotedTextParser& operator=(const QuotedTextParser&) = delete;
  ~QuotedTextParser() { csv_free(&parser_); }

  void add_line(std::string_view text, int line) {
    if (builder_.row.cell_count == 0 && parser_.quoted == 0) builder_.row.line = line;
    // libcsv grows its buffer by a fixed amount, which would be quadratic in a long cell.
    csv_set_blk_size(&parser_, std::max<std::size_t>(csv_get_buffer_size(&parser_), 128));
    if (csv_parse(&parser_, text.data(), text.size(), end_cell, end_row, this) < text.size())
      throw std::bad_alloc();
  }
  /// False if a quotation mark is still open.
  bool finish_parsing() {
    // Strict only now, as a quotation mark within a cell is harmless.
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    return csv_fini(&parser_, end_cell, end_row, this) == 0;
  }
  int get_open_line() const { return builder_.row.line; }
  DelimitedText& get_table() { return builder_.table; }

 private:
  static void end_cell(void* bytes, std::size_t size, void* data) {
    auto& self = *static_cast<QuotedTextParser*>(data);
    if (bytes != nullptr || self.separator_ != ' ') self.builder_.add_cell({static_cast<char*>(bytes), size});
  }
  static void end_row(int /*terminator*/, void* data) {
    static_cast<QuotedTextParser*>(data)->builder_.end_row();
  }

  char separator_;
  csv_parser parser_{};
  TextBuilder builder_;
};

constexpr const char* quotation_remedy =
    R"(remove the quotation mark, or enclose its cell in quotation marks and double it: """text")";

/// A quoted cell may hold line breaks, but not so many separators that its lines could be rows.
void reject_enclosed_rows(const DelimitedText& table, char separator, const std::string& file) {
  for (const Row& row : table.rows) {
    if (table.get_row_text(row).find('\n') == std::string_view::npos) continue;
    for (const std::string_view cell : table.get_cells(row)) {
      std::size_t line_count = 0;
      for (std::string_view rest = cell; !rest.empty();)
        line_count += trim_whitespace(take_line(rest)).empty() ? 0 : 1;
      if (line_count < 2) continue;
      const std::size_t separators_per_row = table.rows[0].cell_count - 1;
      const std::size_t min_count = separator == '\t' ? std::min<std::size_t>(separators_per_row, 1)
                                                      : separators_per_row * (line_count - 1);
      if (std::cmp_less(std::ranges::count(cell, separator), min_count)) continue;
      throw InputError("malformed_file", {file, row.line},
                       fmt::format("a quotation mark here joins {} lines into one cell, but they look like "
                                   "separate rows",
                                   line_count),
                       quotation_remedy);
    }
  }
}

/// Indexes `table.text` in place if each non-empty line from `offset` on has the same number of cells.
bool index_regular_lines(DelimitedText& table, std::size_t offset, int line, const std::string& file) {
  for (std::string_view rest = std::string_view(table.text).substr(offset); !rest.empty(); ++line) {
    const std::string_view text = take_line(rest);
    const auto begin = static_cast<std::uint32_t>(text.data() - table.text.data());
    // A 32-bit sum vectorises better than std::count.
    std::uint32_t cell_count = 1;
    for (const char c : text) cell_count += c == table.separator ? 1 : 0;
    const Row row{begin, static_cast<std::uint32_t>(begin + text.find_last_not_of("\r\n") + 1), cell_count,
                  line};
    if (is_empty_row(table, row)) continue;
    if (!table.rows.empty() && cell_count != table.rows[0].cell_count) return false;
    table.rows.push_back(row);
    check_row_count(table, file);
  }
  return true;
}

}  // namespace

std::string_view DelimitedText::get_row_text(const Row& row) const {
  return std::string_view(text).substr(row.begin, row.end - row.begin);
}

std::uint32_t DelimitedText::skip_cells(const Row& row, std::uint32_t offset, std::size_t count) const {
  while (count > 0 && offset < row.end) count -= text[offset++] == separator ? 1 : 0;
  return offset;
}

std::string_view DelimitedText::get_cell_at(const Row& row, std::uint32_t offset) const {
  const std::string_view rest = std::string_view(text).substr(offset, row.end - offset);
  const std::string_view cell = trim_cell(rest.substr(0, rest.find(separator)));
  if (separator == '\0' || cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) return cell;
  // A cell with further quotation marks keeps them all, for the decoder to unescape.
  const std::string_view content = cell.substr(1, cell.size() - 2);
  return content.find('"') == std::string_view::npos ? trim_cell(content) : cell;
}

std::vector<std::string_view> DelimitedText::get_cells(const Row& row) const {
  std::vector<std::string_view> cells(std::min<std::size_t>(row.cell_count, max_table_column_count + 1));
  std::uint32_t offset = row.begin;
  for (std::string_view& cell : cells) {
    cell = get_cell_at(row, offset);
    offset = skip_cells(row, offset, 1);
  }
  return cells;
}

DelimitedText split_lenient_table(std::string_view text, char separator) {
  QuotedTextParser parser(separator, text.size());
  for (int line = 1; !text.empty(); ++line) parser.add_line(take_line(text), line);
  parser.finish_parsing();
  return std::move(parser.get_table());
}

DelimitedText split_table(std::string text, char separator, int header_line, const std::string& file) {
  DelimitedText regular{std::move(text), separator};
  std::string_view body = regular.text;
  for (int line = 1; line < header_line; ++line) take_line(body);
  const bool is_literal = separator == '\t' || (separator != ' ' && body.find('"') == std::string_view::npos);
  if (is_literal && index_regular_lines(regular, regular.text.size() - body.size(), header_line, file))
    return regular;

  regular.rows = std::vector<Row>();
  QuotedTextParser parser(separator, body.size());
  for (int line = header_line; !body.empty(); ++line) {
    parser.add_line(take_line(body), line);
    check_row_count(parser.get_table(), file);
  }
  if (!parser.finish_parsing()) {
    throw InputError("malformed_file", {file, parser.get_open_line()}, "a quotation mark is never closed",
                     quotation_remedy);
  }
  reject_enclosed_rows(parser.get_table(), separator, file);
  return std::move(parser.get_table());
}

DelimitedText split_words(std::string_view text, const std::string& file) {
  constexpr std::string_view spaces = " \t\r\n\v\f";
  TextBuilder builder;
  builder.table.text.reserve(text.size());
  for (builder.row.line = 1; !text.empty(); ++builder.row.line) {
    std::string_view words = take_line(text);
    words = words.substr(0, words.find('#'));
    for (std::size_t begin = words.find_first_not_of(spaces); begin != std::string_view::npos;) {
      const std::size_t end = words.find_first_of(spaces, begin);
      builder.add_cell(words.substr(begin, end - begin));
      begin = words.find_first_not_of(spaces, end);
    }
    builder.end_row();
    check_row_count(builder.table, file);
  }
  return std::move(builder.table);
}

}  // namespace deltabold::io
