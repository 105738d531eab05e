#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "deltabold/io/row_schema.hpp"

namespace deltabold::pipeline {

/// A result table's column: a member of its row type, or a name that depends on the data.
struct ColumnName {
  // Implicit, so that either can be passed.
  ColumnName(std::string name = "") : text(std::move(name)) {}
  ColumnName(const char* name) : text(name) {}
  template <class Row, class Value>
  ColumnName(Value Row::*member)
      : text(io::find_field(member).name), is_required(!io::find_field(member).is_optional) {}

  std::string text;
  bool is_required = false;
};

/// Some rows of a result table. Reading a missing column is an error if it is required, and otherwise gives
/// n/a.
class Rows {
 public:
  Rows() : Rows(io::Table()) {}
  /// `source` is the table's file, as the page names it.
  explicit Rows(io::Table table, std::string source = "");

  const std::string& get_source() const { return source_; }
  const std::vector<std::string>& get_names() const { return table_->get_names(); }
  std::size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  /// Where a row stands in the whole table, from 0.
  std::size_t get_position(std::size_t row) const { return rows_[row]; }

  std::string get_text(const ColumnName& column, std::size_t row = 0) const;
  double get_number(const ColumnName& column, std::size_t row = 0) const;
  std::vector<std::string> get_texts(const ColumnName& column) const;
  std::vector<double> get_numbers(const ColumnName& column) const;
  /// Whether any row has a value there.
  bool has_values(const ColumnName& column) const;

  Rows filter_rows(const std::function<bool(std::size_t row)>& predicate) const;
  Rows filter_rows(const ColumnName& column, const std::string& value) const;
  Rows take_first_rows(std::size_t count) const;
  /// These rows and then others of the same table.
  Rows concatenate_rows(const Rows& others) const;
  /// Ascending, with n/a last.
  Rows sort_by_column(const ColumnName& column) const;
  /// Those that share the column's largest value. None if it is n/a throughout.
  Rows select_max_rows(const ColumnName& column) const;
  /// A part for each value of the column, in order of appearance.
  std::vector<Rows> split_by_column(const ColumnName& column) const;

  io::Table to_table() const { return table_->select_rows(rows_); }

 private:
  Rows select_rows(std::vector<std::size_t> rows) const;

  std::shared_ptr<const io::Table> table_;
  std::string source_;
  std::vector<std::size_t> rows_;
};

}  // namespace deltabold::pipeline
