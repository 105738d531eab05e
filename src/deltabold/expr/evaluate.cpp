#include "deltabold/expr/evaluate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "deltabold/core/text.hpp"
#include "deltabold/expr/spelling.hpp"

namespace deltabold::expr {

double apply_arithmetic(Op op, double a, double b) {
  // clang-format off
  switch (op) {
    case Op::negate:        return -a;
    case Op::add:           return a + b;
    case Op::subtract:      return a - b;
    case Op::multiply:      return a * b;
    case Op::divide:        return a / b;
    case Op::remainder:     return a - b * std::floor(a / b);
    case Op::power:         return std::pow(a, b);
    case Op::less:          return double(a < b);
    case Op::less_equal:    return double(a <= b);
    case Op::greater:       return double(a > b);
    case Op::greater_equal: return double(a >= b);
    case Op::logical_not:   return double(a == 0);
    case Op::abs:           return std::abs(a);
    case Op::sign:          return double(a > 0) - double(a < 0);
    case Op::sqrt:          return std::sqrt(a);
    case Op::exp:           return std::exp(a);
    case Op::log:           return std::log(a);
    case Op::log10:         return std::log10(a);
    case Op::log2:          return std::log2(a);
    case Op::log1p:         return std::log1p(a);
    case Op::sin:           return std::sin(a);
    case Op::cos:           return std::cos(a);
    case Op::tanh:          return std::tanh(a);
    case Op::sigmoid:       return 1 / (1 + std::exp(-a));
    case Op::floor:         return std::floor(a);
    case Op::ceil:          return std::ceil(a);
    case Op::round:         return std::round(a);
    case Op::min:           return std::min(a, b);
    case Op::max:           return std::max(a, b);
    default:                throw std::logic_error("not an arithmetic operation");
  }
  // clang-format on
}

namespace {

double summarise_values(Op op, std::vector<double> values) {
  const std::size_t n = values.size();
  if (n < (op == Op::sd ? 2U : 1U)) return not_available;
  if (op == Op::median) {
    std::ranges::sort(values);
    return (values[(n - 1) / 2] + values[n / 2]) / 2;
  }
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / double(n);
  if (op == Op::mean) return mean;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / double(n - 1));
}

/// Where each UTF-8 character starts, and then the end.
std::vector<std::size_t> find_character_offsets(std::string_view text) {
  std::vector<std::size_t> offsets;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((static_cast<unsigned char>(text[i]) & 0xC0U) != 0x80U) offsets.push_back(i);
  }
  offsets.push_back(text.size());
  return offsets;
}

/// Its source in quotes, and its location if it has one.
std::string describe_expression(const Expression& expression) {
  const std::string origin =
      expression.get_location().file.empty() ? "" : " (" + expression.get_location().to_string() + ")";
  return fmt::format("\"{}\"{}", expression.get_source(), origin);
}

std::string quote_name(const std::string& name) {
  return name.find_first_of(" +-*/%^<>=!,()[]") == std::string::npos ? name : "`" + name + "`";
}

/// The remedy for text in the column `name` where a number is required.
std::string suggest_conversion(const std::string& name, const Value& value) {
  if (is_no_response_marker(value))
    return fmt::format("write n/a in the cell, or use if({0} == \"{1}\", n/a, {0})", name, value.text);
  if (value.text.starts_with('[')) return "the cell holds a list in brackets: keep one number in each cell";
  return fmt::format("correct the cell, or turn text into a number, as in {} == \"{}\"", name, value.text);
}

/// A number that is not in its shortest notation, such as "01" or "1.10", becomes a text.
Value keep_spelling(const Value& value) {
  if (!value.is_number() || get_numeral(value) == value.get_label()) return value;
  return {not_available, value.text};
}

/// Works row by row, so that a branch that is not taken cannot fail.
class Evaluator {
 public:
  Evaluator(const Expression& expression, const Scope& scope) : expression_(expression), scope_(scope) {
    for (const std::string& name : expression.list_names()) {
      std::optional<Column> column = scope.find_column(name);
      if (!column) {
        throw InputError("unknown_name", expression.get_location(), fmt::format("unknown name \"{}\"", name),
                         suggest_name(name, scope.list_names()));
      }
      columns_.emplace(name, std::move(*column));
    }
  }

  Value evaluate_value(const Node& node, std::size_t row) {
    switch (node.op) {
      case Op::number:
        return {node.number};
      case Op::text:
        return Value::parse_cell(node.text);
      case Op::name:
        return columns_.at(node.text)[row];
      case Op::index:
        throw InputError("invalid_expression", expression_.get_location(),
                         fmt::format("\"{}\" cannot be indexed here", node.text),
                         "use [...] only on the state of a rules file");
      case Op::missing:
        return {double(is_missing_at(node.arguments[0], row))};
      case Op::fold:
        return fold_value(evaluate_value(node.arguments[0], row));
      case Op::exact:
        return keep_spelling(evaluate_value(node.arguments[0], row));
      case Op::equal:
      case Op::not_equal:
        return evaluate_comparison(node, row);
      case Op::logical_and:
      case Op::logical_or:
      case Op::choose:
        return evaluate_branch(node, row);
      case Op::substr:
        return evaluate_substring(node, row);
      case Op::first:
        return evaluate_on_other_row(node, scope_.first, row);
      case Op::previous:
        return evaluate_on_previous_trial(node, row);
      case Op::mean:
      case Op::median:
      case Op::sd:
        return {evaluate_summary(node)};
      default:
        return {evaluate_arithmetic(node, row)};
    }
  }

