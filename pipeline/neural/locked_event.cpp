#include "pipeline/neural/locked_event.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "pipeline/regressors/designs.hpp"
#include "pipeline/regressors/events.hpp"
#include "pipeline/regressors/model_scopes.hpp"
#include "pipeline/regressors/nuisance.hpp"

namespace deltabold::pipeline {
namespace {

/// The design, and the index of the event in it. `config.event` may omit the design if the event's name is
/// unique.
std::pair<DesignLayout, std::size_t> find_event(const TimeCourseConfig& config, const Config& study) {
  std::vector<std::pair<DesignLayout, std::size_t>> matches;
  std::vector<std::string> known, matching;
  for (const DesignLayout& layout : make_design_layouts(study)) {
    for (std::size_t i = 0; i < layout.events.size(); ++i) {
      known.push_back(layout.name + "." + layout.events[i].name);
      if (config.event != known.back() && config.event != layout.events[i].name) continue;
      matches.emplace_back(layout, i);
      matching.push_back(known.back());
    }
  }
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) {
    throw InputError("invalid_config", config.get_location("event"),
                     fmt::format("no design has the event \"{}\"", config.event),
                     suggest_name(config.event, known));
  }
  throw InputError("invalid_config", config.get_location("event"),
                   fmt::format("several designs have the event \"{}\"", config.event),
                   "write one of: " + join_strings(matching));
}

double find_max_tr(const Study& study) {
  double max_tr = 0;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) max_tr = std::max(max_tr, run.is_excluded ? 0 : run.tr);
  }
  return max_tr;
}

expr::Column evaluate_split_values(const TimeCourseConfig& config, const Occurrences& event,
                                   const expr::Scope& scope) {
  const expr::Expression& by = config.by;
  if (by.empty()) return expr::Column(event.rows.size(), {not_available, "all"});
  const std::vector<ModulatorLayout>& modulators = event.layout->modulators;
  const auto modulator =
      std::ranges::find(modulators, trim_whitespace(by.get_source()), &ModulatorLayout::name);
  if (modulator != modulators.end()) return expr::to_column(event.values[modulator - modulators.begin()]);

  if (config.bins) expr::evaluate_numbers(by, scope, event.rows);  // throws at a cell that is not a number
  expr::Column column = expr::evaluate_expression(by, scope, event.rows);
  const auto missing = std::ranges::find_if(column, &expr::Value::is_missing);
  if (missing == column.end()) return column;
  throw expr::make_row_error(by, scope, event.rows[missing - column.begin()],
                             "is n/a, but the key by of a time course requires a value for every event",
                             "assign a level to these rows, as in if(missing(x), \"none\", x)");
}

/// The result refers to the arguments.
analysis::LockedSubject load_locked_subject(const TimeCourseConfig& config, const Study& study,
                                            const ModelValues& values, const DesignLayout& layout,
                                            std::size_t event_index, std::size_t subject_index) {
  const Subject& subject = study.subjects[subject_index];
  const expr::Scope scope = make_signal_scope(study, values, subject_index);
  const std::vector<Occurrences> events = find_occurrences(layout, subject, scope);
  analysis::LockedSubject inputs;
  for (const Run& run : subject.runs) inputs.runs.push_back({run.tr, run.scan_count, run.start_time});
  for (const Occurrences& event : events) {
    std::vector<std::vector<std::size_t>> run_occurrences(subject.runs.size());
    for (std::size_t run = 0; run < subject.runs.size(); ++run)
      run_occurrences[run] = select_run_occurrences(event, study, subject, run);
    inputs.events.push_back({event.name, event.layout != nullptr, event.onsets, std::move(run_occurrences),
                             [event](const std::vector<std::size_t>& occurrences) {
                               return make_condition(event, occurrences);
                             }});
  }
  inputs.evaluate_split_values = [&config, scope, event = events[event_index]] {
    return evaluate_split_values(config, event, scope);
  };
  inputs.build_design = [&study, &values, &layout, subject_index] {
    return build_design(study, values, subject_index, layout,
                        build_nuisances(study, study.subjects[subject_index]));
  };
  return inputs;
}

}  // namespace

analysis::LockedEvent make_locked_event(const TimeCourseConfig& config, const Study& study,
                                        const ModelValues& values) {
  const std::pair<DesignLayout, std::size_t> event = find_event(config, study.config);
  analysis::LockedEventSpec spec{.event_name = config.event,
                                 .event_index = event.second,
                                 .window_start = config.window[0],
                                 .window_end = config.window[1],
                                 .step = config.step.value_or(find_max_tr(study)),
                                 .quantile_count = config.bins,
                                 .convolution = make_convolution(study.config.first_level),
                                 .event_location = config.get_location("event"),
                                 .window_location = config.get_location("window"),
                                 .split_location = config.get_location("by")};
  return {std::move(spec), study.list_selected_subjects(),
          [&config, &study, &values, event](std::size_t subject) {
            return load_locked_subject(config, study, values, event.first, event.second, subject);
          }};
}

}  // namespace deltabold::pipeline
