#include "deltabold/expr/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace deltabold::expr {
namespace {

void collect_names(const Node& node, std::vector<std::string>& names) {
  if ((node.op == Op::name || node.op == Op::index) && std::ranges::count(names, node.text) == 0) {
    names.push_back(node.text);
  }
  for (const Node& argument : node.arguments) collect_names(argument, names);
}

struct Sum {
  double constant = 0;
  std::vector<Term> terms;

  Sum& add_scaled(const Sum& other, double factor) {
    constant += factor * other.constant;
    for (const Term& term : other.terms) {
      const auto same = std::ranges::find(terms, term.name, &Term::name);
      (same == terms.end() ? terms.emplace_back(Term{term.name, 0}) : *same).weight += factor * term.weight;
    }
    return *this;
  }
};

std::optional<Sum> to_sum(const Node& node) {
  if (node.op == Op::number) return Sum{node.number, {}};
  if (node.op == Op::name) return Sum{0, {{node.text, 1}}};
  std::vector<Sum> parts;
  for (const Node& argument : node.arguments) {
    const std::optional<Sum> part = to_sum(argument);
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  if (node.op == Op::negate) return Sum().add_scaled(parts[0], -1);
  if (node.op == Op::add) return parts[0].add_scaled(parts[1], 1);
  if (node.op == Op::subtract) return parts[0].add_scaled(parts[1], -1);
  if (node.op == Op::multiply && parts[0].terms.empty()) return Sum().add_scaled(parts[1], parts[0].constant);
  if (node.op == Op::multiply && parts[1].terms.empty()) return Sum().add_scaled(parts[0], parts[1].constant);
  if (node.op == Op::divide && parts[1].terms.empty())
    return Sum().add_scaled(parts[0], 1 / parts[1].constant);
  return std::nullopt;
}

}  // namespace

Expression Expression::make_column_reference(const std::string& name, SourceLocation location) {
  Expression expression;
  expression.source_ = name;
  expression.location_ = std::move(location);
  expression.root_ = {Op::name, 0, name, {}};
  return expression;
}

std::vector<std::string> Expression::list_names() const {
  std::vector<std::string> names;
  collect_names(root_, names);
  return names;
}

std::vector<Term> extract_linear_terms(const Expression& expression) {
  const std::optional<Sum> sum = to_sum(expression.get_root());
  const auto is_finite = [](const Term& term) { return std::isfinite(term.weight); };
  if (!sum || sum->constant != 0 || sum->terms.empty() || !std::ranges::all_of(sum->terms, is_finite)) {
    throw InputError("invalid_expression", expression.get_location(),
                     fmt::format("\"{}\" is not a weighted sum of names", expression.get_source()),
                     "write it in the form (a + b) / 2 - c");
  }
  return sum->terms;
}

}  // namespace deltabold::expr
