#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/design/event_checks.hpp"
#include "deltabold/analysis/design/modulator_scales.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/design/estimability.hpp"
#include "pipeline/load/trials.hpp"
#include "pipeline/regressors/confound_selection.hpp"
#include "pipeline/regressors/diagnostics.hpp"
#include "pipeline/regressors/events.hpp"
#include "pipeline/regressors/exports.hpp"
#include "pipeline/regressors/model_scopes.hpp"
#include "pipeline/regressors/nuisance.hpp"
#include "pipeline/regressors/onset_checks.hpp"
#include "pipeline/regressors/regressors.hpp"
#include "pipeline/regressors/response_time_check.hpp"
#include "pipeline/regressors/trial_order_check.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

/// One design's events, for each subject of the study.
using StudyEvents = std::vector<std::vector<Occurrences>>;

/// The outcome that a modulator is the prediction error of, inferred from the names that it reads.
std::optional<std::string> find_source_outcome(const ModulatorLayout& modulator, const Study& study) {
  for (const std::string& name : modulator.values[0].list_names()) {
    const std::string plain = to_lower(name.substr(name.rfind('.') + 1));
    const bool is_error =
        plain == "pe" || plain == "rpe" || plain.starts_with("pe_") || plain == "prediction_error";
    const bool is_subtracted_value =
        modulator.values[0].get_root().op == expr::Op::subtract && plain.starts_with("q_");
    if (!is_error && !is_subtracted_value) continue;
    for (const std::string outcome :
         {plain.ends_with("unchosen") ? "reward_unchosen" : "reward_chosen", "reward"}) {
      if (find_trial_input(outcome, study, study.subjects[0])) return outcome;
    }
  }
  return std::nullopt;
}

std::optional<analysis::PredictionError> find_prediction_error(const Study& study, const EventLayout& layout,
                                                               std::size_t modulator_index) {
  const ModulatorLayout& modulator = layout.modulators[modulator_index];
  const std::optional<std::string> outcome = find_source_outcome(modulator, study);
  if (!outcome) return std::nullopt;
  const expr::Expression input = *find_trial_input(*outcome, study, study.subjects[0]);
  const expr::Node& root = modulator.values[0].get_root();
  analysis::PredictionError prediction_error{
      modulator_index, modulator.values[0].get_source(), input.get_source(),
      root.op == expr::Op::name || (root.op == expr::Op::subtract && root.arguments[1].op == expr::Op::name)};
  for (const Subject& subject : study.subjects) {
    const expr::Column by_row =
        broadcast_to_rows(evaluate_trial_values(input, study, subject), subject.trials);
    std::ranges::transform(by_row, prediction_error.outcomes.emplace_back(by_row.size()).begin(),
                           &expr::Value::number);
  }
  return prediction_error;
}

void check_event(const Study& study, const ModelValues& values, const EventLayout& layout,
                 const analysis::StudyOccurrences& occurrences, ErrorCollector& errors) {
  const analysis::EventSpec spec = layout.make_spec();
  Diagnostics& diagnostics = *study.options.diagnostics;
  if (study.options.participant_labels.empty())
    errors.try_action([&] { analysis::require_occurrences(spec, occurrences); });
  analysis::warn_of_mixed_durations(
      spec, occurrences, study.config.first_level.convolution == RegressorsConfig::Convolution::spm,
      diagnostics);
  for (std::size_t m = 0; m < layout.modulators.size() && !values.has_placeholders; ++m) {
    if (!layout.modulators[m].model_names.empty())
      errors.try_action(
          [&] { analysis::check_modulator_scale(spec, m, occurrences, list_subject_names(study)); });
    if (const auto prediction_error = find_prediction_error(study, layout, m))
      analysis::check_prediction_error(spec, *prediction_error, occurrences, diagnostics);
  }
}

/// An event stops at its first error, which would hide those of later runs.
void list_errors_by_run(const DesignLayout& design, const Subject& subject, const expr::Scope& scope,
                        ErrorCollector& errors) {
  Subject one_run = subject;
  for (std::size_t run = 0; run < subject.runs.size(); ++run) {
    if (subject.runs[run].is_excluded) continue;
    for (std::size_t other = 0; other < subject.runs.size(); ++other)
      one_run.runs[other].is_excluded = other != run;
    find_occurrences(design, one_run, scope, errors);
  }
}

/// Other packages centre and scale otherwise, or not at all.
void log_modulators(const DesignLayout& design) {
  std::map<std::string, std::vector<std::string>> events_by_treatment;
  for (const EventLayout& event : design.events) {
    std::string treatment = event.centre ? "centred within each run" : "not centred";
    if (event.standardise == true) treatment += ", divided by one s.d. per participant";
    if (event.orthogonalise) treatment += ", orthogonalised in order";
    if (!event.modulators.empty()) events_by_treatment[treatment].push_back(event.name);
  }
  for (const auto& [treatment, events] : events_by_treatment)
    log_info(fmt::format("design {}: the modulators of {} are {}", design.name, format_truncated_list(events),
                         treatment));
}

