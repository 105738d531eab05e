#include "pipeline/regressors/trial_order_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "deltabold/core/parallel.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/trial_order.hpp"

namespace deltabold::pipeline {
namespace {

struct Timing {
  double onset = 0;
  const Occurrences* event = nullptr;
};

/// An onset that two trials share, such as their block's start, does not determine their order.
std::vector<Timing> remove_shared(std::vector<Timing> timings, const std::vector<Timing>& others) {
  std::erase_if(timings, [&](const Timing& timing) {
    return std::ranges::count(others, timing.onset, &Timing::onset) > 0;
  });
  return timings;
}

std::vector<std::vector<Timing>> group_by_trial(const std::vector<Occurrences>& events,
                                                const Trials& trials) {
  std::vector<std::vector<Timing>> timings(trials.size());
  for (const Occurrences& event : events) {
    for (std::size_t index = 0; index < event.rows.size() && event.layout != nullptr; ++index) {
      // Missed trials update no model, and their times are often placeholders.
      const std::size_t trial = trials.row_trials[event.rows[index]];
      if (trial != expr::no_row && !trials.missed[trial])
        timings[trial].push_back({event.onsets[index], &event});
    }
  }
  return timings;
}

void check_subject(const std::vector<Occurrences>& events, const Subject& subject, ErrorCollector& errors) {
  const Trials& trials = subject.trials;
  const std::vector<std::vector<Timing>> timings = group_by_trial(events, trials);
  std::optional<std::size_t> last_trial;
  std::optional<std::size_t> failed_run;
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    if (timings[trial].empty() || trials.run[trial] == failed_run) continue;
    const std::size_t previous = std::exchange(last_trial, trial).value_or(trial);
    const std::vector<Timing> current = remove_shared(timings[trial], timings[previous]);
    const std::vector<Timing> earlier = remove_shared(timings[previous], timings[trial]);
    if (trials.run[previous] != trials.run[trial] || current.empty() || earlier.empty()) continue;
    const Timing last = std::ranges::max(current, {}, &Timing::onset);
    const Timing first = std::ranges::min(earlier, {}, &Timing::onset);
    if (last.onset >= first.onset) continue;
    errors.add_error(
        {"inconsistent_order", get_row_location(subject, trials.first_row[trial]),
         fmt::format("the event \"{}\" of this trial is at {:g} s, but the models learn from it after the "
                     "trial at {:g} s",
                     last.event->name, last.onset, first.onset),
         fmt::format("sort the trials by their time with trials.order_by: {}; if the file contains several "
                     "runs, name their column as dataset.run",
                     last.event->layout->parts[0].onset.get_source())});
    failed_run = trials.run[trial];
  }
}

}  // namespace

void check_trial_order(const Study& study, const std::vector<std::vector<Occurrences>>& events,
                       ErrorCollector& errors) {
  if (!study.config.trials.order_by.empty() || !has_stateful_model(study.config)) return;
  run_parallel_loop(events.size(),
                    [&](std::size_t index) { check_subject(events[index], study.subjects[index], errors); });
}

}  // namespace deltabold::pipeline
