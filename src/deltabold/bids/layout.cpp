#include "deltabold/bids/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "deltabold/core/text.hpp"
#include "deltabold/io/file.hpp"

namespace deltabold::bids {
namespace {

namespace fs = std::filesystem;

/// Without hidden files, such as the "._" twins that macOS leaves.
std::vector<fs::directory_entry> list_entries(const fs::path& directory) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(directory.empty() ? "." : directory, error),
                                           {});
  if (error == std::errc::permission_denied)
    throw InputError("missing_file", {directory}, "cannot list this folder", "check its permissions");
  std::erase_if(entries, [](const fs::path& path) { return path.filename().string().starts_with('.'); });
  std::ranges::sort(entries, is_natural_less,
                    [](const fs::path& path) { return std::string_view(path.native()); });
  return entries;
}

/// A file applies only at or below its own directory, so it takes that directory's participant and session.
File parse_listed_file(const fs::path& path, const File& directory) {
  File file = parse_name(path);
  file.datatype = directory.datatype;
  for (const auto& [key, label] : directory.entities) {
    const auto [entity, is_new] = file.entities.emplace(key, label);
    if (entity->second != label && !LabelIndex({label}, key).find_label(entity->second))
      file.is_misplaced = true;
  }
  return file;
}

void list_files_recursively(const File& directory, int depth, std::vector<File>& files) {
  for (const fs::directory_entry& entry : list_entries(directory.path)) {
    if (!entry.is_directory()) {
      files.push_back(parse_listed_file(entry.path(), directory));
      continue;
    }
    const std::string name = entry.path().filename();
    const bool is_datatype = name == "func" || name == "beh";
    if (depth == 0 ? !name.starts_with("sub-") : depth >= 3 || !(is_datatype || name.starts_with("ses-")))
      continue;
    File child{.path = entry.path(), .entities = directory.entities, .datatype = is_datatype ? name : ""};
    const std::string key = depth == 0 ? "sub" : "ses";
    if (!is_datatype) child.entities[key] = get_entity(parse_name(name).entities, key);
    list_files_recursively(child, depth + 1, files);
  }
}

const std::map<std::string, std::string, std::less<>> placeholders{
    {"{subject}", "sub"}, {"{session}", "ses"}, {"{run}", "run"}};

/// Whether a file name fits one step of a pattern, adding what the placeholders took to `entities`.
bool match_path_component(std::string_view pattern, std::string_view name, Entities& entities) {
  const std::size_t fixed = std::min(pattern.find_first_of("{*"), pattern.size());
  if (!name.starts_with(pattern.substr(0, fixed))) return false;
  pattern.remove_prefix(fixed);
  name.remove_prefix(fixed);
  if (pattern.empty()) return name.empty();

  const bool wildcard = pattern[0] == '*';
  const std::string_view token = pattern.substr(0, wildcard ? 1 : pattern.find('}') + 1);
  const std::string key = wildcard ? "" : placeholders.find(token)->second;
  // Shortest first, but never ending amid a number: "run-{run}*" must take all of "10".
  const auto is_digit = [&](std::size_t at) {
    return at < name.size() && name[at] >= '0' && name[at] <= '9';
  };
  for (std::size_t length = wildcard ? 0 : 1; length <= name.size(); ++length) {
    if (key == "run" && !is_digit(length - 1)) break;
    if (length > 0 && is_digit(length - 1) && is_digit(length)) continue;
    Entities taken = entities;
    const std::string value(name.substr(0, length));
    if (!wildcard && !are_compatible(taken, {{key, value}})) continue;
    if (!wildcard) taken.try_emplace(key, value);
    if (match_path_component(pattern.substr(token.size()), name.substr(length), taken)) {
      entities = std::move(taken);
      return true;
    }
  }
  return false;
}

void check_placeholders(std::string_view step, const SourceLocation& origin) {
  constexpr int max_wildcard_count = 4;
  if (std::ranges::count(step, '*') + std::ranges::count(step, '{') > max_wildcard_count) {
    throw InputError(
        "limit_exceeded", origin,
        fmt::format("\"{}\" is over the limit of {} wildcards in a name", step, max_wildcard_count),
        "spell more of the name out");
  }
  for (std::size_t open = step.find('{'); open != std::string_view::npos; open = step.find('{', open + 1)) {
    const std::string_view token = step.substr(open, step.find('}', open) - open + 1);
    if (!placeholders.contains(token)) {
      throw InputError("invalid_config", origin, fmt::format("unknown placeholder {}", token),
                       "use {subject}, {session}, {run} or *");
    }
  }
}

}  // namespace

