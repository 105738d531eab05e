#include "pipeline/fit/option_sets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "deltabold/core/text.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

using learning::ChoiceRecord;
using learning::OptionSets;

struct Choices {
  std::vector<ChoiceRecord> records;
  /// For each record, its index among the subject's trials.
  std::vector<std::size_t> trial_indices;
};

/// A context is one combination of the model's label inputs, between two resets or run boundaries.
Choices collect_choices(const Study& study, const learning::Model& model, const InputValues& response,
                        const Labels& labels, ModelTrials& trials) {
  Choices choices;
  std::vector<std::vector<double>> segments;
  for (std::size_t subject = 0; subject < study.subjects.size(); ++subject) {
    const std::vector<std::size_t>& runs = study.subjects[subject].trials.run;
    std::vector<double>& numbers = segments.emplace_back(runs.size());
    for (std::size_t index = 1; index < runs.size(); ++index)
      numbers[index] = numbers[index - 1] +
                       double(trials.by_subject[subject][index].reset || runs[index] != runs[index - 1]);
  }
  std::map<std::vector<double>, std::size_t> contexts;
  visit_answered_trials(
      study, trials, [&](std::size_t subject, std::size_t index, const learning::Trial& trial) {
        std::vector<double> key = model.get_labels(trial);
        key.push_back(segments[subject][index]);
        choices.records.push_back({subject,
                                   contexts.try_emplace(std::move(key), contexts.size()).first->second,
                                   response.get_code(labels, subject, index)});
        choices.trial_indices.push_back(index);
      });
  return choices;
}

/// The opening row of each record's trial. These tables are copies, so that reading a column here does not
/// mark it as used by the config.
class ChoiceRows {
 public:
  ChoiceRows(const Study& study, const Choices& choices) {
    const Run* current_run = nullptr;
    std::vector<std::size_t> rows;
    for (std::size_t record = 0; record < choices.records.size(); ++record) {
      const Subject& subject = study.subjects[choices.records[record].participant];
      const std::size_t trial = choices.trial_indices[record];
      const std::size_t run = subject.trials.run[trial];
      if (current_run != nullptr && current_run != &subject.runs[run])
        tables_.push_back(current_run->events.select_rows(std::exchange(rows, {})));
      current_run = &subject.runs[run];
      locations_.emplace_back(tables_.size(), rows.size());
      rows.push_back(subject.trials.first_row[trial] - subject.trials.run_starts[run]);
    }
    if (current_run != nullptr) tables_.push_back(current_run->events.select_rows(rows));
  }

  /// Throws an InputError if the record's run lacks the column.
  const std::string& get_cell(std::size_t record, const std::string& column) const {
    return tables_[locations_[record].first].get_cells(column)[locations_[record].second];
  }

 private:
  std::vector<io::Table> tables_;
  /// For each record, its table and row.
  std::vector<std::pair<std::size_t, std::size_t>> locations_;
};

/// Whether, at every level of the column, each subject chooses among at most half of the options.
bool is_choice_restriction(const ChoiceRows& rows, const Choices& choices, const OptionSets& option_sets,
                           const std::string& column) {
  constexpr std::size_t min_trial_count = 10;
  constexpr std::size_t max_level_count = 30;
  struct Level {
    std::set<int> labels;
    std::size_t trial_count = 0;
  };
  std::map<std::pair<std::size_t, std::string>, Level> levels;
  for (std::size_t record = 0; record < choices.records.size(); ++record) {
    Level& level = levels[{choices.records[record].participant, rows.get_cell(record, column)}];
    level.labels.insert(choices.records[record].label);
    ++level.trial_count;
    const bool is_continuous = levels.size() > max_level_count + record / 2;
    if (is_continuous || 2 * level.labels.size() > option_sets.get_options(record).size()) return false;
  }
  std::size_t supporting_count = 0;
  for (const auto& [key, level] : levels) {
    if (level.labels.size() > 1 && level.trial_count >= min_trial_count)
      supporting_count += level.trial_count;
  }
  return 2 * supporting_count > choices.records.size();
}

/// Splits the contexts at each change of the column. Returns false if a level recurs within a context, since
/// the column may then follow from the choice, and not say what was on offer.
bool split_into_blocks(const ChoiceRows& rows, const std::string& column, Choices& choices) {
  std::map<std::tuple<std::size_t, std::size_t, std::string>, std::size_t> blocks;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> current_blocks;
  for (std::size_t index = 0; index < choices.records.size(); ++index) {
    ChoiceRecord& record = choices.records[index];
    const auto [block, is_new] =
        blocks.try_emplace({record.participant, record.context, rows.get_cell(index, column)}, blocks.size());
    std::size_t& current = current_blocks[{record.participant, record.context}];
    if (!is_new && block->second != current) return false;
    record.context = current = block->second;
  }
  return true;
}

/// The events' columns that are neither the response nor an outcome.
std::vector<std::string> list_candidate_columns(const Study& study, const learning::Model& model,
                                                const InputValues& response) {
  std::set<std::string> excluded;
  const auto exclude_names = [&](const expr::Expression& expression) {
    for (const std::string& name : expression.list_names()) excluded.insert(to_lower(name));
  };
  exclude_names(response.expression);
  for (const learning::Input& input : model.inputs) {
    if (input.follows_response())
      exclude_names(find_trial_input(input.name, study, study.subjects.front()).value_or(expr::Expression()));
  }
  std::vector<std::string> columns = study.subjects.front().runs.front().events.get_names();
  std::erase_if(columns, [&](const std::string& name) { return excluded.contains(to_lower(name)); });
  return columns;
}

}  // namespace

OptionSets find_option_sets(const Study& study, const learning::Model& model, const InputValues& response,
                            const Labels& labels, ModelTrials& trials) {
  const Choices choices = collect_choices(study, model, response, labels, trials);
  OptionSets option_sets = learning::infer_option_sets(choices.records);
  if (std::ranges::all_of(option_sets.sets,
                          [](const std::vector<int>& options) { return options.size() < 4; }))
    return option_sets;
  const ChoiceRows rows(study, choices);
  std::vector<std::string> restricting_columns;
  for (const std::string& column : list_candidate_columns(study, model, response)) {
    bool is_restricting = false;
    // A column that some run lacks, or that cannot be decoded, says nothing here.
    ErrorCollector().try_action(
        [&] { is_restricting = is_choice_restriction(rows, choices, option_sets, column); });
    if (!is_restricting) continue;
    if (Choices by_block = choices; split_into_blocks(rows, column, by_block)) {
      OptionSets refined = learning::infer_option_sets(by_block.records);
      if (refined.sets.size() > option_sets.sets.size()) return refined;
    }
    restricting_columns.push_back(column);
  }
  if (!restricting_columns.empty()) {
    study.add_warning(
        {"uncertain_options", study.config.trials.get_location(),
         fmt::format(
             "the labels {} are taken to be on offer together, but at each value of \"{}\" at most half "
             "of them are chosen",
             format_truncated_list(labels.get_names()), restricting_columns.front()),
         "give each trial's options as option1, option2 and so on under trials; if all were on offer, list "
         "them under trials.options"});
  }
  return option_sets;
}

}  // namespace deltabold::pipeline
