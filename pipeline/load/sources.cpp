#include "pipeline/load/sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "deltabold/bids/sidecar.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using bids::File;
using bids::get_entity;
using Files = std::vector<File>;

bool is_volume(const File& file) { return file.extension == ".nii" || file.extension == ".nii.gz"; }

template <class Test>
Files filter_files(const Files& files, Test test) {
  Files kept;
  std::ranges::copy_if(files, std::back_inserter(kept), test);
  return kept;
}

Files filter_by_suffix(const Files& files, std::string_view suffix, std::string_view extension) {
  return filter_files(files,
                      [&](const File& file) { return file.suffix == suffix && file.extension == extension; });
}

std::string choose_task(const DatasetConfig& dataset, const Files& events) {
  std::set<std::string> available_tasks;
  for (const File& file : events) available_tasks.insert(get_entity(file.entities, "task"));
  const std::vector<std::string> tasks(available_tasks.begin(), available_tasks.end());
  if (tasks.empty()) {
    throw InputError("missing_file", dataset.get_location("bids"),
                     fmt::format("{} holds no *_events.tsv", dataset.bids.string()),
                     "name the folder that holds the sub-* folders, or give a pattern as dataset.events");
  }
  if (dataset.task.empty() && tasks.size() == 1) return tasks[0];
  if (dataset.task.empty())
    throw InputError("ambiguous_name", dataset.get_location("bids"), "there are several tasks",
                     "set dataset.task to one of: " + format_truncated_list(tasks));
  std::string task = bids::remove_prefix(dataset.task, "task");
  if (available_tasks.contains(task)) return task;
  throw InputError("unknown_name", dataset.get_location("task"),
                   fmt::format("no events are of task \"{}\"", task), suggest_name(task, tasks));
}

/// Whether `file` has each of the `requested` entities, and none whose requested value is absent_entity.
bool has_entities(const File& file, const bids::Entities& requested) {
  return std::ranges::all_of(requested, [&](const auto& entity) {
    return entity.second == absent_entity ? !file.entities.contains(entity.first)
                                          : bids::has_all_entities(file.entities, {entity});
  });
}

/// The entities that select among the images in `bold`: the config's, and else those of the usual image.
bids::Entities resolve_image_entities(const Files& bold, const DatasetConfig& dataset) {
  bids::Entities requested = get_requested_entities(dataset);
  const auto has_entity_value = [&](const std::string& key, std::string_view value) {
    return std::ranges::any_of(bold, [&](const File& file) {
      return has_entities(file, {{key, std::string(value)}});
    });
  };
  if (!dataset.space.empty()) {
    for (const auto& [key, value] : bids::parse_space(dataset.space)) requested[key] = value;
    if (dataset.space == native_space && !has_entity_value("space", native_space))
      requested["space"] = absent_entity;
  }
  if (has_entity_value("desc", "preproc")) requested.try_emplace("desc", "preproc");
  return requested;
}

/// Removes single echoes where their combination exists, and phase images, unless they are requested.
void remove_component_images(Files& bold, const bids::Entities& requested) {
  std::set<bids::Entities> all_entities;
  for (const File& file : bold) all_entities.insert(file.entities);
  std::erase_if(bold, [&](const File& file) {
    bids::Entities combined = file.entities;
    if (combined.erase("echo") > 0 && all_entities.contains(combined)) return true;
    return get_entity(file.entities, "part") == "phase" && !requested.contains("part");
  });
}

