#include "deltabold/expr/value_order.hpp"

#include <algorithm>
#include <set>

#include "deltabold/core/text.hpp"

namespace deltabold::expr {

bool is_ordered_before(const Value& a, const Value& b) {
  if (a.is_number() != b.is_number()) return a.is_number();
  return a.is_number() ? a.number < b.number : is_natural_less(a.text, b.text);
}

Column list_distinct_values(const Column& values) {
  std::set<Value, decltype(&is_ordered_before)> seen(&is_ordered_before);
  for (const Value& value : values) {
    if (!value.is_missing()) seen.insert(value);
  }
  return {seen.begin(), seen.end()};
}

std::vector<std::string> format_labels(const Column& values) {
  std::vector<std::string> labels(values.size());
  std::ranges::transform(values, labels.begin(), &Value::get_label);
  return labels;
}

}  // namespace deltabold::expr
