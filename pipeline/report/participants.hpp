#pragma once

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// How the figures split the participants. Separate sessions are always kept apart.
struct Groups {
  /// One empty name if nothing splits them.
  std::vector<std::string> names;
  /// For each subject of the study, an index into `names`.
  std::vector<std::size_t> subject_groups;
};

/// Throws an InputError for a `report.by` that cannot be worked out or gives too many groups.
Groups find_groups(const Study& study, const ModelValues& values);

/// The number of participants, regardless of their sessions.
std::size_t count_participants(const Study& study);

/// The index of the subject whose trials and designs are drawn. Throws an InputError for an unknown
/// `report.subject`.
std::size_t find_example_subject(const Study& study);

}  // namespace deltabold::pipeline