/// Sorts a directory of preprocessed files into `sources`.
void add_preprocessed(const Files& files, const DatasetConfig& dataset, Sources& sources) {
  const Files bold = filter_files(files, [](const File& file) { return file.suffix == "bold"; });
  const bids::Entities requested = resolve_image_entities(bold, dataset);
  const auto is_requested = [&](const File& file) {
    return is_volume(file) && has_entities(file, requested);
  };
  Files selected = filter_files(bold, is_requested);
  remove_component_images(selected, requested);
  sources.other_bold = bids::FileSet(
      filter_files(bold, [&](const File& file) { return file.extension != ".json" && !is_requested(file); }));
  sources.sidecars =
      bids::FileSet(filter_files(filter_by_suffix(files, "bold", ".json"), [&](const File& file) {
        return bids::are_compatible(file.entities, requested);
      }));

  const auto select_description = [](Files kind, std::string_view description) {
    std::erase_if(kind, [&](const File& file) { return get_entity(file.entities, "desc") != description; });
    for (File& file : kind) file.entities.erase("desc");
    return kind;
  };
  sources.confounds = {
      bids::FileSet(select_description(filter_by_suffix(files, "timeseries", ".tsv"), "confounds"))};
  bids::Entities space = requested;
  std::erase_if(space,
                [](const auto& entity) { return entity.first != "space" && entity.first != "cohort"; });
  Files masks = select_description(filter_files(files,
                                                [&](const File& file) {
                                                  return file.suffix == "mask" && is_volume(file) &&
                                                         has_entities(file, space);
                                                }),
                                   "brain");
  // A file without `space` is in a space of its own: it must not match the files of every other one.
  for (Files* kind : {&selected, &masks}) {
    for (File& file : *kind) {
      if (dataset.bold.empty()) file.entities.try_emplace("space", absent_entity);
    }
  }
  sources.bold = bids::FileSet(std::move(selected));
  sources.masks = bids::FileSet(std::move(masks));
  sources.is_fmriprep = bids::is_fmriprep_dataset(dataset.preprocessed);
}

/// Gives the files of a pattern those of the `keys` in their names that tell two of them apart where the
/// placeholders do not, as dir-AP and dir-PA under a `*` do.
Files add_distinguishing_entities(Files files, const std::vector<std::string>& keys) {
  std::vector<bids::Entities> named;
  named.reserve(files.size());
  for (const File& file : files) named.push_back(bids::parse_name(file.path).entities);
  for (const std::string& key : keys) {
    std::map<bids::Entities, std::set<std::string>> values;
    for (std::size_t i = 0; i < files.size(); ++i)
      values[files[i].entities].insert(get_entity(named[i], key));
    if (std::ranges::all_of(values, [](const auto& entry) { return entry.second.size() == 1; })) continue;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (named[i].contains(key)) files[i].entities[key] = named[i].at(key);
    }
  }
  return files;
}

/// BOLD named by a pattern still has its sidecars: the file of the same name, and the task's in its folder.
Files find_adjacent_sidecars(const Files& bold) {
  Files sidecars;
  for (const File& image : bold) {
    const File parsed = bids::parse_name(image.path);
    const std::string name = image.path.filename();
    const std::string task = get_entity(parsed.entities, "task");
    const fs::path general = image.path.parent_path() / ("task-" + task + "_bold.json");
    const fs::path sidecar_path =
        image.path.parent_path() / (name.substr(0, name.size() - parsed.extension.size()) + ".json");
    for (const fs::path& path : {general, sidecar_path}) {
      if (bids::is_listed(path)) sidecars.push_back({path, image.entities});
    }
  }
  return sidecars;
}

}  // namespace

bids::Entities get_requested_entities(const DatasetConfig& dataset) {
  bids::Entities requested;
  for (const auto& entity : dataset.entities) requested[entity.name] = entity.value;
  return requested;
}

Files match_files(const fs::path& pattern, const SourceLocation& origin,
                  const std::vector<std::string>& labels) {
  Files files = bids::match_pattern(pattern, origin);
  const bids::LabelIndex index(labels, "sub");
  for (File& file : files) {
    if (const auto label = file.entities.find("sub"); label != file.entities.end()) {
      label->second = index.find_label(label->second).value_or(label->second);
    }
  }
  return files;
}

