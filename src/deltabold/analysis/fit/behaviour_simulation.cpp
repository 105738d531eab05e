#include "deltabold/analysis/fit/behaviour_simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "deltabold/core/parallel.hpp"
#include "deltabold/learning/replay.hpp"
#include "deltabold/learning/run.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

/// By subject, each cell's mean over the simulations.
std::vector<LevelMeans> simulate_summary(const BehaviourInputs& inputs, const FittedModel& model,
                                         const BehaviourSummary& summary, const SimulatedColumns& simulated) {
  const ModelSpec& spec = *model.spec;
  std::vector<LevelMeans> result(inputs.subjects.size());
  run_parallel_loop(inputs.subjects.size(), [&](std::size_t subject) {
    const learning::Trials& observed = spec.trials.by_subject[subject];
    const learning::Replay replay(spec.model, observed);
    const expr::Scope scope = inputs.make_trial_scope(subject);
    // Every summary gets the same stream, and so describes the same simulations.
    Random random(spec.seed, "behaviour " + inputs.subjects[subject].name);
    const auto assign_outcomes = [&](std::size_t index, learning::Trial& trial) {
      replay.assign_outcomes(index, trial, random);
    };
    for (int count = 0; count < spec.simulation_count; ++count) {
      TrialColumns columns = summary.columns[subject];
      simulated.replace_columns(
          learning::simulate_trials(spec.model, model.values[subject], observed, assign_outcomes, random),
          columns);
      for (const auto& [level, mean] : tabulate_means(summary.spec, extend_scope(scope, columns))) {
        result[subject][level].add_value(mean.get_mean());
      }
    }
  });
  return result;
}

/// The observed means, then each model's: a name, and the means by subject.
using Sources = std::vector<std::pair<std::string, std::vector<LevelMeans>>>;

Sources simulate_models(const BehaviourInputs& inputs, const BehaviourSummary& summary,
                        Diagnostics& diagnostics) {
  std::vector<SimulatedColumns> simulated;
  std::size_t max_count = 0;
  for (const FittedModel& model : inputs.models) {
    max_count = std::max(
        max_count, simulated.emplace_back(*model.spec, inputs.list_input_sources, summary.columns).size());
  }
  Sources sources{{observed_source, summary.observed}};
  for (std::size_t index = 0; index < inputs.models.size(); ++index) {
    const ModelSpec& spec = *inputs.models[index].spec;
    if (spec.simulation_count == 0) continue;
    if (simulated[index].size() > 0 && simulated[index].size() == max_count) {
      sources.emplace_back(spec.name,
                           simulate_summary(inputs, inputs.models[index], summary, simulated[index]));
      continue;
    }
    sources.emplace_back(spec.name, std::vector<LevelMeans>(inputs.subjects.size()));
    diagnostics.add_warning(
        {"behaviour_not_simulated", summary.spec.location,
         fmt::format("behaviour {} is n/a for the model {}", summary.spec.name, spec.name),
         "write it in terms of the response and the outcomes that the model reads, or set simulations: 0"});
  }
  return sources;
}

BehaviourMeanRow make_mean_row(std::vector<std::string> labels, const std::string& source,
                               std::span<const double> values) {
  const stats::Summary summary = stats::summarise_values(values);
  return {std::move(labels), source, summary.n, summary.mean, summary.sem};
}

}  // namespace

std::span<const io::RowField<BehaviourSubjectRow>> BehaviourSubjectRow::list_fields() {
  using Row = BehaviourSubjectRow;
  static const io::RowField<Row> fields[]{{"n_trials", &Row::n_trials}};
  return fields;
}

std::span<const io::RowField<BehaviourMeanRow>> BehaviourMeanRow::list_fields() {
  using Row = BehaviourMeanRow;
  static const io::RowField<Row> fields[]{
      {"source", &Row::source}, {"n", &Row::n}, {"mean", &Row::mean}, {"sem", &Row::sem}};
  return fields;
}

BehaviourResult simulate_behaviour(const BehaviourSummary& summary, const BehaviourInputs& inputs,
                                   Diagnostics& diagnostics) {
  const Sources sources = simulate_models(inputs, summary, diagnostics);
  BehaviourResult result;
  for (const auto& source : sources) result.sources.push_back(source.first);
  for (std::size_t subject = 0; subject < inputs.subjects.size(); ++subject) {
    for (const auto& [level, mean] : summary.observed[subject]) {
      BehaviourSubjectRow row{subject, expr::format_labels(level), mean.count};
      for (const auto& source : sources) row.means.push_back(get_level_mean(source.second[subject], level));
      result.subjects.push_back(std::move(row));
    }
  }
  for (const BehaviourLevel& level : summary.levels) {
    for (const auto& [source, cells] : sources) {
      result.means.push_back(make_mean_row(expr::format_labels(level), source,
                                           average_sessions(inputs.subjects, get_level_means(cells, level))));
    }
  }
  return result;
}

std::vector<BehaviourMeanRow> summarise_levels(const std::string& source, std::span<const std::string> labels,
                                               std::span<const double> values) {
  std::map<std::string, std::vector<double>> values_by_label;
  for (std::size_t i = 0; i < labels.size(); ++i) values_by_label[labels[i]].push_back(values[i]);
  std::vector<BehaviourMeanRow> rows;
  for (const std::string& label : labels) {
    if (const auto entry = values_by_label.extract(label))
      rows.push_back(make_mean_row({label}, source, entry.mapped()));
  }
  return rows;
}

}  // namespace deltabold::analysis
