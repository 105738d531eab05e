#include "deltabold/analysis/design/design_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/error.hpp"
#include "deltabold/design/estimability.hpp"
#include "deltabold/design/trial_amplitudes.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::analysis {
namespace {

using design::RunDesign;
using Eigen::Index;
using Eigen::MatrixXd;
using Events = std::span<const EventOccurrences* const>;

/// Drops the dummy volumes. That happens after convolution, so onsets need no shift.
void append_columns(MatrixXd& matrix, const MatrixXd& columns) {
  matrix = stats::concatenate_columns({matrix, columns.bottomRows(matrix.rows())});
}

/// Returns whether any modulator changed.
bool clear_constant_modulators(design::Condition& condition) {
  bool is_changed = false;
  for (design::Modulator& modulator : condition.modulators) {
    std::vector<double> centred = modulator.values;
    design::centre_values(centred);
    if (std::ranges::any_of(centred, std::identity()) || centred == modulator.values) continue;
    modulator.values = centred;
    is_changed = true;
  }
  return is_changed;
}

/// Call it before the condition's columns are appended to `run.matrix`.
design::SingleTrials make_single_trials(const RunDesign& run, const design::Condition& condition,
                                        const design::Convolution& convolution) {
  const Index trial_count = std::ssize(condition.onsets);
  const MatrixXd responses = design::convolve_events(condition, MatrixXd::Identity(trial_count, trial_count),
                                                     run.sampling, convolution);
  design::SingleTrials trials{condition.name,
                              run.matrix.cols(),
                              MatrixXd(run.matrix.rows(), trial_count),
                              {},
                              condition.onsets,
                              design::compute_amplitude_weights(condition, run.sampling, convolution)};
  for (Index i = 0; i < trial_count; ++i)
    trials.regressors.col(i) = responses.col(i * (responses.cols() / trial_count)).tail(run.matrix.rows());
  return trials;
}

void add_event(RunDesign& run, const DesignSpec& spec, const EventSpec& event_spec,
               const EventOccurrences& event, const RowRange& rows) {
  const std::vector<std::size_t> indices =
      select_occurrences(event, rows, run.sampling, spec.convolution.microtime > 0);
  design::Condition& condition = run.conditions.emplace_back(make_condition(event_spec, event, indices));
  const MatrixXd columns = design::build_regressors(condition, run.sampling, spec.convolution);
  append_columns(run.raw_matrix, columns);
  const bool is_changed = clear_constant_modulators(condition);
  if (std::ranges::count(spec.single_trials, event.name) > 0) {
    design::SingleTrials& trials =
        run.single_trials.emplace_back(make_single_trials(run, condition, spec.convolution));
    for (const std::size_t i : indices) trials.rows.push_back(event.rows[i]);
  }
  append_columns(run.matrix,
                 is_changed ? design::build_regressors(condition, run.sampling, spec.convolution) : columns);
}

void add_continuous(RunDesign& run, const ContinuousSpec& spec, std::vector<double> values,
                    const design::Convolution& convolution) {
  design::centre_values(values);
  MatrixXd columns = Eigen::Map<const MatrixXd>(values.data(), Index(values.size()), 1);
  if (spec.convolve) {
    // Each value holds for the TR around its scan.
    design::Condition steps{spec.name, {}, std::vector(values.size(), run.sampling.tr)};
    for (std::size_t scan = 0; scan < values.size(); ++scan)
      steps.onsets.push_back(run.sampling.start_time + (double(scan) - 0.5) * run.sampling.tr);
    columns = design::convolve_events(steps, columns, run.sampling, convolution);
  }
  append_columns(run.matrix, columns);
  append_columns(run.raw_matrix, columns);
  run.continuous_columns += columns.cols();
}

RunDesign build_run_design(const DesignSpec& spec, Events events, DesignRun input) {
  RunDesign run{std::move(input.stem), input.sampling, std::move(input.bold), std::move(input.nuisance)};
  run.raw_matrix = run.matrix = MatrixXd(run.nuisance.confounds.rows(), 0);
  const EventSpec implicit_event;
  for (std::size_t e = 0; e < events.size(); ++e)
    add_event(run, spec, e < spec.events.size() ? spec.events[e] : implicit_event, *events[e], input.rows);
  for (std::size_t i = 0; i < spec.continuous.size(); ++i)
    add_continuous(run, spec.continuous[i], input.read_continuous(i), spec.convolution);
  return run;
}

std::vector<std::string> list_column_names(const DesignSpec& spec, Events events) {
  std::vector<std::string> names;
  const std::vector<std::string> suffixes = spec.convolution.basis.get_suffixes();
  const auto add_names = [&](const std::string& regressor) {
    for (const std::string& suffix : suffixes) names.push_back(regressor + suffix);
  };
  for (const EventSpec& event : spec.events) {
    add_names(event.name);
    for (const ModulatorSpec& modulator : event.modulators)
      std::ranges::for_each(modulator.powers, add_names);
  }
  for (const EventOccurrences* event : events.subspan(spec.events.size())) add_names(event->name);
  for (const ContinuousSpec& continuous : spec.continuous) {
    if (continuous.convolve) {
      add_names(continuous.name);
    } else {
      names.push_back(continuous.name);
    }
  }
  return names;
}

void check_column_names(const DesignSpec& spec, const std::vector<std::string>& columns) {
  std::set<std::string> unique_names;
  for (const std::string& name : columns) {
    if (!unique_names.insert(name).second)
      throw InputError("ambiguous_name", spec.location,
                       fmt::format("two columns of this design are named \"{}\"", name),
                       "rename that event or modulator");
  }
  if (!spec.needs_file_labels) return;
  std::map<std::string, std::string> columns_by_label;
  for (const std::string& column : columns) {
    const auto [other, is_new] = columns_by_label.emplace(bids::make_file_label(column), column);
    if (is_new) continue;
    throw InputError("ambiguous_name", spec.location,
                     fmt::format("the columns \"{}\" and \"{}\" would both be \"{}\" in the exports",
                                 other->second, column, other->first),
                     "rename that event or modulator");
  }
}

design::Contrast make_contrast(const ContrastSpec& spec, const std::vector<std::string>& columns) {
  design::Contrast contrast{spec.name, spec.is_f, MatrixXd::Zero(std::ssize(spec.rows), std::ssize(columns))};
  for (Index row = 0; row < contrast.weights.rows(); ++row) {
    for (const expr::Term& term : spec.rows[row])
      contrast.weights(row, std::ranges::find(columns, term.name) - columns.begin()) += term.weight;
  }
  return contrast;
}

}  // namespace

design::ParticipantDesign build_participant_design(const DesignSpec& spec, Events events,
                                                   std::vector<DesignRun> runs) {
  design::ParticipantDesign design{spec.name, spec.convolution, list_column_names(spec, events)};
  check_column_names(spec, design.columns);
  for (DesignRun& run : runs) design.runs.push_back(build_run_design(spec, events, std::move(run)));
  for (const ContrastSpec& contrast : spec.contrasts)
    design.contrasts.push_back(make_contrast(contrast, design.columns));
  design::resolve_estimability(design, spec.modulator_sds);
  return design;
}

}  // namespace deltabold::analysis
