#pragma once

#include <string>
#include <vector>

#include "deltabold/expr/evaluate.hpp"

namespace deltabold::expr {

/// Numbers by value, then texts in natural order.
bool is_ordered_before(const Value& a, const Value& b);
/// The distinct values in that order, without n/a.
Column list_distinct_values(const Column& values);
std::vector<std::string> format_labels(const Column& values);

}  // namespace deltabold::expr
