#include "pipeline/regions/atlas.hpp"

#include <fmt/core.h>

#include <cmath>

#include "deltabold/bids/layout.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/io/table.hpp"
#include "deltabold/roi/region.hpp"
#include "pipeline/load/space.hpp"

namespace deltabold::pipeline {

namespace fs = std::filesystem;

io::Image read_oriented_image(const fs::path& file, Diagnostics& diagnostics) {
  const io::Header header = io::read_header(file);
  if (!header.grid.is_oriented()) {
    throw InputError("malformed_file", {file},
                     "the image has neither a qform nor an sform, so its left-right orientation is unknown",
                     "save it as NIfTI with its orientation");
  }
  warn_if_forms_disagree(header, diagnostics);
  return io::read_volume(file);
}

Atlas::Atlas(const fs::path& file, fs::path table, Diagnostics& diagnostics)
    : path(file), image(read_oriented_image(file, diagnostics)) {
  constexpr std::size_t max_label_count = 5000;
  for (float& value : image.values) {
    if (std::isnan(value)) value = 0;
    if (!(std::abs(value - std::round(value)) < 1e-3) || names.size() > max_label_count) {
      throw InputError("invalid_value", {file},
                       fmt::format("expected an atlas of at most {} integer labels, got the value {}",
                                   max_label_count, value),
                       "use an atlas that was resampled by nearest neighbour, or use the image as a mask");
    }
    value = std::round(value);
    if (value != 0 && !names.contains(value)) names[value] = format_number(value);
  }
  if (table.empty()) {
    table = (file.extension() == ".gz" ? file.parent_path() / file.stem() : fs::path(file))
                .replace_extension(".tsv");
    if (!bids::is_listed(table)) return;
  }
  read_names(table);
}

void Atlas::read_names(const fs::path& file) {
  const io::Table table = io::read_table(file);
  const std::vector<double> indices = table.get_numbers("index");
  for (std::size_t row = 0; row < table.get_row_count(); ++row) {
    const std::string& name = table.get_cells("name")[row];
    if (std::isnan(indices[row]) || !names.contains(float(indices[row])) || name == "n/a") continue;
    const auto entry = listed_names_.emplace(float(indices[row]), name).first;
    if (entry->second == name) continue;
    throw InputError(
        "ambiguous_name", table.get_location(row),
        fmt::format("label {} is named both \"{}\" and \"{}\"", entry->first, entry->second, name),
        "keep one row for each index");
  }
  for (const auto& [label, name] : listed_names_) names[label] = name;
  std::map<std::string, int> counts;
  for (const auto& [label, name] : names) ++counts[name];
  for (auto& [label, name] : names) {
    if (counts[name] > 1) name += "_" + format_number(label);
  }
}

float Atlas::find_label(const std::string& name, const SourceLocation& location) const {
  // A number always means the label with that number, so that each label can be selected.
  if (const std::optional<double> number = parse_number(name); number && names.contains(float(*number)))
    return float(*number);
  std::vector<std::string> numbers, known_names;
  float match = 0;
  known_names.reserve(names.size());
  for (const auto& [label, unique_name] : names) {
    known_names.push_back(unique_name);
    const auto listed = listed_names_.find(label);
    if (unique_name != name && (listed == listed_names_.end() || listed->second != name)) continue;
    match = label;
    numbers.push_back(format_number(label));
  }
  if (numbers.size() == 1) return match;
  if (numbers.empty()) {
    throw InputError("unknown_name", location, fmt::format("the atlas has no label \"{}\"", name),
                     suggest_name(name, known_names));
  }
  throw InputError("ambiguous_name", location,
                   fmt::format("\"{}\" is ambiguous: it is the name of the labels {}", name,
                               format_truncated_list(numbers)),
                   fmt::format("select by number: label: [{}] selects all of them", join_strings(numbers)));
}

std::string Atlas::get_label_name(const io::Point& point) const {
  const float label = roi::sample_value(image, point);
  return std::isnan(label) || label == 0 ? "n/a" : names.at(label);
}

void Atlas::update_fingerprint(Fingerprint& fingerprint) const {
  fingerprint.add_file(path);
  for (const auto& label : names) fingerprint.add_text(label.second);
}

}  // namespace deltabold::pipeline
