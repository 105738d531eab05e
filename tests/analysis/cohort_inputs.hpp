#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "deltabold/core/error.hpp"
#include "deltabold/study/cohort_selection.hpp"

// Cohorts and diagnostics for the tests of group and ROI analyses.
namespace deltabold::test::cohorts {

using Columns = std::map<std::string, std::vector<std::string>>;

/// sub-1, sub-2 and so on, with one session each.
inline std::vector<SubjectId> make_subjects(std::size_t count) {
  std::vector<SubjectId> subjects(count);
  for (std::size_t i = 0; i < count; ++i)
    subjects[i].name = subjects[i].participant_id = "sub-" + std::to_string(i + 1);
  return subjects;
}

/// Every subject has data.
inline Cohort make_cohort(const CohortSpec& spec, const std::vector<SubjectId>& subjects,
                          const Columns& columns = {}) {
  expr::Scope scope{.row_count = subjects.size()};
  scope.find_column = [&](const std::string& name) -> std::optional<expr::Column> {
    if (!columns.contains(name)) return std::nullopt;
    return expr::to_column(columns.at(name));
  };
  scope.list_names = [] { return std::vector<std::string>(); };
  scope.get_location = [](std::size_t) { return SourceLocation(); };
  return select_cohort(spec, scope, subjects, [](std::size_t) { return true; });
}

inline void expect_error(const std::string& kind, const SourceLocation& location,
                         const std::function<void()>& action) {
  try {
    action();
    ADD_FAILURE() << "expected an error of the kind " << kind;
  } catch (const InputError& error) {
    EXPECT_EQ(error.get_errors().at(0).kind, kind);
    EXPECT_EQ(error.get_errors().at(0).location, location);
  }
}

/// Each warning's scope, by kind.
inline Columns list_warning_scopes(const Diagnostics& diagnostics) {
  Columns scopes;
  for (const Diagnostic& warning : diagnostics.get_warnings())
    scopes[warning.kind].insert(scopes[warning.kind].end(), warning.scope.begin(), warning.scope.end());
  return scopes;
}

}  // namespace deltabold::test::cohorts
