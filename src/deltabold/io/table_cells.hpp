#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace deltabold::io {

constexpr std::size_t max_table_column_count = 10'000;
constexpr std::size_t max_table_row_count = 10'000'000;

/// Delimited text with an index of its non-empty rows. Cells are views, so they take no memory of their own.
struct DelimitedText {
  struct Row {
    /// Offsets into `text`.
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t cell_count = 0;
    int line = 0;
  };

  std::string text;
  /// NUL where quoting has been resolved; text files cannot contain it.
  char separator = '\0';
  std::vector<Row> rows;

  std::string_view get_row_text(const Row& row) const;
  /// The offset of the cell `count` cells after the one at `offset`, or `row.end` past the last.
  std::uint32_t skip_cells(const Row& row, std::uint32_t offset, std::size_t count) const;
  /// The cell at `offset`, without surrounding white space and quotation marks.
  std::string_view get_cell_at(const Row& row, std::uint32_t offset) const;
  std::vector<std::string_view> get_cells(const Row& row) const;
};

/// Splits by RFC 4180's rules, ignoring unclosed quotation marks. Runs of spaces count as one separator.
DelimitedText split_lenient_table(std::string_view text, char separator);

/// Splits `text` from the line `header_line` on. In tab-separated text whose lines all have the same number
/// of cells, each line is a row. Otherwise RFC 4180's rules apply, and a quotation mark that is not closed
/// or that encloses what looks like other rows is an InputError.
DelimitedText split_table(std::string text, char separator, int header_line, const std::string& file);

/// Splits at white space, without comments that start with "#".
DelimitedText split_words(std::string_view text, const std::string& file);

}  // namespace deltabold::io
