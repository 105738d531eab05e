#include "pipeline/load/confounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "deltabold/core/text.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {
namespace {

using io::MotionFormat;

/// Offers only the formats in which `columns` are plausible.
std::string format_motion_remedy(const io::MotionColumns& columns) {
  constexpr std::array<std::pair<MotionFormat, const char*>, 3> formats{
      {{MotionFormat::spm, "spm (mm, then radians)"},
       {MotionFormat::fsl, "fsl (radians, then mm)"},
       {MotionFormat::afni, "afni (degrees, then mm)"}}};
  std::vector<std::string> candidates;
  for (const auto& [format, description] : formats) {
    if (!io::describe_implausible_motion(io::convert_motion(columns, format)))
      candidates.emplace_back(description);
  }
  const std::string header_remedy =
      "add a header row, with trans_x to rot_z for motion parameters in mm and radians";
  return candidates.empty() ? header_remedy
                            : fmt::format("set dataset.motion_format to {}; or {}",
                                          join_strings(candidates, " or "), header_remedy);
}

io::Table read_headerless_table(const std::filesystem::path& file, std::optional<MotionFormat> format) {
  io::Table table = io::read_matrix(file);
  const std::vector<std::string> names = table.get_names();
  if (names.size() != get_motion_columns().size()) {
    for (std::size_t i = 0; i < names.size(); ++i) table.rename_column(i, "column_" + names[i]);
    return table;
  }
  io::MotionColumns columns;
  std::ranges::transform(names, columns.begin(),
                         [&](const std::string& name) { return table.get_numbers(name); });
  if (!format) format = io::infer_motion_format(file, columns);
  if (!format) {
    throw InputError(
        "unknown_motion_format", {file},
        "neither the name nor the values of this motion file establish its column order and units",
        format_motion_remedy(columns));
  }
  const io::MotionColumns motion = io::convert_motion(columns, *format);
  if (const std::optional<std::string> reason = io::describe_implausible_motion(motion)) {
    throw InputError("implausible_motion", {file},
                     "the motion is implausible in the assumed column order and units: " + *reason,
                     format_motion_remedy(columns));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    table.rename_column(i, get_motion_columns()[i]);
    table.set_column(get_motion_columns()[i], motion.at(i));
  }
  return table;
}

io::MotionColumns read_motion(const io::Table& table) {
  io::MotionColumns motion;
  std::ranges::transform(get_motion_columns(), motion.begin(),
                         [&](const std::string& name) { return table.get_numbers(name); });
  return motion;
}

}  // namespace

const std::vector<std::string>& get_motion_columns() {
  static const std::vector<std::string> names{"trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"};
  return names;
}

std::vector<double> compute_framewise_displacement(const io::Table& table) {
  return io::compute_framewise_displacement(read_motion(table));
}

std::string normalise_confound_name(const std::string& name) {
  static const std::map<std::string, std::string> whole{{"x", "trans_x"},
                                                        {"y", "trans_y"},
                                                        {"z", "trans_z"},
                                                        {"rotx", "rot_x"},
                                                        {"roty", "rot_y"},
                                                        {"rotz", "rot_z"},
                                                        {"csf", "csf"},
                                                        {"whitematter", "white_matter"},
                                                        {"globalsignal", "global_signal"},
                                                        {"stddvars", "std_dvars"},
                                                        {"non-stddvars", "dvars"},
                                                        {"framewisedisplacement", "framewise_displacement"}};
  static const std::map<std::string, std::string> numbered{
      {"acompcor", "a_comp_cor_"},
      {"tcompcor", "t_comp_cor_"},
      {"cosine", "cosine"},
      {"nonsteadystateoutlier", "non_steady_state_outlier"},
      {"aromaaggrcomp", "aroma_motion_"}};
  const std::size_t number_index = name.find_first_of("0123456789*?[");
  const bool is_numbered = number_index != std::string::npos;
  // No old name has an underscore before its number, and a table may have hundreds of present ones.
  if (name.find('_') < number_index) return name;
  const std::map<std::string, std::string>& replacements = is_numbered ? numbered : whole;
  const auto replacement = replacements.find(to_lower(name.substr(0, number_index)));
  if (replacement == replacements.end()) return name;
  return is_numbered ? replacement->second + name.substr(number_index) : replacement->second;
}

