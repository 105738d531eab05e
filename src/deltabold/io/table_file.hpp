#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltabold/core/error.hpp"
#include "deltabold/io/table_cells.hpp"

namespace deltabold::io {

/// How a table's cells are interpreted.
enum class TableDialect {
  /// Every usual spelling of a missing value is one.
  general,
  /// In a column of labels, only "n/a" and an empty cell are missing.
  bids,
  /// The output of to_tsv(): cells are taken as they are.
  written
};

/// A table's text, which decodes a column when it is requested. The const methods are thread-safe.
class TableFile {
 public:
  /// `text` holds only data rows. `names` has an element for each cell of a row; a column without a name is
  /// dropped if it is empty, and is otherwise named by its position. Throws an InputError for duplicate names
  /// and for a row that does not match them.
  TableFile(DelimitedText text, const std::vector<std::string>& names, SourceLocation header,
            TableDialect dialect);

  const SourceLocation& get_header() const { return header_; }
  const std::vector<std::string>& get_names() const { return names_; }
  std::vector<int> get_lines() const;
  std::string_view get_row_text(std::size_t row) const { return text_.get_row_text(text_.rows[row]); }

  /// The cells of `rows`, with "n/a" for a missing value and decimal points. The column's type is that of all
  /// its rows in the file.
  std::vector<std::string> decode_column(std::size_t column, std::span<const std::uint32_t> rows) const;

 private:
  struct ColumnFormat {
    /// Every cell is a number or stands for a missing one.
    bool is_numeric = false;
    /// Every cell is a Python list or stands for a missing value.
    bool has_lists = false;
    bool has_decimal_commas = false;
  };
  /// What the file's cells show about commas in numbers.
  enum class CommaMeaning { text, decimal, ambiguous };

  std::string_view get_cell(std::size_t row, std::size_t position) const;
  void check_rows(const std::vector<std::string>& names) const;
  ColumnFormat infer_format(std::size_t column) const;
  CommaMeaning infer_comma_meaning() const;

  DelimitedText text_;
  SourceLocation header_;
  TableDialect dialect_;
  std::vector<std::string> names_;
  /// Each column's position in a row.
  std::vector<std::size_t> positions_;

  /// Guards the members below, which are computed on first use.
  mutable std::mutex mutex_;
  /// The offsets of every `index_stride`th cell, by position and then by row.
  mutable std::vector<std::vector<std::uint32_t>> cell_offsets_;
  mutable std::vector<std::optional<ColumnFormat>> formats_;
  mutable std::optional<CommaMeaning> comma_meaning_;
};

/// The number that `cell` spells with a decimal comma, as text with a decimal point.
std::optional<std::string> convert_decimal_comma(std::string_view cell);

/// A cell of `text` as a string, without the doubling of its quotation marks.
std::string unescape_cell(const DelimitedText& text, std::string_view cell);

/// Removes the apostrophe that to_tsv() puts before text that a spreadsheet would run as a formula.
void remove_formula_guard(std::string& cell);

}  // namespace deltabold::io
