#include "pipeline/report/participants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/expr/spelling.hpp"
#include "pipeline/fit/measures_scope.hpp"
#include "pipeline/load/participants.hpp"

namespace deltabold::pipeline {
namespace {

constexpr std::size_t max_group_count = 7;

std::vector<std::string> list_distinct_labels(std::vector<std::string> labels) {
  std::ranges::sort(labels, is_natural_less);
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

std::vector<std::string> list_participant_labels(const Study& study) {
  std::vector<std::string> labels(study.subjects.size());
  std::ranges::transform(study.subjects, labels.begin(), &Subject::label);
  return list_distinct_labels(std::move(labels));
}

/// A bare number or n/a would not say what it is of.
std::vector<std::string> format_group_labels(const expr::Column& column, const std::string& name) {
  std::vector<std::string> labels;
  for (const expr::Value& value : column)
    labels.push_back(value.is_number() || value.is_missing() ? name + ": " + value.get_label()
                                                             : value.get_label());
  return labels;
}

std::vector<std::string> make_group_labels(const Study& study, const ModelValues& values) {
  const expr::Scope scope = make_measures_scope(study, values);
  if (const expr::Expression& by = study.config.report.by; !by.empty()) {
    const expr::Column column = expr::evaluate_expression(by, scope);
    expr::SpellingIndex().check_column(by, column, scope.get_location);
    std::vector<std::string> labels = format_group_labels(column, by.get_source());
    if (list_distinct_labels(labels).size() <= max_group_count) return labels;
    throw InputError(
        "limit_exceeded", by.get_location(),
        fmt::format("report.by splits the participants into more than {} groups", max_group_count),
        "bin the values, as in age > median(age)");
  }
  std::vector<std::string> candidates;
  for (const auto key : {&TestConfig::between, &TestConfig::within}) {
    for (const auto& test : study.config.group.tests) {
      const std::optional<LevelsConfig>& levels = test.value.*key;
      if (!levels) continue;
      const auto* name = std::get_if<0>(&*levels);
      candidates.push_back(name != nullptr ? *name : std::get<1>(*levels).front().name);
    }
  }
  candidates.emplace_back("group");
  for (const std::string& name : candidates) {
    std::optional<expr::Column> column;
    ErrorCollector().try_action([&] { column = scope.find_column(name); });
    std::vector<std::string> labels = format_group_labels(column.value_or(expr::Column()), name);
    if (const std::size_t count = list_distinct_labels(labels).size(); count > 1 && count <= max_group_count)
      return labels;
  }
  return std::vector<std::string>(study.subjects.size());
}

}  // namespace

Groups find_groups(const Study& study, const ModelValues& values) {
  std::vector<std::string> labels = make_group_labels(study, values);
  // A group with two sessions of one participant would have too narrow an interval.
  std::set<std::pair<std::string, std::string>> members;
  for (std::size_t i = 0; i < labels.size(); ++i) members.emplace(labels[i], study.subjects[i].label);
  const bool by_session = members.size() < labels.size();
  for (std::size_t i = 0; i < labels.size() && by_session; ++i)
    labels[i] += (labels[i].empty() ? "ses-" : ", ses-") + study.subjects[i].session;
  Groups groups{list_distinct_labels(labels)};
  for (const std::string& label : labels)
    groups.subject_groups.push_back(std::ranges::find(groups.names, label) - groups.names.begin());
  return groups;
}

std::size_t count_participants(const Study& study) { return list_participant_labels(study).size(); }

std::size_t find_example_subject(const Study& study) {
  const ReportConfig& config = study.config.report;
  if (config.subject.empty()) return study.list_selected_subjects().front();
  const std::vector<std::string> labels = list_participant_labels(study);
  const std::optional<std::string> label = bids::LabelIndex(labels, "sub").find_label(config.subject);
  if (!label) {
    throw InputError("unknown_name", config.get_location("subject"),
                     fmt::format("there is no participant \"{}\"", config.subject),
                     suggest_name(config.subject, labels));
  }
  const std::size_t index =
      std::ranges::find(study.subjects, *label, &Subject::label) - study.subjects.begin();
  return study.subjects[index].is_selected ? index : study.list_selected_subjects().front();
}

}  // namespace deltabold::pipeline
