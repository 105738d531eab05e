#include "pipeline/load/trial_order.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "deltabold/study/order_inference.hpp"
#include "pipeline/config/model_declaration.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

/// Indices of the trials of one run.
using Indices = std::vector<std::size_t>;

/// The values of `trials.order_by` on each trial's opening row. A missed trial without one goes last.
std::vector<std::vector<double>> evaluate_sort_keys(const Study& study, const Subject& subject) {
  const Trials& trials = subject.trials;
  const expr::Scope scope = make_event_scope(study, subject).add_names({"row"}, [&](const std::string& name) {
    std::vector<double> rows(trials.row_trials.size());
    std::iota(rows.begin(), rows.end(), 1);
    return name == "row" ? std::optional(expr::to_column(rows)) : std::nullopt;
  });
  std::vector<std::vector<double>> keys(trials.size());
  for (const expr::Expression& expression : study.config.trials.order_by) {
    const std::vector<double> values = expr::evaluate_numbers(expression, scope, trials.first_row);
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      if (std::isnan(values[trial]) && !trials.missed[trial]) {
        throw expr::make_row_error(expression, scope, trials.first_row[trial],
                                   "is n/a, so this trial cannot be ordered",
                                   "fill in the cell, or give other columns in trials.order_by");
      }
      keys[trial].push_back(std::isnan(values[trial]) ? std::numeric_limits<double>::infinity()
                                                      : values[trial]);
    }
  }
  return keys;
}

/// Permutes the run's rows so that its trials, of which the first is `first_trial`, come in `order`.
void permute_rows(Subject& subject, std::size_t run, std::size_t first_trial, const Indices& order) {
  io::Table& events = subject.runs[run].events;
  std::vector<Indices> rows_by_trial(order.size());
  Indices trial_rows;
  for (std::size_t row = 0; row < events.get_row_count(); ++row) {
    const std::size_t trial = subject.trials.row_trials[subject.trials.run_starts[run] + row];
    if (trial != expr::no_row) rows_by_trial[trial - first_trial].push_back(trial_rows.emplace_back(row));
  }
  Indices rows(events.get_row_count());
  std::iota(rows.begin(), rows.end(), 0);
  auto target = trial_rows.begin();
  for (const std::size_t trial : order) {
    for (const std::size_t row : rows_by_trial[trial]) rows[*target++] = row;
  }
  events = events.select_rows(rows);
}

bool has_previous_call(const Node& node) {
  std::string text = node.text;
  std::erase(text, ' ');
  return text.find("previous(") != std::string::npos || std::ranges::any_of(node.items, has_previous_call);
}

}  // namespace

bool has_stateful_model(const Config& config) {
  return std::ranges::any_of(config.models, [](const auto& model) {
    // The fit stage reports a model that cannot be declared.
    bool has_state = false;
    ErrorCollector().try_action([&] { has_state = declare_model(model.value).has_state; });
    return has_state;
  });
}

bool depends_on_trial_order(const Config& config) {
  const auto counts_trials = [](const auto& entry) { return !entry.value.count.empty(); };
  return has_stateful_model(config) || std::ranges::any_of(config.behaviour, counts_trials) ||
         has_previous_call(config.get_resolved_node());
}

bool sort_trials(const Study& study, Subject& subject) {
  const Trials& trials = subject.trials;
  const bool is_stated = !study.config.trials.order_by.empty();
  const auto keys = is_stated ? evaluate_sort_keys(study, subject) : std::vector<std::vector<double>>();
  bool has_moved = false;
  for (std::size_t first = 0, end = 0; first < trials.size(); first = end) {
    const std::size_t run = trials.run[first];
    Indices rows;
    std::vector<bool> missed;
    for (; end < trials.size() && trials.run[end] == run; ++end) {
      rows.push_back(trials.first_row[end] - trials.run_starts[run]);
      missed.push_back(trials.missed[end]);
    }
    Indices order(rows.size());
    if (is_stated) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(
          order, [&](std::size_t a, std::size_t b) { return keys[first + a] < keys[first + b]; });
    } else {
      order = infer_trial_order(subject.runs[run].events.select_rows(rows), missed,
                                study.config.dataset.events.empty());
    }
    if (std::ranges::is_sorted(order)) continue;
    permute_rows(subject, run, first, order);
    has_moved = true;
  }
  return has_moved;
}

}  // namespace deltabold::pipeline
