#pragma once

#include <functional>
#include <string>
#include <vector>

#include "deltabold/study/cohort_selection.hpp"
#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// `label` names the test in warnings.
CohortSpec make_cohort_spec(const CohortConfig& config, const std::string& label = "",
                            bool has_separate_sessions = false);

/// One for each of Study::subjects.
std::vector<SubjectId> list_subject_ids(const Study& study);

void update_fingerprint(Fingerprint& fingerprint, const Cohort& cohort);

/// Whether `config` refers to a measure that is a placeholder because no model has been fitted.
bool uses_placeholders(const CohortConfig& config, const ModelValues& values);

/// Throws for an unknown name, which is all that can be checked while `values` has placeholders.
void check_columns(const Study& study, const ModelValues& values, const CohortConfig& config);

/// Selects from the study's subjects, in the scope of their columns and measures.
Cohort select_cohort(const Study& study, const ModelValues& values, const CohortConfig& config,
                     const std::string& label, const std::function<bool(std::size_t subject)>& has_data,
                     const std::string& missing_reason = "no run can estimate the effect");

}  // namespace deltabold::pipeline