Sources find_sources(const DatasetConfig& dataset, LoadLevel load_level) {
  Sources sources{.task = bids::remove_prefix(dataset.task, "task")};
  Files raw = dataset.bids.empty() ? Files() : bids::list_files(dataset.bids);
  if (dataset.events.empty()) sources.task = choose_task(dataset, filter_by_suffix(raw, "events", ".tsv"));
  const auto filter_by_task = [&](const Files& files) {
    bids::Entities requested = get_requested_entities(dataset);
    requested.erase("desc");
    if (!sources.task.empty()) requested["task"] = sources.task;
    return filter_files(files,
                        [&](const File& file) { return bids::are_compatible(file.entities, requested); });
  };
  raw = filter_by_task(raw);
  const auto is_behavioural = [](const File& file) { return file.datatype == "beh"; };
  const Files events =
      dataset.events.empty()
          ? filter_by_suffix(raw, "events", ".tsv")
          : filter_by_task(add_distinguishing_entities(
                bids::match_pattern(dataset.events, dataset.get_location("events")), {"dir", "acq", "ce"}));
  const std::vector<std::string> labels = bids::FileSet(events).list_subjects();
  sources.events = bids::FileSet(filter_files(events, std::not_fn(is_behavioural)));
  sources.behavioural_events = bids::FileSet(filter_files(events, is_behavioural));
  std::erase_if(raw, is_behavioural);
  sources.raw_sidecars = bids::FileSet(filter_by_suffix(raw, "bold", ".json"));
  sources.raw_bold = bids::FileSet(
      filter_files(raw, [](const File& file) { return file.suffix == "bold" && is_volume(file); }));

  if (!dataset.preprocessed.empty() &&
      (load_level != LoadLevel::behaviour || fs::exists(dataset.preprocessed))) {
    add_preprocessed(filter_by_task(bids::list_files(dataset.preprocessed)), dataset, sources);
  }
  const auto load_pattern = [&](const char* key, const fs::path& pattern, bids::FileSet& files,
                                LoadLevel needed_for) {
    Files matches;
    try {
      if (!pattern.empty())
        matches = add_distinguishing_entities(match_files(pattern, dataset.get_location(key), labels),
                                              {"task", "dir", "acq", "ce"});
    } catch (const InputError&) {
      if (load_level >= needed_for) throw;
    }
    matches = filter_by_task(matches);
    if (!pattern.empty()) files = bids::FileSet(matches);
    return matches;
  };
  if (!dataset.confounds.empty()) sources.confounds.assign(dataset.confounds.size(), {});
  for (std::size_t i = 0; i < dataset.confounds.size(); ++i)
    load_pattern("confounds", dataset.confounds[i], sources.confounds[i], LoadLevel::designs);
  load_pattern("mask", dataset.mask, sources.masks, LoadLevel::images);
  const Files bold = load_pattern("bold", dataset.bold, sources.bold, LoadLevel::images);
  if (!bold.empty()) sources.sidecars = bids::FileSet(find_adjacent_sidecars(bold));
  return sources;
}

void require_common_space(const std::vector<SpaceOfFile>& files, const std::string& remedy) {
  const SpaceOfFile* first = nullptr;
  for (const SpaceOfFile& file : files) {
    if (file.space.empty()) continue;
    if (first == nullptr) first = &file;
    if (file.space == first->space) continue;
    throw InputError("mixed_spaces", {file.file},
                     fmt::format("this image is in another space ({}) than {} ({})", file.space,
                                 first->file.string(), first->space),
                     remedy);
  }
}

InputError make_ambiguous_files_error(const std::vector<const File*>& files, const bids::Entities& entities) {
  std::vector<std::string> names;
  names.reserve(files.size());
  // The entities in which the files differ, with the values of the first file.
  bids::Entities selection;
  for (const File* file : files) {
    names.push_back(file->path.filename());
    for (const auto& [a, b] : {std::pair(file, files[0]), std::pair(files[0], file)}) {
      for (const auto& [key, value] : a->entities) {
        if (get_entity(b->entities, key) == value) continue;
        selection[key] = files[0]->entities.contains(key) ? files[0]->entities.at(key) : absent_entity;
      }
    }
  }
  std::vector<std::string> settings, items;
  for (const auto& [key, value] : selection) {
    if (key == "space") {
      settings.push_back(fmt::format("dataset.space: {}", value == absent_entity ? native_space : value));
    } else {
      items.push_back(fmt::format("{}: {}", key, value));
    }
  }
  if (!items.empty()) settings.push_back(fmt::format("dataset.entities: {{{}}}", join_strings(items)));
  const bool is_selectable = !settings.empty() && (files[0]->suffix == "bold" || files[0]->suffix == "mask");
  return {"ambiguous_file",
          {files[0]->path.parent_path()},
          fmt::format("{} files fit {}: {}", files.size(),
                      bids::format_stem(bids::get_run_entities(entities)), format_truncated_list(names, 6)),
          is_selectable ? "select one, as in " + join_strings(settings, " and ")
                        : "remove all but one, or select one with a path pattern that matches no other"};
}

void require_matching_directory(const File& file) {
  if (!file.is_misplaced) return;
  throw InputError("inconsistent_data", {file.path},
                   "the file name gives another participant or session than its directory does",
                   "rename the file, or move it");
}

fs::path find_single_file(const bids::FileSet& files, const bids::Entities& entities) {
  const std::vector<const File*> matches = files.find_best_matches(entities);
  if (matches.size() > 1) throw make_ambiguous_files_error(matches, entities);
  return matches.empty() ? fs::path() : matches[0]->path;
}

}  // namespace deltabold::pipeline