io::Table read_confounds(const std::filesystem::path& file, std::optional<MotionFormat> format) {
  if (io::starts_with_numbers(file)) return read_headerless_table(file, format);
  io::Table table = io::read_table(file);
  for (std::size_t i = 0; i < table.get_names().size(); ++i) {
    const std::string modern = normalise_confound_name(table.get_names()[i]);
    if (modern != table.get_names()[i] && std::ranges::count(table.get_names(), modern) == 0)
      table.rename_column(i, modern);
  }
  return table;
}

void require_row_per_scan(const io::Table& table, const Run& run) {
  if (table.get_row_count() == run.scan_count) return;
  throw InputError(
      "inconsistent_data", {table.get_file()},
      fmt::format("the table has {} rows, but the run has {} scans", table.get_row_count(), run.scan_count),
      "use the table of this very run, with a row for every volume in the file, dummy volumes too",
      {run.get_stem()});
}

ConfoundTables::ConfoundTables(const Run& run) {
  std::size_t unnamed_count = 0;
  tables_.reserve(run.confound_files.size());
  for (const std::filesystem::path& file : run.confound_files) {
    io::Table& table = tables_.emplace_back(read_confounds(file, run.motion_format));
    require_row_per_scan(table, run);
    if (table.get_names().empty() || table.get_names()[0] != "column_1" || !io::starts_with_numbers(file))
      continue;
    // The numbers continue from one matrix to the next.
    for (std::size_t i = 0; i < table.get_names().size(); ++i)
      table.rename_column(i, fmt::format("column_{}", ++unnamed_count));
  }
}

std::vector<std::string> ConfoundTables::get_column_names() const {
  std::vector<std::string> names;
  for (const io::Table& table : tables_)
    names.insert(names.end(), table.get_names().begin(), table.get_names().end());
  return names;
}

const io::Table* ConfoundTables::find_table(const std::string& column_name) const {
  const io::Table* match = nullptr;
  for (const io::Table& table : tables_) {
    if (!table.find_column(column_name)) continue;
    if (match != nullptr && match->get_cells(column_name) != table.get_cells(column_name)) {
      throw InputError("ambiguous_name", table.get_header_location(),
                       fmt::format("column \"{}\" has other values in {}", column_name, match->get_file()),
                       "rename the column in one table, or remove one pattern from dataset.confounds");
    }
    if (match == nullptr) match = &table;
  }
  return match;
}

io::Table ConfoundTables::merge_columns(const std::vector<std::string>& column_names) const {
  io::Table merged = tables_.front();
  for (const std::string& name : column_names) {
    const io::Table* table = find_table(name);
    if (table != nullptr && table != &tables_.front()) merged.set_column(name, table->get_cells(name));
  }
  return merged;
}

std::vector<double> ConfoundTables::read_displacement() const {
  if (const io::Table* table = find_table("framewise_displacement"))
    return table->get_numbers("framewise_displacement");
  if (std::ranges::any_of(get_motion_columns(),
                          [&](const std::string& name) { return find_table(name) == nullptr; }))
    return {};
  const io::MotionColumns motion = read_motion(merge_columns(get_motion_columns()));
  if (const std::optional<std::string> reason = io::describe_implausible_motion(motion)) {
    throw InputError("implausible_motion", find_table("rot_x")->get_header_location(),
                     "the motion is implausible in the units mm and radians: " + *reason,
                     "convert trans_x to rot_z to these units, or add a column framewise_displacement in mm");
  }
  return io::compute_framewise_displacement(motion);
}

}  // namespace deltabold::pipeline
