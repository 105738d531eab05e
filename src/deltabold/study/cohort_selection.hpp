#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/study/cohort.hpp"
#include "deltabold/study/factor_levels.hpp"
#include "deltabold/study/subject_id.hpp"

namespace deltabold {

/// Which participants a test or correlation includes, and what it compares.
struct CohortSpec {
  /// Names the test in warnings.
  std::string label;
  expr::Expression where;
  std::optional<FactorSpec> between;
  std::optional<FactorSpec> within;
  expr::Expression covariate;
  std::vector<expr::Expression> adjust;
  /// Whether subjects are sessions, as `within` requires.
  bool has_separate_sessions = false;

  /// The names in `between`, `within` and `covariate`.
  std::vector<std::string> list_tested_variables() const;
  /// False for a test of the mean.
  bool has_comparison() const { return !list_tested_variables().empty(); }
};

/// Throws an InputError for a name that `scope` lacks. Evaluates no row.
void check_cohort_names(const CohortSpec& spec, const expr::Scope& scope);

/// `scope` has a row for each of `subjects`. A subject for which `has_data` is false is omitted, with
/// `missing_reason` in the warning.
Cohort select_cohort(const CohortSpec& spec, const expr::Scope& scope, std::span<const SubjectId> subjects,
                     const std::function<bool(std::size_t subject)>& has_data,
                     const std::string& missing_reason = "no run can estimate the effect");

}  // namespace deltabold
