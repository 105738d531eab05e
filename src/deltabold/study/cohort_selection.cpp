#include "deltabold/study/cohort_selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "deltabold/core/text.hpp"

namespace deltabold {
namespace {

using expr::Column;
using Rows = std::vector<std::size_t>;

/// The subjects' levels of `between` or `within`.
struct Factor {
  std::vector<std::string> levels;
  /// For each subject of the study.
  std::vector<int> level_indices;
};

/// Filters the selected subjects to those with every value that a test requires, and builds its terms.
class Selector {
 public:
  Selector(const CohortSpec& spec, const expr::Scope& scope, std::span<const SubjectId> subjects)
      : spec_(spec), scope_(scope), subjects_(subjects) {}

  Cohort select_participants(const std::function<bool(std::size_t)>& has_data,
                             const std::string& missing_reason) && {
    for (std::size_t row = 0; row < subjects_.size(); ++row) {
      if (subjects_[row].is_selected) rows_.push_back(row);
    }
    rows_ = expr::select_rows(spec_.where, scope_, rows_);
    exclude_subjects([&](std::size_t row) { return !has_data(row); }, missing_reason);
    const Column covariate = spec_.covariate.empty() ? Column() : evaluate_and_drop_missing(spec_.covariate);
    if (!covariate.empty()) expr::evaluate_numbers(spec_.covariate, scope_, rows_);  // throws on text

    std::vector<Column> adjust;
    adjust.reserve(spec_.adjust.size());
    for (const expr::Expression& expression : spec_.adjust)
      adjust.push_back(evaluate_and_drop_missing(expression));
    const Factor between = make_factor(spec_.between, "between");
    if (spec_.within && !spec_.has_separate_sessions) {
      throw InputError("invalid_config", spec_.within->location,
                       "within compares sessions, but each participant has only one set of maps",
                       "set dataset.sessions: separate");
    }
    make_participants(make_factor(spec_.within, "within"));
    make_groups(between);
    if (!covariate.empty()) cohort_.terms.covariate = make_regressors(spec_.covariate, covariate).front();
    for (std::size_t i = 0; i < adjust.size(); ++i) {
      for (auto& regressor : make_regressors(spec_.adjust[i], adjust[i]))
        cohort_.terms.adjust.push_back(std::move(regressor));
    }
    return std::move(cohort_);
  }

 private:
  void warn_of_exclusions(const std::vector<std::string>& names, const std::string& reason) {
    if (!names.empty())
      cohort_.warnings.push_back({"participant_omitted",
                                  {},
                                  fmt::format("{} leaves out participants ({})", spec_.label, reason),
                                  "",
                                  names});
  }

  void exclude_subjects(const std::function<bool(std::size_t)>& is_excluded, const std::string& reason) {
    std::vector<std::string> names;
    for (const std::size_t row : rows_) {
      if (is_excluded(row)) names.push_back(subjects_[row].name);
    }
    std::erase_if(rows_, is_excluded);
    warn_of_exclusions(names, reason);
  }

  /// A value for each subject of the study. Excludes the subjects whose value is n/a.
  Column evaluate_and_drop_missing(const expr::Expression& expression) {
    const Column row_values = expr::evaluate_expression(expression, scope_, rows_);
    Column values(scope_.row_count);
    for (std::size_t i = 0; i < rows_.size(); ++i) values[rows_[i]] = row_values[i];
    exclude_subjects([&](std::size_t row) { return values[row].is_missing(); },
                     expression.get_source() + " is n/a");
    return values;
  }

  Factor make_factor(const std::optional<FactorSpec>& factor, const std::string& key) {
    Factor result{{}, std::vector<int>(scope_.row_count)};
    if (!factor) return result;
    const expr::Expression expression = make_level_expression(*factor, scope_);
    const Column values = evaluate_and_drop_missing(expression);
    const FactorLevels levels = resolve_levels(*factor, expression, select_included_values(values), key);
    result.levels = levels.names;
    for (const std::size_t row : rows_)
      result.level_indices[row] =
          static_cast<int>(std::ranges::find(levels.values, values[row]) - levels.values.begin());
    exclude_subjects([&](std::size_t row) { return result.level_indices[row] == std::ssize(levels.values); },
                     fmt::format("{} is not {}", factor->column, join_strings(result.levels, " or ")));
    return result;
  }

  /// The values of the subjects that have not been excluded.
  Column select_included_values(const Column& values) const {
    Column kept;
    for (const std::size_t row : rows_) kept.push_back(values[row]);
    return kept;
  }

