#include "deltabold/analysis/fit/behaviour_summary.hpp"

#include <fmt/core.h>

#include <iterator>
#include <optional>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/expr/spelling.hpp"

namespace deltabold::analysis {
namespace {

std::set<std::string> list_referenced_names(const BehaviourSpec& spec) {
  std::vector<expr::Expression> expressions = spec.by;
  expressions.insert(expressions.end(), {spec.mean, spec.where});
  std::set<std::string> names;
  for (const expr::Expression& expression : expressions)
    std::ranges::copy(expression.list_names(), std::inserter(names, names.end()));
  return names;
}

std::vector<std::size_t> select_trials(const BehaviourSpec& spec, const expr::Scope& scope) {
  std::vector<std::size_t> rows = scope.list_all_rows();
  std::erase_if(rows, [&](std::size_t row) { return scope.excluded_from_summaries[row]; });
  return expr::select_rows(spec.where, scope, rows);
}

std::vector<BehaviourLevel> evaluate_levels(const std::vector<expr::Expression>& by, const expr::Scope& scope,
                                            const std::vector<std::size_t>& rows) {
  std::vector<BehaviourLevel> levels(rows.size());
  for (const expr::Expression& expression : by) {
    const expr::Column column = expr::evaluate_expression(expression, scope, rows);
    for (std::size_t row = 0; row < rows.size(); ++row) levels[row].push_back(column[row]);
  }
  return levels;
}

/// For each trial, the number of trials up to it with the same values of `by`.
expr::Column compute_running_count(const std::vector<expr::Expression>& by, const expr::Scope& scope) {
  std::map<BehaviourLevel, double, BehaviourLevelOrder> seen;
  expr::Column counts;
  for (const BehaviourLevel& level : evaluate_levels(by, scope, scope.list_all_rows()))
    counts.push_back({++seen[level]});
  return counts;
}

/// Levels that differ only in spelling would split a category.
void check_spellings(const BehaviourSpec& spec, const TrialScopeFactory& make_trial_scope,
                     const std::vector<TrialColumns>& columns) {
  std::vector<expr::Expression> expressions = spec.by;
  std::ranges::copy(spec.count, std::back_inserter(expressions));
  std::vector<expr::SpellingIndex> spellings(expressions.size());
  for (std::size_t subject = 0; subject < columns.size() && !expressions.empty(); ++subject) {
    const expr::Scope scope = extend_scope(make_trial_scope(subject), columns[subject]);
    const std::vector<std::size_t> rows = select_trials(spec, scope);
    for (std::size_t index = 0; index < expressions.size(); ++index) {
      spellings[index].check_column(expressions[index],
                                    expr::evaluate_expression(expressions[index], scope, rows),
                                    [&](std::size_t row) { return scope.get_location(rows[row]); });
    }
  }
}

}  // namespace

LevelMeans tabulate_means(const BehaviourSpec& spec, const expr::Scope& scope) {
  const std::vector<std::size_t> rows = select_trials(spec, scope);
  const std::vector<double> values = expr::evaluate_numbers(spec.mean, scope, rows);
  const std::vector<BehaviourLevel> levels = evaluate_levels(spec.by, scope, rows);
  LevelMeans cells;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!std::isnan(values[row]) && std::ranges::none_of(levels[row], &expr::Value::is_missing))
      cells[levels[row]].add_value(values[row]);
  }
  return cells;
}

double get_level_mean(const LevelMeans& cells, const BehaviourLevel& level) {
  const auto cell = cells.find(level);
  return cell == cells.end() ? not_available : cell->second.get_mean();
}

std::vector<double> get_level_means(const std::vector<LevelMeans>& by_subject, const BehaviourLevel& level) {
  std::vector<double> means;
  means.reserve(by_subject.size());
  for (const LevelMeans& cells : by_subject) means.push_back(get_level_mean(cells, level));
  return means;
}

BehaviourSummary summarise_behaviour(const BehaviourSpec& spec, std::size_t subject_count,
                                     const TrialScopeFactory& make_trial_scope) {
  std::vector<TrialColumns> columns(subject_count);
  std::vector<LevelMeans> observed(subject_count);
  run_parallel_loop(subject_count, [&](std::size_t subject) {
    const expr::Scope scope = make_trial_scope(subject);
    for (const std::string& name : list_referenced_names(spec)) {
      if (std::optional<expr::Column> column = scope.find_column(name))
        columns[subject][name] = std::move(*column);
    }
    if (!spec.count.empty()) columns[subject]["count"] = compute_running_count(spec.count, scope);
    observed[subject] = tabulate_means(spec, extend_scope(scope, columns[subject]));
  });
  check_spellings(spec, make_trial_scope, columns);
  std::set<BehaviourLevel, BehaviourLevelOrder> levels;
  for (const LevelMeans& cells : observed) {
    for (const auto& cell : cells) levels.insert(cell.first);
  }
  constexpr std::size_t max_level_count = 2000;
  if (levels.size() <= max_level_count)
    return {spec, std::move(columns), std::move(observed), std::move(levels)};
  throw InputError("limit_exceeded", spec.by_location,
                   fmt::format("`by` splits the trials into more than {} levels", max_level_count),
                   "bin the values, as in floor(x / 10)");
}

void BehaviourSummary::append_measures(NamedValues& measures) const {
  std::vector<double> overall;
  for (const LevelMeans& cells : observed) {
    RunningMean all;
    for (const auto& cell : cells) all = {all.sum + cell.second.sum, all.count + cell.second.count};
    overall.push_back(all.get_mean());
  }
  measures.emplace_back(spec.name, overall);
  for (const BehaviourLevel& level : levels) {
    if (!level.empty())
      measures.emplace_back(spec.name + "." + join_strings(expr::format_labels(level), "."),
                            get_level_means(observed, level));
  }
}

}  // namespace deltabold::analysis
