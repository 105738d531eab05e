#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "deltabold/core/error.hpp"

namespace deltabold::expr {

enum class Op {
  // Leaves. A number may be NaN, for the literal n/a.
  number,
  text,
  name,
  index,  // name[a] or name[a, b]
  // Operators.
  negate,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  power,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  logical_not,
  // Functions of one row.
  abs,
  sign,
  sqrt,
  exp,
  log,
  log10,
  log2,
  log1p,
  sin,
  cos,
  tanh,
  sigmoid,
  floor,
  ceil,
  round,
  min,
  max,
  choose,  // if(c, a, b)
  missing,
  substr,
  fold,
  exact,
  // Functions that look at other rows.
  first,
  previous,
  mean,
  median,
  sd,
};

struct Node {
  Op op = Op::number;
  double number = 0;
  /// The name of a column, state or function, or a literal as it was written.
  std::string text;
  std::vector<Node> arguments;
};

/// A parsed expression and where the user wrote it. A default-made one is empty.
class Expression {
 public:
  Expression() = default;
  /// Throws an InputError for a mistake in the syntax or an unknown function.
  explicit Expression(std::string source, SourceLocation location = {});
  /// The expression that reads the column `name`, whatever characters that holds.
  static Expression make_column_reference(const std::string& name, SourceLocation location = {});

  bool empty() const { return source_.empty(); }
  const std::string& get_source() const { return source_; }
  const SourceLocation& get_location() const { return location_; }
  const Node& get_root() const { return root_; }
  /// The names that it reads, each once, in order of appearance.
  std::vector<std::string> list_names() const;

 private:
  std::string source_;
  SourceLocation location_;
  Node root_;
};

struct Term {
  std::string name;
  double weight = 0;
};

/// The weights of a sum such as `(a + b) / 2 - c`. Throws an InputError if it is no such sum.
std::vector<Term> extract_linear_terms(const Expression& expression);

}  // namespace deltabold::expr
