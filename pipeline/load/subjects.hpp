#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// `dataset.exclude`, matched to the participants that there are.
class Exclusions {
 public:
  Exclusions(const DatasetConfig& dataset, const std::vector<std::string>& labels);

  /// Whether an entry covers everything that has these entities.
  bool is_excluded(const bids::Entities& entities) const;
  /// Logs each entry with its reason. An entry that fits none of `study_entities` is a typo, and an error.
  void report_entries(const std::vector<bids::Entities>& study_entities, ErrorCollector& errors) const;

 private:
  std::vector<std::pair<bids::Entities, const Entry<std::string>*>> entries_;
};

/// Marks the subjects that --participant-label names.
void select_subjects(std::vector<Subject>& subjects, const Options& options);

/// One for each subject, so that separate sessions repeat theirs.
std::vector<std::string> list_subject_labels(const std::vector<Subject>& subjects);

/// Whether the events of any of the subject's runs have that column.
bool has_events_column(const Subject& subject, const std::string& name);

/// The run that a row belongs to, with rows counted through all runs.
std::size_t get_row_run(const Trials& trials, std::size_t row);

/// Where such a row stands in the events.
SourceLocation get_row_location(const Subject& subject, std::size_t row);

}  // namespace deltabold::pipeline
