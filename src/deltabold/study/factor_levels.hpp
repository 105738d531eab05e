#pragma once

#include <string>
#include <vector>

#include "deltabold/expr/evaluate.hpp"

namespace deltabold {

/// A factor that a test compares: `between` or `within`.
struct FactorSpec {
  /// A column name, or else an expression.
  std::string column;
  /// The levels to compare, in order. Empty for all levels in the data.
  std::vector<std::string> levels;
  SourceLocation location;
};

/// A column name needs no backticks here, whatever characters it contains.
expr::Expression make_level_expression(const FactorSpec& spec, const expr::Scope& scope);

/// The distinct `values` in natural order. Throws if two differ only in letter case, which would split one
/// group in two.
expr::Column find_categories(const expr::Column& values, const expr::Expression& expression);

struct FactorLevels {
  expr::Column values;
  std::vector<std::string> names;
};

/// `spec.levels`, or else all that occur in `values`, with true before false. `key` names the factor in
/// errors.
FactorLevels resolve_levels(const FactorSpec& spec, const expr::Expression& expression,
                            const expr::Column& values, const std::string& key);

}  // namespace deltabold
