#include "deltabold/study/factor_levels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "deltabold/core/text.hpp"
#include "deltabold/expr/spelling.hpp"
#include "deltabold/expr/value_order.hpp"

namespace deltabold {
namespace {

using expr::Column;
using expr::Value;

constexpr std::size_t max_factor_level_count = 20;

/// Whether `node` evaluates to true or false.
bool is_condition(const expr::Node& node) {
  using enum expr::Op;
  if (node.op == choose) return is_condition(node.arguments[1]) && is_condition(node.arguments[2]);
  if (node.op == number) return node.text == "true" || node.text == "false";
  constexpr std::array tests{less,      less_equal,  greater,    greater_equal, equal,
                             not_equal, logical_and, logical_or, logical_not,   missing};
  return std::ranges::count(tests, node.op) > 0;
}

/// Whether a cell was written as true or false, in any letter case.
bool is_logical(const Value& value) {
  return to_lower(value.text) == "true" || to_lower(value.text) == "false";
}

}  // namespace

expr::Expression make_level_expression(const FactorSpec& spec, const expr::Scope& scope) {
  return scope.find_column(spec.column) ? expr::Expression::make_column_reference(spec.column, spec.location)
                                        : expr::Expression(spec.column, spec.location);
}

Column find_categories(const Column& values, const expr::Expression& expression) {
  expr::SpellingIndex().check_column(expression, values,
                                     [&](std::size_t) { return expression.get_location(); });
  return expr::list_distinct_values(values);
}

FactorLevels resolve_levels(const FactorSpec& spec, const expr::Expression& expression, const Column& values,
                            const std::string& key) {
  const std::string& name = spec.column;
  const SourceLocation& location = expression.get_location();
  Column categories = find_categories(values, expression);
  const bool is_boolean = is_condition(expression.get_root()) || std::ranges::all_of(categories, is_logical);
  if (is_boolean) std::ranges::reverse(categories);

  const bool is_listed = !spec.levels.empty();
  const Column levels = is_listed ? expr::to_column(spec.levels) : categories;
  const auto is_invalid = [&](const Value& level) {
    return std::ranges::count(categories, level) != 1 || std::ranges::count(levels, level) != 1;
  };
  if (const auto level = is_listed ? std::ranges::find_if(levels, is_invalid) : levels.end();
      level != levels.end()) {
    throw InputError("invalid_value", location,
                     fmt::format("\"{}\" is listed twice, or is not a value of {}", level->get_label(), name),
                     suggest_name(level->get_label(), expr::format_labels(categories)));
  }
  if (levels.size() < 2 || levels.size() > max_factor_level_count) {
    throw InputError("invalid_value", location,
                     fmt::format("{} needs 2 to {} levels, but {} has {}: {}", key, max_factor_level_count,
                                 name, levels.size(), format_truncated_list(expr::format_labels(levels))),
                     "choose another column, or use covariate for a quantity");
  }
  std::vector<std::string> names = expr::format_labels(levels);
  if (is_boolean)
    std::ranges::transform(levels, names.begin(),
                           [](const Value& level) { return level.number == 0 ? "false" : "true"; });
  return {levels, names};
}

}  // namespace deltabold
