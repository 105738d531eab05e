// One participant's trials: the columns that the config names, and each model's signals.
#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "pipeline/regressors/model_scopes.hpp"
#include "pipeline/report/sections.hpp"

namespace deltabold::pipeline {
namespace {

/// Each trial's first value that is not n/a.
NamedValues evaluate_traces(const Study& study, const ModelValues& values,
                            const std::vector<expr::Expression>& expressions) {
  const std::size_t subject = find_example_subject(study);
  const Trials& trials = study.subjects[subject].trials;
  const expr::Scope scope = make_signal_scope(study, values, subject);
  std::vector<std::size_t> rows = scope.list_all_rows();
  std::erase_if(rows, [&](std::size_t row) { return trials.row_trials[row] == expr::no_row; });
  NamedValues traces;
  for (const expr::Expression& expression : expressions) {
    const std::vector<double> by_row = expr::evaluate_numbers(expression, scope, rows);
    std::vector<double>& by_trial =
        traces.emplace_back(expression.get_source(), std::vector(trials.size(), not_available)).second;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (double& value = by_trial[trials.row_trials[rows[i]]]; std::isnan(value)) value = by_row[i];
    }
  }
  return traces;
}

/// Also adds the traces to the figure's table.
void add_trace_panel(Figure& figure, figures::Plot plot, std::span<const NamedValues::value_type> traces) {
  for (const auto& [name, values] : traces) {
    std::vector<double> trials(values.size());
    std::iota(trials.begin(), trials.end(), 1);
    figure.data.set_column("trial", trials);
    figure.data.set_column(name, values);
    figures::Series line{figures::Mark::line,
                         {},
                         {},
                         {figures::get_category_colour(plot.series.size()), 1.2},
                         traces.size() > 1 ? name : ""};
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) line.add_point(trials[i], values[i]);
    }
    plot.series.push_back(std::move(line));
    plot.x.includes = {1, double(values.size())};
  }
  plot.x.label = "Trial";
  plot.y.reference = 0;
  plot.width = 480;
  figure.panels.push_back(figures::draw_plot(plot));
}

}  // namespace

void check_traces(const Study& study, const ModelValues& values) {
  for (const auto& entry : study.config.report.traces) {
    if (study.config.dataset.has_events() && !entry.value.empty()) {
      evaluate_traces(study, values, entry.value);
    } else {
      throw InputError("invalid_config", entry.location,
                       "a trace requires events and at least one expression",
                       "list columns of the events or signals of a model");
    }
  }
}

void add_trials(const Results& results, ReportSection& section) {
  const Config& config = results.config;
  if (config.models.empty() && config.report.traces.empty()) return;
  const std::string subject_name = results.study.subjects[results.example].get_name();
  section.blocks.emplace_back(Heading{"The trials of " + subject_name});
  Figure chosen{{"trials"}, fmt::format("The trials of {}, counted through all runs.", subject_name)};
  for (const auto& entry : config.report.traces)
    add_trace_panel(chosen, {.title = entry.name, .y = {"Value"}, .height = 130},
                    evaluate_traces(results.study, results.values, entry.value));
  section.blocks.emplace_back(std::move(chosen));

  for (const auto& model : config.models) {
    Figure figure{{"signals", model.name},
                  fmt::format("The signals of {} for {}, with the parameters that the regressors use.",
                              model.name, subject_name)};
    for (const auto& signal : results.values.signals[results.example]) {
      if (signal.first.starts_with(model.name + "."))
        add_trace_panel(figure, {.title = signal.first, .height = 70}, {&signal, 1});
    }
    const bool open = &model == config.models.data() && config.report.traces.empty();
    section.blocks.emplace_back(
        CollapsibleBlock{"The signals of " + model.name, "", open, {std::move(figure)}});
  }
}

}  // namespace deltabold::pipeline
