#include "pipeline/fit/cohorts.hpp"

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "pipeline/fit/measures_scope.hpp"

namespace deltabold::pipeline {
namespace {

std::optional<FactorSpec> make_factor_spec(const std::optional<LevelsConfig>& config,
                                           const SourceLocation& location) {
  if (!config) return std::nullopt;
  if (const auto* column = std::get_if<std::string>(&*config)) return FactorSpec{*column, {}, location};
  const auto& listed = std::get<1>(*config).front();
  return FactorSpec{listed.name, listed.value, location};
}

}  // namespace

CohortSpec make_cohort_spec(const CohortConfig& config, const std::string& label,
                            bool has_separate_sessions) {
  return {.label = label,
          .where = config.where,
          .between = make_factor_spec(config.between, config.get_location("between")),
          .within = make_factor_spec(config.within, config.get_location("within")),
          .covariate = config.covariate,
          .adjust = config.adjust,
          .has_separate_sessions = has_separate_sessions};
}

std::vector<SubjectId> list_subject_ids(const Study& study) {
  std::vector<SubjectId> ids;
  ids.reserve(study.subjects.size());
  for (const Subject& subject : study.subjects)
    ids.push_back({subject.get_id(), subject.get_name(), subject.is_selected});
  return ids;
}

void update_fingerprint(Fingerprint& fingerprint, const Cohort& cohort) {
  fingerprint.add_text(cohort.format_description()).add_text(join_strings(cohort.get_ids()));
  for (const Diagnostic& warning : cohort.warnings)
    fingerprint.add_text(warning.message).add_text(join_strings(warning.scope));
  fingerprint.add_numbers(std::vector<double>(cohort.terms.groups.begin(), cohort.terms.groups.end()));
  if (cohort.terms.covariate) fingerprint.add_numbers(cohort.terms.covariate->values);
  for (const inference::Regressor& regressor : cohort.terms.adjust)
    fingerprint.add_text(regressor.name).add_numbers(regressor.values);
  for (const Participant& participant : cohort.participants) {
    for (const std::vector<std::size_t>& cell : participant.cells)
      fingerprint.add_numbers(std::vector<double>(cell.begin(), cell.end()));
  }
}

bool uses_placeholders(const CohortConfig& config, const ModelValues& values) {
  std::string sources =
      config.where.get_source() + join_strings(make_cohort_spec(config).list_tested_variables());
  for (const expr::Expression& expression : config.adjust) sources += expression.get_source();
  return values.has_placeholders && std::ranges::any_of(values.measures, [&](const auto& measure) {
           return sources.find(measure.first) != std::string::npos;
         });
}

void check_columns(const Study& study, const ModelValues& values, const CohortConfig& config) {
  check_cohort_names(make_cohort_spec(config), make_measures_scope(study, values));
}

Cohort select_cohort(const Study& study, const ModelValues& values, const CohortConfig& config,
                     const std::string& label, const std::function<bool(std::size_t)>& has_data,
                     const std::string& missing_reason) {
  return deltabold::select_cohort(make_cohort_spec(config, label, study.has_separate_sessions()),
                                  make_measures_scope(study, values), list_subject_ids(study), has_data,
                                  missing_reason);
}

}  // namespace deltabold::pipeline