std::vector<File> list_files(const fs::path& root) {
  if (!fs::is_directory(root)) {
    throw InputError("missing_file", {root}, "no such folder",
                     "check the path; in a config it is relative to the config file");
  }
  std::vector<File> files;
  list_files_recursively({root}, 0, files);
  return files;
}

Entities get_run_entities(Entities entities) {
  constexpr std::array<std::string_view, 7> keys{"sub", "ses", "task", "acq", "ce", "dir", "run"};
  std::erase_if(entities, [&](const auto& entity) { return std::ranges::count(keys, entity.first) == 0; });
  return entities;
}

bool is_listed(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

bool is_downloaded(const fs::path& path) {
  constexpr std::size_t prefix_size = 256;
  return ErrorCollector().try_action([&] {
    io::require_file(path);
    io::reject_placeholder(path, io::read_text_prefix(path, prefix_size));
  });
}

std::vector<File> match_pattern(const fs::path& pattern, const SourceLocation& origin) {
  std::vector<File> matches(1);
  for (const fs::path& step : pattern) {
    std::vector<File> deeper;
    for (const File& above : matches) {
      if (is_listed(above.path / step)) {
        deeper.push_back({above.path / step, above.entities});
      } else if (step.native().find_first_of("{*") != std::string::npos) {
        check_placeholders(step.native(), origin);
        for (const fs::path& name : list_entries(above.path)) {
          File file{above.path / name.filename(), above.entities};
          if (match_path_component(step.native(), name.filename().native(), file.entities))
            deeper.push_back(std::move(file));
        }
      }
    }
    matches = std::move(deeper);
  }
  std::erase_if(matches, [](const File& file) { return fs::is_directory(file.path); });
  if (matches.empty()) {
    throw InputError(
        "missing_file", origin, fmt::format("no file matches {}", pattern.string()),
        "check the path, which is relative to the config file; {subject} stands for the label without sub-");
  }
  for (File& file : matches) {
    if (file.entities.contains("sub")) file.entities["sub"] = remove_prefix(file.entities["sub"], "sub");
    if (file.entities.contains("ses")) file.entities["ses"] = remove_prefix(file.entities["ses"], "ses");
  }
  return matches;
}

FileSet::FileSet(std::vector<File> files) {
  for (File& file : files) by_subject_[get_entity(file.entities, "sub")].push_back(std::move(file));
}

std::vector<std::string> FileSet::list_subjects() const {
  std::vector<std::string> labels;
  for (const auto& entry : by_subject_) {
    if (!entry.first.empty()) labels.push_back(entry.first);
  }
  std::ranges::sort(labels, is_natural_less);
  return labels;
}

const std::vector<File>& FileSet::get_subject_files(const std::string& label) const {
  static const std::vector<File> none;
  const auto match = by_subject_.find(label);
  return match == by_subject_.end() ? none : match->second;
}

std::vector<const File*> FileSet::filter_files(const Entities& entities,
                                               bool (*fits)(const Entities&, const Entities&)) const {
  std::vector<const File*> matches;
  for (const std::string& label : {std::string(), get_entity(entities, "sub")}) {
    for (const File& file : get_subject_files(label)) {
      if (fits(entities, file.entities)) matches.push_back(&file);
    }
  }
  return matches;
}

std::vector<const File*> FileSet::find_compatible_files(const Entities& entities) const {
  return filter_files(entities, are_compatible);
}

std::vector<const File*> FileSet::find_inherited_files(const Entities& entities) const {
  std::vector<const File*> inherited_files = filter_files(entities, has_all_entities);
  std::ranges::stable_sort(inherited_files, {}, [](const File* file) {
    return std::pair(std::distance(file->path.begin(), file->path.end()), file->entities.size());
  });
  return inherited_files;
}

std::vector<const File*> FileSet::find_best_matches(const Entities& entities) const {
  std::vector<const File*> matches = find_inherited_files(entities);
  if (matches.empty()) return find_compatible_files(entities);
  const File* best = matches.back();
  std::erase_if(matches, [&](const File* file) {
    const bool is_overridden =
        file->entities.size() < best->entities.size() && has_all_entities(best->entities, file->entities);
    return is_overridden || file->path.parent_path() != best->path.parent_path();
  });
  return matches;
}

}  // namespace deltabold::bids
