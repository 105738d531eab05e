#include "pipeline/regressors/confound_selection.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <numeric>

#include "deltabold/bids/layout.hpp"
#include "deltabold/bids/sidecar.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {
namespace {

constexpr std::size_t default_component_count = 6;

/// In any letter case.
bool matches_pattern(const std::string& name, const std::string& pattern) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

std::vector<double> compute_differences(std::vector<double> values) {
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  values[0] = 0;
  return values;
}

std::vector<double> compute_squares(std::vector<double> values) {
  for (double& value : values) value *= value;
  return values;
}

/// The N of "acompcor_N", or 0 for a name of another form.
std::size_t parse_component_count(std::string_view name) {
  constexpr std::string_view prefix = "acompcor_";
  if (name == "acompcor") return default_component_count;
  if (!name.starts_with(prefix)) return 0;
  return static_cast<std::size_t>(std::clamp(parse_number(name.substr(prefix.size())).value_or(0), 0.0, 1e6));
}

}  // namespace

ConfoundSelection::ConfoundSelection(const Run& run, const RegressorsConfig& config) : tables_(run) {
  ErrorCollector errors;
  for (const std::string& entry : config.confounds.value_or(std::vector<std::string>{"motion"}))
    errors.try_action([&] { add_entry(entry); });
  errors.throw_errors();
}

std::vector<double> ConfoundSelection::read_displacement() const {
  if (tables_.find_table("framewise_displacement") != nullptr)
    return read_column("framewise_displacement", 0);
  for (const std::string& name : get_motion_columns())
    read_column(name);  // throws for a missing column or value
  return tables_.read_displacement();
}

void ConfoundSelection::add_entry(const std::string& entry) {
  const std::string name = normalise_confound_name(entry);
  if (name == "motion" || name == "motion12" || name == "motion24") return add_motion(name);
  if (name == "wm_csf") {
    add_column("white_matter");
    return add_column("csf");
  }
  if (const std::size_t count = parse_component_count(name); count > 0) return add_components(count);
  if (name == "cosines") return add_pattern("cosine*");
  if (name == "outliers") return add_pattern("*outlier*");
  if (name.find_first_of("*?[") != std::string::npos) return add_pattern(name);
  add_column(name);
}

void ConfoundSelection::add_column(const std::string& name) {
  // A change from scan to scan has no first value, and nor has its size.
  const bool is_change = matches_pattern(name, "*derivative*");
  const bool is_size = matches_pattern(name, "*dvars*") || matches_pattern(name, "*displacement*") ||
                       matches_pattern(name, "rmsd");
  std::vector<double> values = read_column(name, is_change || is_size ? 0 : not_available);
  if (tables_.find_table(name)->get_cells(name)[0] == "n/a") {
    if (!is_change)
      values[0] = std::accumulate(values.begin(), values.end(), 0.0) / double(values.size() - 1);
    imputed_columns_[is_change ? "0" : "the column's mean"].push_back(name);
  }
  store_column(name, std::move(values));
}

/// Computed from the six parameters, so that it needs no particular version's columns.
void ConfoundSelection::add_motion(const std::string& set) {
  for (const std::string& name : get_motion_columns()) add_column(name);
  if (set == "motion") return;
  for (const std::string& name : get_motion_columns()) {
    const std::vector<double> values = read_column(name);
    store_column(name + "_derivative1", compute_differences(values));
    if (set != "motion24") continue;
    store_column(name + "_power2", compute_squares(values));
    store_column(name + "_derivative1_power2", compute_squares(compute_differences(values)));
  }
}

void ConfoundSelection::add_pattern(const std::string& pattern) {
  const std::vector<std::string> names = match_columns(pattern);
  if (names.empty() && !matches_pattern(pattern, "*outlier*") && !matches_pattern(pattern, "*non_steady*")) {
    throw InputError("missing_confound", tables_.get_tables()[0].get_header_location(),
                     fmt::format("no confound matches \"{}\"", pattern),
                     "correct first_level.confounds; " + suggest_name(pattern, tables_.get_column_names()));
  }
  for (const std::string& name : names) add_column(name);
}

/// Before version 21, a_comp_cor_* mixed three masks, which only the sidecar tells apart.
void ConfoundSelection::add_components(std::size_t count) {
  std::vector<std::string> names = match_columns("a_comp_cor_*");
  const io::Table& table = names.empty() ? tables_.get_tables()[0] : *tables_.find_table(names[0]);
  const std::filesystem::path sidecar = std::filesystem::path(table.get_file()).replace_extension(".json");
  if (bids::is_listed(sidecar)) {
    const std::map<std::string, std::string> masks = bids::read_component_masks(sidecar);
    std::erase_if(names, [&](const std::string& name) {
      const auto mask = masks.find(to_lower(name));
      return mask != masks.end() && mask->second != "combined";
    });
  } else if (names.size() > default_component_count) {
    throw InputError(
        "missing_file", {sidecar},
        "this sidecar is missing, and is required to identify the mask of each a_comp_cor column",
        "add it, or name the columns in first_level.confounds");
  }
  if (names.empty()) {
    throw InputError("missing_confound", table.get_header_location(),
                     "there are no aCompCor components of the combined mask",
                     "name other confounds in first_level.confounds");
  }
  if (names.size() < count) {
    warnings_.push_back(
        {"few_components",
         {},
         fmt::format("a table has {} aCompCor components, fewer than the {} requested", names.size(), count),
         fmt::format("request acompcor_{} to give every run the same number", names.size())});
  }
  std::ranges::sort(names, is_natural_less);
  names.resize(std::min(count, names.size()));
  for (const std::string& name : names) add_column(name);
}

void ConfoundSelection::store_column(const std::string& name, std::vector<double> values) {
  if (std::ranges::count(columns_, name, &NamedValues::value_type::first) == 0)
    columns_.emplace_back(name, std::move(values));
}

std::vector<std::string> ConfoundSelection::match_columns(const std::string& pattern) const {
  std::vector<std::string> names = tables_.get_column_names();
  std::erase_if(names, [&](const std::string& name) { return !matches_pattern(name, pattern); });
  return names;
}

std::vector<double> ConfoundSelection::read_column(const std::string& name, double filling) const {
  const io::Table* table = tables_.find_table(name);
  if (table == nullptr) {
    throw InputError("missing_confound", tables_.get_tables()[0].get_header_location(),
                     fmt::format("there is no confound \"{}\"", name),
                     "set first_level.confounds to named sets or columns, or to [] for none; " +
                         suggest_name(name, tables_.get_column_names()));
  }
  std::vector<double> values = table->get_numbers(name);
  if (std::isnan(values[0])) values[0] = filling;
  const auto gap = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  if (gap == values.end()) return values;
  throw InputError("invalid_value", table->get_location(gap - values.begin()),
                   fmt::format("confound \"{}\" is n/a", name),
                   "correct the table, or remove the column from first_level.confounds");
}

}  // namespace deltabold::pipeline
