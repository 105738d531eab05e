#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltabold/core/error.hpp"

namespace deltabold::io {

/// One cell as text. A missing value is always "n/a", and a number always has a decimal point.
struct Cell {
  // Implicit, so that a row can be written as {name, 3, 0.5}.
  Cell(std::string value) : text(std::move(value)) {}
  Cell(const char* value) : text(value) {}
  Cell(double value);
  Cell(std::integral auto value) : text(std::to_string(value)) {}

  std::string text;
};

class TableFile;

/// Named columns of text cells, which remember the file and line that they came from.
/// A file's columns are decoded on first access. The const methods are thread-safe.
class Table {
 public:
  Table() = default;
  explicit Table(std::vector<std::string> names, SourceLocation header = {});
  explicit Table(const std::shared_ptr<const TableFile>& file);

  const std::vector<std::string>& get_names() const { return names_; }
  std::size_t get_row_count() const { return lines_.size(); }
  const std::string& get_file() const { return header_.file; }
  const SourceLocation& get_header_location() const { return header_; }
  SourceLocation get_location(std::size_t row) const { return {header_.file, lines_[row]}; }

  /// The column of that name. Letter case and Unicode form matter only where they tell two columns apart.
  std::optional<std::size_t> find_column(std::string_view name) const;
  const std::vector<std::string>& get_column(std::size_t index) const;
  /// Throws an InputError if there is no such column.
  const std::vector<std::string>& get_cells(std::string_view name) const;
  /// NaN where missing. Throws an InputError at a cell that is not a number.
  std::vector<double> get_numbers(std::string_view name) const;
  /// Whether the column's cells have been requested from this table or a copy of it, or were set in memory.
  bool is_column_decoded(std::size_t index) const;
  /// Equal for rows with the same text in every column. Decodes no column.
  std::size_t hash_row(std::size_t row) const;

  void add_row(std::vector<Cell> cells, int line = 0);
  /// Replaces a column of exactly that name, if there is one.
  void set_column(const std::string& name, std::vector<std::string> cells);
  void set_column(const std::string& name, std::span<const double> values);
  void rename_column(std::size_t index, std::string name) { names_[index] = std::move(name); }
  Table select_rows(std::span<const std::size_t> rows) const;

 private:
  struct ColumnCache;

  SourceLocation header_;
  std::vector<std::string> names_;
  /// Unset for a column that comes from `cache_`, where it has the same index.
  std::vector<std::optional<std::vector<std::string>>> columns_;
  std::shared_ptr<ColumnCache> cache_;
  std::vector<int> lines_;
};

/// Reads a table with tabs, commas, semicolons or spaces, decimal commas, empty rows, a title above the
/// header, and any usual spelling of a missing value. In a file with a BIDS name (participants.tsv,
/// *_events.tsv, ...) labels such as "null" and "NA" stay text. What is ambiguous is refused.
Table read_table(const std::filesystem::path& path);

/// Reads numbers separated by white space, with no header, such as SPM's rp_*.txt.
/// The columns are named by their position, from 1.
Table read_matrix(const std::filesystem::path& path);

/// Whether the file opens as a matrix does, and not with a header.
bool starts_with_numbers(const std::filesystem::path& path);

/// Whether a spreadsheet would run `text` as a formula.
bool has_formula_prefix(std::string_view text);

/// Tab-separated text. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string to_tsv(const Table& table);

}  // namespace deltabold::io
