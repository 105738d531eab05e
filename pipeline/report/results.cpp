#include "pipeline/report/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/figures/text.hpp"
#include "deltabold/io/written_table.hpp"
#include "pipeline/first_level/design_writer.hpp"
#include "pipeline/load/participants.hpp"

namespace deltabold::pipeline {
namespace {

std::pair<std::string, std::string> make_subject_key(const std::string& id, const std::string& session) {
  return {id, session == "n/a" ? "" : bids::remove_prefix(session, "ses")};
}

}  // namespace

Results::Results(const Study& source_study, const ModelValues& model_values, const Outputs& step_outputs)
    : study(source_study),
      config(study.config),
      values(model_values),
      outputs(step_outputs),
      groups(find_groups(study, values)),
      example(find_example_subject(study)) {
  for (std::size_t i = 0; i < study.subjects.size(); ++i) {
    subjects_.emplace(make_subject_key(study.subjects[i].get_id(), study.subjects[i].session), i);
    subjects_.emplace(make_subject_key(study.subjects[i].get_id(), ""), i);
  }
}

Rows Results::load_table(const std::filesystem::path& relative) const {
  return outputs.has_current_file(relative) ? Rows(io::read_written_table(outputs / relative), relative)
                                            : Rows();
}

Rows Results::stack_tables(const std::function<std::filesystem::path(const Subject&)>& path_of) const {
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  std::vector<Rows> parts(selected.size());
  run_parallel_loop(parts.size(),
                    [&](std::size_t i) { parts[i] = load_table(path_of(study.subjects[selected[i]])); });
  const auto model = std::ranges::find(parts, false, &Rows::empty);
  if (model == parts.end()) return {};
  io::Table all = make_subject_table(study, model->get_names());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (std::size_t row = 0; row < parts[i].size(); ++row) {
      std::vector<io::Cell> cells;
      for (const std::string& name : model->get_names()) cells.emplace_back(parts[i].get_text(name, row));
      add_subject_row(all, study.subjects[selected[i]], std::move(cells));
    }
  }
  return Rows(std::move(all));
}

const Subject& Results::find_row_subject(const Rows& rows, std::size_t row) const {
  // Elsewhere a column of that name is the user's own, such as what a behaviour summary is split by.
  const std::string session = study.has_separate_sessions() ? rows.get_text("session", row) : "";
  return study.subjects[subjects_.at(make_subject_key(rows.get_text("participant_id", row), session))];
}

Rows Results::select_group(const Rows& rows, std::size_t group) const {
  return rows.filter_rows([&](std::size_t row) {
    return groups.subject_groups[&find_row_subject(rows, row) - study.subjects.data()] == group;
  });
}

std::vector<figures::Sample> Results::make_group_samples(const Rows& rows, const ColumnName& column,
                                                         const std::string& prefix) const {
  std::vector<figures::Sample> samples;
  for (std::size_t group = 0; group < groups.names.size(); ++group) {
    const Rows group_rows = select_group(rows, group);
    const std::string& name = groups.names[group];
    if (!group_rows.empty())
      samples.push_back(
          make_plot_sample(group_rows, column,
                           join_strings({prefix, name}, prefix.empty() || name.empty() ? "" : ", "), group));
  }
  return samples;
}

std::filesystem::path get_first_level_path(const Study& study, const Subject& subject,
                                           const std::string& suffix) {
  const auto design =
      std::ranges::find_if(study.config.designs, [](const auto& entry) { return entry.value.maps.empty(); });
  return design == study.config.designs.end() ? std::filesystem::path()
                                              : get_subject_path(study, subject, design->name, suffix);
}

std::map<std::string, std::string> read_json_values(const std::filesystem::path& file) {
  std::map<std::string, std::string> values;
  const nlohmann::json document = nlohmann::json::parse(std::ifstream(file), nullptr, false);
  if (document.is_discarded()) return values;
  const nlohmann::json flat = document.flatten();
  for (const auto& item : flat.items()) {
    const nlohmann::json& value = item.value();
    values[item.key()] = value.is_string()   ? value.get<std::string>()
                         : value.is_number() ? fmt::format("{:g}", value.get<double>())
                                             : value.dump();
  }
  return values;
}

figures::Sample make_plot_sample(const Rows& rows, const ColumnName& column, const std::string& name,
                                 std::size_t colour) {
  return {name, figures::get_category_colour(colour), rows.get_numbers(column),
          rows.get_texts("participant_id")};
}

std::vector<Column> prepend_participant_columns(const std::vector<Column>& others) {
  std::vector<Column> columns{{"participant_id", "Participant", Column::text},
                              {"session", "Session", Column::text}};
  columns.insert(columns.end(), others.begin(), others.end());
  return columns;
}

Column make_flag_column(const Rows& rows, const ColumnName& name, const std::string& heading) {
  return {rows.filter_rows(name, "1").empty() ? "" : name, heading, Column::yes_no};
}

bool is_of_interest(const Config& config, const Effect& effect) {
  const DesignConfig& design = find_entry(config.designs, effect.design)->value;
  const bool has_modulators = std::ranges::any_of(design.events, [](const auto& event) {
    return std::ranges::any_of(event.value, [](const EventConfig& part) { return !part.modulators.empty(); });
  });
  return !has_modulators || find_entry(design.events, effect.contrast) == nullptr;
}

std::string format_where_clause(const expr::Expression& condition) {
  return condition.empty() ? "" : " (where " + condition.get_source() + ")";
}

std::string format_statistic(const std::string& name, double value, Column::Format format) {
  return fmt::format(
      "{} = {}", name,
      format == Column::p ? figures::format_p_value(value) : figures::format_rounded_number(value));
}

}  // namespace deltabold::pipeline
