#include "pipeline/init/survey.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/bids/layout.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "deltabold/io/table.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using bids::File;
using bids::get_entity;

/// A column's survey while the files are read.
struct ColumnAccumulator {
  ColumnSurvey column;
  std::vector<double> starts, spans;

  void add_cells(const std::vector<std::string>& cells) {
    std::vector<double> numbers;
    for (const expr::Value& value : expr::to_column(cells)) {
      column.missing_count += value.is_missing() ? 1 : 0;
      column.zero_count += value.number == 0 ? 1 : 0;
      column.negative_count += value.number < 0 ? 1 : 0;
      if (value.is_missing()) continue;
      column.numeric = column.numeric && value.is_number();
      if (column.levels.size() <= max_level_count) column.levels.insert(value.get_label());
      if (value.number > 0) numbers.push_back(value.number);
    }
    if (numbers.empty()) return;
    const auto [min, max] = std::ranges::minmax(numbers);
    starts.push_back(min);
    spans.push_back(max - min);
  }
};

void add_types_without_duration(Survey& survey, const io::Table& table) {
  if (!table.find_column("trial_type") || !table.find_column("duration")) return;
  const expr::Column types = expr::to_column(table.get_cells("trial_type"));
  const expr::Column durations = expr::to_column(table.get_cells("duration"));
  for (std::size_t row = 0; row < types.size(); ++row) {
    if (!(durations[row].number >= 0)) survey.types_without_duration.insert(types[row].get_label());
  }
}

/// Skips the files that cannot describe the task, which the check of the draft reports.
void add_events(Survey& survey, const std::vector<File>& events) {
  std::map<std::string, std::set<std::string>> sessions;
  std::vector<ColumnAccumulator> columns;
  for (const File& file : events) {
    const std::string label = get_entity(file.entities, "sub");
    sessions[label].insert(get_entity(file.entities, "ses"));
    survey.has_multiple_sessions = survey.has_multiple_sessions || sessions[label].size() > 1;
    if (!label.empty()) ++survey.run_counts[label];
    ErrorCollector().try_action([&] {
      const io::Table table = io::read_table(file.path);
      if (table.get_row_count() == 0 || (file.datatype != "beh" && !table.find_column("onset"))) return;
      for (const std::string& name : table.get_names()) {
        if (survey.row_count == 0) columns.push_back({{name}});
      }
      survey.row_count += table.get_row_count();
      std::erase_if(columns,
                    [&](const ColumnAccumulator& entry) { return !table.find_column(entry.column.name); });
      for (ColumnAccumulator& entry : columns)
        ErrorCollector().try_action([&] { entry.add_cells(table.get_cells(entry.column.name)); });
      add_types_without_duration(survey, table);
    });
  }
  survey.columns.reserve(columns.size());
  for (ColumnAccumulator& entry : columns) {
    if (!entry.starts.empty()) {
      entry.column.typical_start = stats::compute_quantile(entry.starts, 0.5);
      entry.column.typical_span = stats::compute_quantile(entry.spans, 0.5);
    }
    survey.columns.push_back(std::move(entry.column));
  }
}

bool is_scanned(const File& events) { return events.datatype != "beh"; }

}  // namespace

const ColumnSurvey* Survey::find_column(const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    const auto match = std::ranges::find_if(
        columns, [&](const ColumnSurvey& column) { return to_lower(column.name) == name; });
    if (match != columns.end()) return &*match;
  }
  return nullptr;
}

Survey survey_dataset(const fs::path& root, const std::string& task) {
  std::map<std::string, std::vector<File>> events;
  for (const File& file : bids::list_files(root)) {
    if (file.suffix == "events" && file.extension == ".tsv")
      events[get_entity(file.entities, "task")].push_back(file);
  }
  if (events.empty()) {
    throw InputError("missing_file", {root}, "there is no *_events.tsv here",
                     "name the directory that holds the sub-* directories");
  }
  Survey survey{.root = root, .task = task};
  survey.tasks.reserve(events.size());
  for (const auto& entry : events) survey.tasks.push_back(entry.first);
  if (task.empty()) {
    survey.task = std::ranges::max(survey.tasks, {}, [&](const std::string& name) {
      return std::pair(std::ranges::count_if(events[name], is_scanned), events[name].size());
    });
  }
  if (!events.contains(survey.task)) {
    throw InputError("unknown_name", {root}, fmt::format("no events are of task \"{}\"", task),
                     suggest_name(task, survey.tasks));
  }
  std::vector<File>& files = events[survey.task];
  if (std::ranges::any_of(files, is_scanned))
    std::erase_if(files, [](const File& file) { return !is_scanned(file); });
  add_events(survey, files);
  survey.images = survey_images(root, survey.task);
  // Events at the top of the dataset serve each participant's images.
  for (const auto& [label, count] : survey.images.run_counts)
    survey.run_counts[label] = std::max(survey.run_counts[label], count);
  survey.has_multiple_sessions = survey.has_multiple_sessions || survey.images.has_multiple_sessions;
  return survey;
}

}  // namespace deltabold::pipeline
