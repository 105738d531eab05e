#include "deltabold/export/stats_model.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "deltabold/bids/entities.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/io/matrix_text.hpp"
#include "deltabold/io/table.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;
using Json = nlohmann::ordered_json;

Json describe_contrast(const design::Contrast& contrast, const std::vector<std::string>& column_names) {
  std::vector<std::string> names;
  std::vector<std::vector<double>> rows(contrast.tested_rows.size());
  for (Index column = 0; column < contrast.weights.cols(); ++column) {
    if (contrast.weights.col(column).isZero(0)) continue;
    names.push_back(column_names[column]);
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i].push_back(contrast.weights(contrast.tested_rows[i], column));
  }
  return {{"Name", contrast.name},
          {"ConditionList", names},
          {"Weights", contrast.is_f ? Json(rows) : Json(rows[0])},
          {"Test", contrast.is_f ? "F" : "t"}};
}

/// pybids stops at a name that a run lacks, but not at a pattern that matches nothing: "misse[d]".
std::string make_exact_pattern(const std::string& name) {
  const auto last =
      std::find_if(name.rbegin(), name.rend(), [](unsigned char c) { return std::isalnum(c) != 0; });
  std::string pattern;
  for (const char& c : name) {
    const bool is_bracketed = (last != name.rend() && &c == &*last) || c == '*' || c == '?' || c == '[';
    pattern += is_bracketed ? std::string{'[', c, ']'} : std::string{c};
  }
  return pattern;
}

std::map<std::string, std::size_t> count_runs_by_name(const std::vector<design::NamedColumns>& tables) {
  std::map<std::string, std::size_t> counts;
  for (const design::NamedColumns& table : tables) {
    for (const std::string& name : table.names) ++counts[name];
  }
  return counts;
}

/// pybids also loads the events files' columns. In a run whose tables lack a regressor, it would model the
/// unconvolved column of that name, so such a regressor is written again under an alias. Returns the aliases.
std::map<std::string, std::string> add_aliases(const design::ParticipantDesign& design,
                                               const Settings& settings,
                                               std::vector<design::NamedColumns>& tables, Files& files) {
  std::map<std::string, std::size_t> run_counts = count_runs_by_name(tables);
  std::map<std::string, std::string> aliases;
  for (const std::string& name : settings.event_columns) {
    if (run_counts[name] < tables.size()) aliases[name] = name + "_convolved";
  }
  const std::vector<std::size_t> runs = design.get_used_runs();
  for (std::size_t i = 0; i < runs.size(); ++i) {
    design::NamedColumns& table = tables[i];
    design::NamedColumns renamed;
    for (std::size_t column = 0; column < table.names.size(); ++column) {
      if (!aliases.contains(table.names[column])) continue;
      table.names[column] = aliases[table.names[column]];
      renamed.append_columns({{table.names[column]}, table.values.col(Index(column))});
    }
    if (!renamed.names.empty())
      files.push_back({design.runs[runs[i]].stem + "_desc-aliases_timeseries.tsv",
                       io::to_tsv(renamed.names, renamed.values)});
  }
  return aliases;
}

Json list_variables(const std::vector<design::NamedColumns>& tables) {
  std::map<std::string, std::size_t> run_counts = count_runs_by_name(tables);
  Json variables = Json::array();
  for (const design::NamedColumns& table : tables) {
    for (const std::string& name : table.names) {
      const std::size_t count = std::exchange(run_counts[name], 0);
      const bool is_plain = count == tables.size() && name.find_first_of("*?[]") == std::string::npos;
      if (count > 0)
        variables.push_back(is_plain ? get_table_name(name) : make_exact_pattern(get_table_name(name)));
    }
  }
  variables.push_back(1);
  return variables;
}

/// Selects the used runs, as the others have no tables.
Json describe_input(const design::ParticipantDesign& design) {
  Json input = Json::object();
  for (const std::size_t run : design.get_used_runs()) {
    const bids::Entities entities = bids::parse_name(design.runs[run].stem + "_bold.nii").entities;
    for (const auto& [key, name] :
         {std::pair{"sub", "subject"}, {"ses", "session"}, {"task", "task"}, {"run", "run"}}) {
      const std::string label = bids::get_entity(entities, key);
      const std::optional<double> index = std::string_view(key) == "run" ? parse_number(label) : std::nullopt;
      const Json value = index ? Json(std::lround(*index)) : Json(label);
      if (!label.empty() && std::count(input[name].begin(), input[name].end(), value) == 0)
        input[name].push_back(value);
    }
  }
  return input;
}

}  // namespace

std::string get_table_name(const std::string& name) {
  return io::has_formula_prefix(name) ? "'" + name : name;
}

// There is no Convolve step: pybids resamples its result on a grid that drifts by a whole TR over the run.
void add_stats_model(const design::ParticipantDesign& design, const Settings& settings,
                     std::vector<design::NamedColumns> tables, Files& files) {
  const std::map<std::string, std::string> aliases = add_aliases(design, settings, tables, files);
  std::vector<std::string> column_names = design.columns;
  for (std::string& name : column_names)
    name = get_table_name(aliases.contains(name) ? aliases.at(name) : name);
  Json contrasts = Json::array(), t_names = Json::array();
  for (const design::Contrast& contrast : design.contrasts) {
    if (!contrast.is_estimable()) continue;
    const Json description = describe_contrast(contrast, column_names);
    // FitLins stops at an F test with fewer rows than regressors, and at any F test above the run level.
    if (contrast.is_f && description["Weights"].size() < description["ConditionList"].size()) continue;
    contrasts.push_back(description);
    if (!contrast.is_f) t_names.push_back(contrast.name);
  }
  const Json run{{"Level", "Run"},
                 {"Name", "run"},
                 {"GroupBy", Json::array({"run", "session", "subject"})},
                 {"Model", {{"Type", "glm"}, {"X", list_variables(tables)}}},
                 {"Contrasts", contrasts}};
  Json model{{"Name", design.name},
             {"BIDSModelVersion", "1.0.0"},
             {"Description", "Written by deltabold, for the time series beside it"},
             {"Input", describe_input(design)}};
  model["Nodes"] = Json::array({run});
  if (!t_names.empty()) {
    model["Nodes"].push_back({{"Level", "Subject"},
                              {"Name", "subject"},
                              {"GroupBy", Json::array({"subject", "contrast"})},
                              {"Model", {{"Type", "meta"}, {"X", Json::array({1})}}},
                              {"DummyContrasts", {{"Test", "t"}}}});
    model["Edges"] =
        Json::array({{{"Source", "run"}, {"Destination", "subject"}, {"Filter", {{"contrast", t_names}}}}});
  }
  files.push_back(
      {settings.stem + "_smdl.json", model.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"});
}

}  // namespace deltabold::exports
