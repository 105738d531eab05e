#include "deltabold/bids/entities.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/split.hpp>
#include <cctype>

#include "deltabold/core/text.hpp"

namespace deltabold::bids {
namespace {

/// Equal for "01", "1" and "1.0", which is how a spreadsheet or pandas may save them.
std::string canonicalise_label(std::string_view label) {
  if (label.ends_with(".0")) label.remove_suffix(2);
  if (label.empty() || label.find_first_not_of("0123456789") != std::string_view::npos)
    return to_lower(label);
  return std::string(label.substr(std::min(label.find_first_not_of('0'), label.size() - 1)));
}

bool is_same_value(const std::string& key, const std::string& a, const std::string& b) {
  return a == b ||
         ((key == "run" || key == "echo" || key == "res") && canonicalise_label(a) == canonicalise_label(b));
}

void normalise_legacy_name(File& file) {
  const auto rename_suffix = [&](const char* suffix, const char* description) {
    file.suffix = suffix;
    const std::string variant = get_entity(file.entities, "variant");
    file.entities.erase("variant");
    file.entities.try_emplace("desc", variant.empty() ? description : variant);
  };
  const bool functional = file.path.filename().string().find("_bold_") != std::string::npos;
  if (file.suffix == "preproc" && functional) {
    rename_suffix("bold", "preproc");
  } else if (file.suffix == "brainmask" && functional) {
    rename_suffix("mask", "brain");
  } else if (file.suffix == "confounds" || file.suffix == "regressors") {
    rename_suffix("timeseries", "confounds");
  }
}

}  // namespace

File parse_name(const std::filesystem::path& path) {
  const std::string name = path.filename();
  const std::size_t dot = std::min(name.find('.', name.rfind('_') + 1), name.size());
  File file{.path = path, .extension = name.substr(dot)};
  std::vector<std::string> parts;
  boost::split(parts, name.substr(0, dot), [](char c) { return c == '_'; });
  for (const std::string& part : parts) {
    const std::size_t dash = part.find('-');
    file.suffix = dash == std::string::npos ? part : "";
    if (dash != std::string::npos) file.entities[part.substr(0, dash)] = part.substr(dash + 1);
  }
  if (const auto space = file.entities.extract("space")) file.entities.merge(parse_space(space.mapped()));
  normalise_legacy_name(file);
  return file;
}

std::string get_entity(const Entities& entities, const std::string& key) {
  const auto match = entities.find(key);
  return match == entities.end() ? "" : match->second;
}

std::string get_space(const Entities& entities) {
  const std::string space = get_entity(entities, "space"), cohort = get_entity(entities, "cohort");
  return space.empty() || cohort.empty() ? space : space + "+" + cohort;
}

Entities parse_space(const std::string& space) {
  const std::size_t plus = space.find('+');
  if (plus == std::string::npos) return {{"space", space}};
  return {{"space", space.substr(0, plus)}, {"cohort", space.substr(plus + 1)}};
}

bool are_compatible(const Entities& a, const Entities& b) {
  return std::ranges::all_of(a, [&](const auto& entity) {
    const auto other = b.find(entity.first);
    return other == b.end() || is_same_value(entity.first, entity.second, other->second);
  });
}

bool has_all_entities(const Entities& specific, const Entities& general) {
  const auto is_present = [&](const auto& entity) { return specific.contains(entity.first); };
  return std::ranges::all_of(general, is_present) && are_compatible(general, specific);
}

std::string format_stem(const Entities& entities) {
  constexpr std::array<std::string_view, 8> order{"sub", "ses", "task", "acq", "ce", "rec", "dir", "run"};
  std::vector<std::pair<std::string, std::string>> sorted(entities.begin(), entities.end());
  std::ranges::stable_sort(sorted, {},
                           [&](const auto& entity) { return std::ranges::find(order, entity.first); });
  std::string text;
  for (const auto& [key, value] : sorted)
    text.append(text.empty() ? "" : "_").append(key + "-" + make_file_label(value));
  return text;
}

std::string make_file_label(std::string_view name) {
  std::string label(name);
  std::erase_if(label, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return label;
}

std::string remove_prefix(std::string_view id, std::string_view prefix) {
  const bool prefixed = id.size() > prefix.size() + 1 && to_lower(id.substr(0, prefix.size())) == prefix &&
                        (id[prefix.size()] == '-' || id[prefix.size()] == '_');
  return std::string(prefixed ? id.substr(prefix.size() + 1) : id);
}

LabelIndex::LabelIndex(std::vector<std::string> labels, std::string prefix) : prefix_(std::move(prefix)) {
  std::ranges::sort(labels);
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  for (const std::string& label : labels) labels_.emplace(canonicalise_label(label), label);
}

std::optional<std::string> LabelIndex::find_label(std::string_view id) const {
  const std::string label = remove_prefix(id, prefix_);
  const auto [first, last] = labels_.equal_range(canonicalise_label(label));
  if (std::any_of(first, last, [&](const auto& entry) { return entry.second == label; })) return label;
  return std::distance(first, last) == 1 ? std::optional(first->second) : std::nullopt;
}

}  // namespace deltabold::bids
