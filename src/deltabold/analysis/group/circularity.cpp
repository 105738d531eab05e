#include "deltabold/analysis/group/circularity.hpp"

#include <algorithm>

#include "deltabold/core/text.hpp"

namespace deltabold::analysis {
namespace {

/// Case-insensitive, like column lookup.
bool has_common_name(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto are_equal = [](const std::string& x, const std::string& y) {
    return to_lower(x) == to_lower(y);
  };
  return std::ranges::find_first_of(a, b, are_equal) != a.end();
}

}  // namespace

bool has_common_variable(std::span<const CohortSpec> selectors, const CohortSpec& tested) {
  const std::vector<std::string> variables = tested.list_tested_variables();
  return std::ranges::any_of(selectors, [&](const CohortSpec& selector) {
    // One group's mean and its difference from the others both contain that group's noise.
    const bool is_same_subset = tested.where.get_source() == selector.where.get_source();
    if (variables.empty())
      return !is_same_subset && has_common_name(tested.where.list_names(), selector.list_tested_variables());
    return has_common_name(variables, selector.list_tested_variables()) ||
           (!is_same_subset && has_common_name(variables, selector.where.list_names()));
  });
}

bool is_circular(std::span<const CohortSpec> selectors, const CohortSpec& tested) {
  return has_common_variable(selectors, tested) ||
         (!tested.has_comparison() && !std::ranges::all_of(selectors, &CohortSpec::has_comparison));
}

}  // namespace deltabold::analysis