  double evaluate_number(const Node& node, std::size_t row) {
    const Value result = evaluate_value(node, row);
    if (result.is_number() || result.is_missing()) return result.number;
    throw make_row_error(expression_, scope_, row,
                         fmt::format("needs a number, but finds \"{}\"", result.text),
                         suggest_conversion(node.op == Op::name ? quote_name(node.text) : "x", result));
  }

 private:
  double evaluate_arithmetic(const Node& node, std::size_t row) {
    const double a = evaluate_number(node.arguments[0], row);
    const double b = node.arguments.size() > 1 ? evaluate_number(node.arguments[1], row) : 0;
    if (std::isnan(a) || std::isnan(b)) return not_available;
    const double result = apply_arithmetic(node.op, a, b);
    if (std::isfinite(result)) return result;
    throw make_row_error(expression_, scope_, row, "gives no finite number",
                         "guard the division, root or logarithm with if(), or leave this row out");
  }

  bool is_missing_at(const Node& node, std::size_t row) {
    const Value result = evaluate_value(node, row);
    return result.is_missing() ||
           (scope_.has_response_markers && node.op != Op::exact && is_no_response_marker(result) &&
            !has_text_literal(expression_, result.text));
  }

  const std::string& get_spelling_key(const std::string& text) {
    const auto [entry, is_new] = spelling_keys_.try_emplace(text);
    if (is_new) entry->second = make_spelling_key(text);
    return entry->second;
  }

  Value fold_value(const Value& operand) {
    if (operand.is_number() || operand.is_missing()) return {operand.number};
    return Value::parse_cell(get_spelling_key(operand.text));
  }

  Value evaluate_comparison(const Node& node, std::size_t row) {
    const Value a = evaluate_value(node.arguments[0], row);
    const Value b = evaluate_value(node.arguments[1], row);
    if (a.is_missing() || b.is_missing())
      return is_marker_comparison(node) ? Value{double(node.op == Op::equal)} : Value();
    return {double(are_equal(node, a, b, row) == (node.op == Op::equal))};
  }

  /// Whether a numeric column is compared with a marker such as "None", which such a column holds as n/a.
  bool is_marker_comparison(const Node& comparison) {
    const auto name = std::ranges::find(comparison.arguments, Op::name, &Node::op);
    const auto literal = std::ranges::find(comparison.arguments, Op::text, &Node::op);
    if (name == comparison.arguments.end() || literal == comparison.arguments.end() ||
        literal->text == "n/a" || !is_no_response_marker(Value::parse_cell(literal->text)))
      return false;
    const auto [entry, is_new] = is_numeric_column_.try_emplace(name->text);
    if (is_new) {
      entry->second = std::ranges::all_of(
          columns_.at(name->text), [](const Value& cell) { return cell.is_number() || cell.is_missing(); });
    }
    return entry->second;
  }

  bool are_equal(const Node& node, const Value& a, const Value& b, std::size_t row) {
    const auto has_operand = [&](Op op) { return node.arguments[0].op == op || node.arguments[1].op == op; };
    if (has_operand(Op::fold)) return fold_value(a) == fold_value(b);
    if (has_operand(Op::exact)) return keep_spelling(a) == keep_spelling(b);
    if (a == b) {
      if (a.is_number() && has_operand(Op::text)) {
        const std::string numeral = get_numeral(node.arguments[0].op == Op::text ? b : a);
        require_same_spelling(node, numeral, matched_numerals_.try_emplace(&node, numeral).first->second,
                              row);
      }
      return true;
    }
    if (!a.is_number() && !b.is_number() && get_spelling_key(a.text) == get_spelling_key(b.text))
      require_same_spelling(node, a.text, b.text, row);
    return false;
  }

  /// An expression that names both spellings already accounts for them.
  void require_same_spelling(const Node& comparison, const std::string& a, const std::string& b,
                             std::size_t row) const {
    if (a == b || (has_text_literal(expression_, a) && has_text_literal(expression_, b))) return;
    const auto column = std::ranges::find(comparison.arguments, Op::name, &Node::op);
    const Diagnostic error =
        make_spelling_error(scope_.get_location(row),
                            column == comparison.arguments.end() ? "x" : quote_name(column->text), a, b)
            .get_errors()
            .front();
    throw InputError(
        error.kind, error.location,
        fmt::format("{}, and are compared in {}", error.message, describe_expression(expression_)),
        error.remedy);
  }

