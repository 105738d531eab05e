#pragma once

#include <span>

#include "deltabold/design/condition.hpp"
#include "pipeline/fit/fit.hpp"
#include "pipeline/regressors/layout.hpp"

namespace deltabold::pipeline {

struct Occurrences : analysis::EventOccurrences {
  /// Null for the implicit events of missed trials and missing values.
  const EventLayout* layout = nullptr;
};

/// One event's occurrences in each subject. Subjects without events, which had errors, are skipped.
analysis::StudyOccurrences select_event(std::span<const std::vector<Occurrences>> events,
                                        std::size_t event_index);

analysis::RowRange get_run_rows(const Subject& subject, std::size_t run);

/// The design's declared events, then the implicit ones that occur. `scope` is from make_signal_scope().
std::vector<Occurrences> find_occurrences(const DesignLayout& design, const Subject& subject,
                                          const expr::Scope& scope);
/// The same, but an event is truncated at its first error, which is added to `errors`.
std::vector<Occurrences> find_occurrences(const DesignLayout& design, const Subject& subject,
                                          const expr::Scope& scope, ErrorCollector& errors);

/// One event's occurrences in one run; none if the run is excluded.
Occurrences find_run_occurrences(const EventLayout& layout, const Subject& subject, std::size_t run_index,
                                 const expr::Scope& scope);

/// Which of the occurrences belong to that run's design, in order of onset.
std::vector<std::size_t> select_run_occurrences(const Occurrences& event, const Study& study,
                                                const Subject& subject, std::size_t run);

/// Those occurrences with their modulators scaled, centred and raised to their powers.
design::Condition make_condition(const Occurrences& event, const std::vector<std::size_t>& kept);

}  // namespace deltabold::pipeline