/// Inspects only the first included run of `subject`.
void log_filled_confounds(const Study& study, const Subject& subject) {
  const RegressorsConfig& config = study.config.first_level;
  if (!config.confounds || config.confounds->empty()) return;
  const ConfoundSelection selection(*std::ranges::find(subject.runs, false, &Run::is_excluded), config);
  for (const auto& [filling, names] : selection.get_imputed_columns())
    log_info(fmt::format("a leading n/a is filled with {} in {}", filling, format_truncated_list(names, 4)));
}

StudyEvents check_design(const Study& study, const ModelValues& values, const DesignLayout& design,
                         ErrorCollector& errors) {
  StudyEvents events(study.subjects.size());
  run_parallel_loop(events.size(), [&](std::size_t i) {
    const expr::Scope scope = make_signal_scope(study, values, i);
    if (!errors.try_action([&] { events[i] = find_occurrences(design, study.subjects[i], scope); }))
      list_errors_by_run(design, study.subjects[i], scope, errors);
  });
  check_event_times(study, values, design, events, errors);
  const auto is_unread = [](const std::vector<Occurrences>& subject_events) {
    return subject_events.empty();
  };
  if (std::ranges::any_of(events, is_unread)) return events;
  for (std::size_t e = 0; e < design.events.size(); ++e)
    check_event(study, values, design.events[e], select_event(events, e), errors);
  if (!values.has_placeholders) check_response_times(study, design, events);
  return events;
}

}  // namespace

void check_events(const Study& study, const ModelValues& values) {
  ErrorCollector errors;
  const std::vector<DesignLayout> designs = make_design_layouts(study.config);
  StudyEvents of_all_designs(study.subjects.size());
  for (const DesignLayout& design : designs) {
    errors.try_action([&] {
      StudyEvents events = check_design(study, values, design, errors);
      for (std::size_t i = 0; i < events.size(); ++i)
        std::ranges::move(events[i], std::back_inserter(of_all_designs[i]));
    });
  }
  check_trial_order(study, of_all_designs, errors);
  errors.throw_errors();
}

void check_regressors(const Study& study, const ModelValues& values) {
  if (!study.config.has_regressors()) return;
  ErrorCollector errors;
  errors.try_action([&] { list_effects(study.config); });
  errors.try_action([&] { check_events(study, values); });
  errors.try_action([&] { check_exports(study); });
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  run_parallel_loop(selected.size(), [&](std::size_t i) {
    const Subject& subject = study.subjects[selected[i]];
    for (std::size_t run = 0; run < subject.runs.size(); ++run) {
      if (!subject.runs[run].is_excluded) errors.try_action([&] { build_nuisance(study, subject, run); });
    }
  });
  errors.throw_errors();
  for (const DesignLayout& design : make_design_layouts(study.config)) log_modulators(design);
  if (!selected.empty()) log_filled_confounds(study, study.subjects[selected[0]]);
  // Continuous regressors' tables are read only as a design is built.
  if (std::ranges::any_of(study.config.designs,
                          [](const auto& design) { return !design.value.continuous.empty(); })) {
    run_parallel_loop(selected.size(), [&](std::size_t i) {
      errors.try_action([&] { build_designs(study, values, selected[i]); });
    });
    errors.throw_errors();
  }
  check_estimability(study, values, design::min_run_df);
}

void assign_modulator_sds(const Study& study, ModelValues& values) {
  for (const DesignLayout& design : make_design_layouts(study.config)) {
    // A standardised modulator has an s.d. of 1 in every participant.
    const auto is_unscaled = [](const EventLayout& event) {
      return !event.modulators.empty() && event.standardise != true;
    };
    if (std::ranges::none_of(design.events, is_unscaled)) continue;
    StudyEvents events(study.subjects.size());
    // check_events() reports the errors.
    run_parallel_loop(events.size(), [&](std::size_t i) {
      ErrorCollector().try_action([&] {
        events[i] = find_occurrences(design, study.subjects[i], make_signal_scope(study, values, i));
      });
    });
    for (std::size_t e = 0; e < design.events.size(); ++e) {
      for (const auto& [regressor, sd] :
           analysis::compute_typical_sds(design.events[e].make_spec(), select_event(events, e)))
        values.modulator_sds[design.name + "." + regressor] = sd;
    }
  }
}

}  // namespace deltabold::pipeline
