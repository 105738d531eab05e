#include "pipeline/load/subjects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/core/text.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {

using bids::Entities;

Exclusions::Exclusions(const DatasetConfig& dataset, const std::vector<std::string>& labels) {
  const bids::LabelIndex index(labels, "sub");
  for (const Entry<std::string>& entry : dataset.exclude) {
    const std::optional<std::string> whole = index.find_label(entry.name);
    const bids::File parsed = bids::parse_name(entry.name);
    Entities entities =
        whole || !parsed.suffix.empty() ? Entities{{"sub", whole.value_or(entry.name)}} : parsed.entities;
    if (entities.contains("sub"))
      entities["sub"] = index.find_label(entities["sub"]).value_or(entities["sub"]);
    entries_.emplace_back(std::move(entities), &entry);
  }
}

bool Exclusions::is_excluded(const Entities& entities) const {
  return std::ranges::any_of(
      entries_, [&](const auto& entry) { return bids::has_all_entities(entities, entry.first); });
}

void Exclusions::report_entries(const std::vector<Entities>& study_entities, ErrorCollector& errors) const {
  for (const auto& entry : entries_) {
    if (std::ranges::any_of(study_entities,
                            [&](const Entities& run) { return bids::has_all_entities(run, entry.first); })) {
      log_info(fmt::format("excluded {}: {}", entry.second->name, entry.second->value));
    } else {
      errors.add_error(
          {"unknown_name", entry.second->location,
           fmt::format("\"{}\" is no participant, session or run of this study", entry.second->name),
           "write it as in file names: sub-03, sub-03_ses-a or sub-03_run-2"});
    }
  }
}

void select_subjects(std::vector<Subject>& subjects, const Options& options) {
  if (options.participant_labels.empty()) return;
  const std::vector<std::string> labels = list_subject_labels(subjects);
  const bids::LabelIndex index(labels, "sub");
  std::set<std::string> requested_labels;
  for (const std::string& id : options.participant_labels) {
    const std::optional<std::string> label = index.find_label(id);
    if (!label)
      throw InputError("unknown_name", {"--participant-label"},
                       fmt::format("\"{}\" is not in the study, or is excluded", id),
                       suggest_name(id, labels));
    requested_labels.insert(*label);
  }
  for (Subject& subject : subjects) subject.is_selected = requested_labels.contains(subject.label);
}

std::vector<std::string> list_subject_labels(const std::vector<Subject>& subjects) {
  std::vector<std::string> labels(subjects.size());
  std::ranges::transform(subjects, labels.begin(), &Subject::label);
  return labels;
}

bool has_events_column(const Subject& subject, const std::string& name) {
  return std::ranges::any_of(subject.runs,
                             [&](const Run& run) { return run.events.find_column(name).has_value(); });
}

std::size_t get_row_run(const Trials& trials, std::size_t row) {
  return std::ranges::upper_bound(trials.run_starts, row) - trials.run_starts.begin() - 1;
}

SourceLocation get_row_location(const Subject& subject, std::size_t row) {
  const std::size_t run = get_row_run(subject.trials, row);
  return subject.runs[run].events.get_location(row - subject.trials.run_starts[run]);
}

}  // namespace deltabold::pipeline