  void make_participants(const Factor& within) {
    cohort_.levels = within.levels;
    std::vector<Participant> participants;
    std::map<std::string, std::size_t> indices;
    for (const std::size_t row : rows_) {
      const std::string& id = subjects_[row].participant_id;
      const auto [iterator, is_new] = indices.try_emplace(id, participants.size());
      if (is_new)
        participants.push_back({id, std::vector<Rows>(std::max<std::size_t>(within.levels.size(), 1))});
      participants[iterator->second].cells[within.level_indices[row]].push_back(row);
    }
    std::vector<std::string> unpaired;
    for (Participant& participant : participants) {
      if (std::ranges::any_of(participant.cells, &Rows::empty)) {
        unpaired.push_back(participant.id);
      } else {
        cohort_.participants.push_back(std::move(participant));
      }
    }
    const std::set<std::string> removed(unpaired.begin(), unpaired.end());
    std::erase_if(rows_, [&](std::size_t row) { return removed.contains(subjects_[row].participant_id); });
    warn_of_exclusions(unpaired, "it needs a session each of " + join_strings(within.levels, " and "));
  }

  void make_groups(const Factor& between) {
    cohort_.terms.group_names = between.levels;
    for (const Participant& participant : cohort_.participants) {
      const int group = between.level_indices[participant.cells[0][0]];
      const auto is_different = [&](std::size_t row) { return between.level_indices[row] != group; };
      if (std::ranges::any_of(participant.cells,
                              [&](const Rows& cell) { return std::ranges::any_of(cell, is_different); })) {
        throw InputError("invalid_config", spec_.between.value().location,
                         fmt::format("{} is in different groups in different sessions", participant.id),
                         "compare a participant's sessions with within");
      }
      cohort_.terms.groups.push_back(group);
    }
  }

  /// A value per participant: under `within` the change, if it changes for anyone, and otherwise the mean.
  inference::Regressor make_participant_regressor(const std::string& name,
                                                  const std::function<double(std::size_t)>& value_of) const {
    const auto to_list = [&](std::size_t row) { return std::vector{value_of(row)}; };
    inference::Regressor change{"change in " + name};
    inference::Regressor mean{name};
    for (const Participant& participant : cohort_.participants) {
      Participant pooled{participant.id, {{}}};
      for (const Rows& cell : participant.cells)
        pooled.cells[0].insert(pooled.cells[0].end(), cell.begin(), cell.end());
      mean.values.push_back(pooled.combine_sessions(to_list).front());
      change.values.push_back(participant.combine_sessions(to_list).front());
    }
    const bool changes =
        cohort_.levels.size() == 2 && std::ranges::any_of(change.values, [](double x) { return x != 0; });
    return changes ? change : mean;
  }

  /// One for numbers; for text, one for each category but the first.
  std::vector<inference::Regressor> make_regressors(const expr::Expression& expression,
                                                    const Column& values) const {
    const auto is_number = [&](std::size_t row) { return values[row].is_number(); };
    if (std::ranges::all_of(rows_, is_number)) {
      return {make_participant_regressor(expression.get_source(),
                                         [&](std::size_t row) { return values[row].number; })};
    }
    if (std::ranges::any_of(rows_, is_number))
      expr::evaluate_numbers(expression, scope_, rows_);  // throws at the first text cell
    const Column levels = find_categories(select_included_values(values), expression);
    std::vector<inference::Regressor> result;
    for (std::size_t i = 1; i < levels.size(); ++i) {
      result.push_back(
          make_participant_regressor(fmt::format("{} is {}", expression.get_source(), levels[i].get_label()),
                                     [&](std::size_t row) { return values[row] == levels[i] ? 1 : 0; }));
    }
    return result;
  }

  const CohortSpec& spec_;
  const expr::Scope& scope_;
  std::span<const SubjectId> subjects_;
  Rows rows_;
  Cohort cohort_;
};

}  // namespace

std::vector<std::string> CohortSpec::list_tested_variables() const {
  std::vector<std::string> names = covariate.list_names();
  for (const std::optional<FactorSpec>& factor : {between, within}) {
    if (!factor) continue;
    // The text is a column name, which need not parse, or else an expression.
    const std::string& text = factor->column;
    names.push_back(text);
    ErrorCollector().try_action(
        [&] { std::ranges::copy(expr::Expression(text).list_names(), std::back_inserter(names)); });
  }
  return names;
}

void check_cohort_names(const CohortSpec& spec, const expr::Scope& scope) {
  std::vector<expr::Expression> expressions = spec.adjust;
  expressions.insert(expressions.end(), {spec.where, spec.covariate});
  if (spec.between) expressions.push_back(make_level_expression(*spec.between, scope));
  if (spec.within) expressions.push_back(make_level_expression(*spec.within, scope));
  for (const expr::Expression& expression : expressions) {
    if (!expression.empty()) expr::evaluate_expression(expression, scope, Rows());
  }
}

Cohort select_cohort(const CohortSpec& spec, const expr::Scope& scope, std::span<const SubjectId> subjects,
                     const std::function<bool(std::size_t)>& has_data, const std::string& missing_reason) {
  return Selector(spec, scope, subjects).select_participants(has_data, missing_reason);
}

}  // namespace deltabold