  Value evaluate_branch(const Node& node, std::size_t row) {
    const double condition = evaluate_number(node.arguments[0], row);
    if (std::isnan(condition)) return {};
    const bool predicate = condition != 0;
    if (node.op == Op::choose) return evaluate_value(node.arguments[predicate ? 1 : 2], row);
    if (predicate == (node.op == Op::logical_or)) return {double(predicate)};
    const double second = evaluate_number(node.arguments[1], row);
    return {std::isnan(second) ? not_available : double(second != 0)};
  }

  Value evaluate_substring(const Node& node, std::size_t row) {
    const Value whole = evaluate_value(node.arguments[0], row);
    const double start = evaluate_number(node.arguments[1], row);
    const double length = evaluate_number(node.arguments[2], row);
    if (whole.is_missing() || std::isnan(start) || std::isnan(length)) return {};
    if (start < 1 || length < 1 || start != std::floor(start) || length != std::floor(length)) {
      throw make_row_error(expression_, scope_, row,
                           fmt::format("asks for {} characters from position {}", length, start),
                           "give whole numbers; positions count from 1");
    }
    const std::string text = whole.text.empty() ? whole.get_label() : whole.text;
    const std::vector<std::size_t> offsets = find_character_offsets(text);
    const auto get_offset = [&](double position) {
      return offsets[static_cast<std::size_t>(std::min(position - 1, double(offsets.size() - 1)))];
    };
    return Value::parse_cell(text.substr(get_offset(start), get_offset(start + length) - get_offset(start)));
  }

  Value evaluate_on_other_row(const Node& node, const std::vector<std::size_t>& rows, std::size_t row) {
    if (rows.empty()) {
      throw InputError("invalid_expression", expression_.get_location(),
                       fmt::format("{}() has no meaning here", node.text),
                       "use it where there is a row per trial or event");
    }
    return rows[row] == no_row ? Value() : evaluate_value(node.arguments[0], rows[row]);
  }

  Value evaluate_on_previous_trial(const Node& node, std::size_t row) {
    Value previous_value = evaluate_on_other_row(node, scope_.previous, row);
    const std::size_t start = scope_.previous[row];
    if (start == no_row || scope_.next_in_trial.empty()) return previous_value;
    for (std::size_t other = scope_.next_in_trial[start]; previous_value.is_missing() && other != start;
         other = scope_.next_in_trial[other])
      previous_value = evaluate_value(node.arguments[0], other);
    return previous_value;
  }

  double evaluate_summary(const Node& node) {
    if (!summaries_.contains(&node)) {
      std::vector<double> values;
      for (std::size_t row = 0; row < scope_.row_count; ++row) {
        if (!scope_.excluded_from_summaries.empty() && scope_.excluded_from_summaries[row]) continue;
        if (const double x = evaluate_number(node.arguments[0], row); !std::isnan(x)) values.push_back(x);
      }
      summaries_[&node] = summarise_values(node.op, std::move(values));
    }
    return summaries_[&node];
  }

  const Expression& expression_;
  const Scope& scope_;
  std::map<std::string, Column> columns_;
  std::map<const Node*, double> summaries_;
  std::map<std::string, bool> is_numeric_column_;
  std::unordered_map<std::string, std::string> spelling_keys_;
  /// For each comparison with a quoted number, the notation of the first value that was equal to it.
  std::map<const Node*, std::string> matched_numerals_;
};

}  // namespace

InputError make_row_error(const Expression& expression, const Scope& scope, std::size_t row,
                          const std::string& message, const std::string& remedy) {
  return {"invalid_value", scope.get_location(row), describe_expression(expression) + " " + message, remedy};
}

Column evaluate_expression(const Expression& expression, const Scope& scope,
                           std::span<const std::size_t> rows) {
  Evaluator evaluator(expression, scope);
  Column values;
  values.reserve(rows.size());
  for (const std::size_t row : rows) values.push_back(evaluator.evaluate_value(expression.get_root(), row));
  return values;
}

Column evaluate_expression(const Expression& expression, const Scope& scope) {
  return evaluate_expression(expression, scope, scope.list_all_rows());
}

std::vector<double> evaluate_numbers(const Expression& expression, const Scope& scope,
                                     std::span<const std::size_t> rows) {
  Evaluator evaluator(expression, scope);
  std::vector<double> numbers;
  numbers.reserve(rows.size());
  for (const std::size_t row : rows) numbers.push_back(evaluator.evaluate_number(expression.get_root(), row));
  return numbers;
}

std::vector<double> evaluate_numbers(const Expression& expression, const Scope& scope) {
  return evaluate_numbers(expression, scope, scope.list_all_rows());
}

std::vector<std::size_t> select_rows(const Expression& condition, const Scope& scope,
                                     std::span<const std::size_t> rows) {
  if (condition.empty()) return {rows.begin(), rows.end()};
  const std::vector<double> predicate = evaluate_numbers(condition, scope, rows);
  std::vector<std::size_t> selected;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (std::isnan(predicate[i])) {
      throw make_row_error(condition, scope, rows[i], "is n/a, so it is not clear whether this row counts",
                           "test for it first, as in: not missing(x) and x > 0");
    }
    if (predicate[i] != 0) selected.push_back(rows[i]);
  }
  return selected;
}

}  // namespace deltabold::expr
