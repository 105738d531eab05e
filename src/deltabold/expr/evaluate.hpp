#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/core/missing.hpp"
#include "deltabold/expr/expression.hpp"

namespace deltabold::expr {

/// A number, a text or n/a. A cell such as "01" is both: it keeps its spelling.
struct Value {
  double number = not_available;
  std::string text;

  static Value parse_cell(const std::string& cell);
  bool is_missing() const { return std::isnan(number) && text.empty(); }
  bool is_number() const { return !std::isnan(number); }
  /// As it would stand in a table. Numbers that are equal get the same label.
  std::string get_label() const;
  /// Numbers by value and texts by spelling. Here, unlike in an expression, n/a equals n/a.
  bool operator==(const Value& other) const;
};

using Column = std::vector<Value>;

Column to_column(std::span<const double> numbers);
Column to_column(std::span<const std::string> cells);

inline constexpr std::size_t no_row = static_cast<std::size_t>(-1);

/// What the names in an expression mean: a row per event, per trial or per participant.
struct Scope {
  std::size_t row_count = 0;
  /// Nothing for an unknown name.
  std::function<std::optional<Column>(const std::string& name)> find_column;
  /// The known names, to offer in place of an unknown one.
  std::function<std::vector<std::string>()> list_names;
  /// Where a row came from.
  std::function<SourceLocation(std::size_t row)> get_location;
  /// The rows that first() and previous() read, or no_row. Empty where rows have no order in time.
  std::vector<std::size_t> first;
  std::vector<std::size_t> previous;
  /// The rows that mean(), median() and sd() leave out. May be empty.
  std::vector<bool> excluded_from_summaries;
  /// Where a trial has several rows, the next of them, in a ring. May be empty. previous() goes round it to
  /// find a value.
  std::vector<std::size_t> next_in_trial;
  /// Whether missing() is also true of a no-response marker such as None.
  bool has_response_markers = false;

  /// This scope with further names, which win over its own.
  Scope add_names(std::vector<std::string> additional_names,
                  std::function<std::optional<Column>(const std::string&)> additional) const;
  std::vector<std::size_t> list_all_rows() const;
};

/// The value at each of `rows`. Anything done to n/a gives n/a; `and`, `or` and if() do not look at
/// an operand that they do not need. Throws an InputError that names the row for text in
/// arithmetic and for a result that is not finite.
Column evaluate_expression(const Expression& expression, const Scope& scope,
                           std::span<const std::size_t> rows);
Column evaluate_expression(const Expression& expression, const Scope& scope);

/// NaN for n/a; text is an error.
std::vector<double> evaluate_numbers(const Expression& expression, const Scope& scope,
                                     std::span<const std::size_t> rows);
std::vector<double> evaluate_numbers(const Expression& expression, const Scope& scope);

/// Those of `rows` where the condition holds; all of them if it is empty. n/a is an error.
std::vector<std::size_t> select_rows(const Expression& condition, const Scope& scope,
                                     std::span<const std::size_t> rows);

/// An operator or function of one or two numbers, other than ==, !=, and, or.
double apply_arithmetic(Op op, double a, double b);

/// An error of the kind "invalid_value" about what `expression` gives at `row`, with both locations.
InputError make_row_error(const Expression& expression, const Scope& scope, std::size_t row,
                          const std::string& message, const std::string& remedy);

}  // namespace deltabold::expr
