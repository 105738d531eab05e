#include "pipeline/load/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/load/run_order.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using bids::Entities;
using bids::File;
using bids::get_entity;

/// A run whose events are still to be read, unless they were cut from a larger table.
struct RunSource {
  Entities entities;
  fs::path events_file;
  std::optional<io::Table> events;
  /// Its events are under beh/, so it took place outside the scanner.
  bool is_behavioural = false;
};

void check_run_count(std::size_t run_count, const SourceLocation& location) {
  constexpr std::size_t max_run_count = 100'000;
  if (run_count <= max_run_count) return;
  throw InputError("limit_exceeded", location,
                   fmt::format("the study is over the limit of {} runs", max_run_count),
                   "check the columns and patterns that identify participants and runs, or split the study");
}

/// Splits by the column that gives one entity, keeping the order of first appearance.
std::vector<RunSource> split_by_column(RunSource whole, const std::string& key, const std::string& column,
                                       bool required) {
  const io::Table& table = *whole.events;
  if (whole.entities.contains(key) || (!required && !table.find_column(column))) return {std::move(whole)};
  const std::vector<std::string>& cells = table.get_cells(column);
  std::vector<RunSource> parts;
  std::vector<std::vector<std::size_t>> rows;
  std::map<std::string, std::size_t> part_of;
  for (std::size_t row = 0; row < table.get_row_count(); ++row) {
    std::string label = bids::remove_prefix(cells[row], key);
    if (label.ends_with(".0")) label.resize(label.size() - 2);
    if (label == "n/a") {
      throw InputError("invalid_value", table.get_location(row),
                       fmt::format("column \"{}\" is empty here", column), "fill it in on every row");
    }
    const auto [part, is_new] = part_of.emplace(label, parts.size());
    if (is_new) {
      parts.push_back({whole.entities, whole.events_file});
      parts.back().entities[key] = label;
      rows.emplace_back();
      check_run_count(parts.size(), table.get_location(row));
    } else if (key != "sub" && rows[part->second].back() != row - 1) {
      throw InputError("inconsistent_data", table.get_location(row),
                       fmt::format("{} {} comes back after another", column, label),
                       "keep each participant's rows in time order, and name the column of participants as "
                       "dataset.subject");
    }
    rows[part->second].push_back(row);
  }
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i].events = table.select_rows(rows[i]);
  return parts;
}

/// The runs in the files of `dataset.events`, which may each hold several participants, sessions or runs.
std::vector<RunSource> find_runs_from_pattern(const DatasetConfig& dataset, const Sources& sources,
                                              ErrorCollector& errors) {
  std::vector<RunSource> runs;
  std::vector<std::string> labels = sources.events.list_subjects();
  labels.emplace_back();
  for (const std::string& label : labels) {
    for (const File& file : sources.events.get_subject_files(label)) {
      errors.try_action([&] { runs.push_back({file.entities, file.path, io::read_table(file.path)}); });
    }
  }
  const auto split_all = [&](const std::string& key, const std::string& given, const std::string& typical) {
    std::vector<RunSource> parts;
    for (RunSource& run : runs) {
      errors.try_action([&] {
        std::ranges::move(
            split_by_column(std::move(run), key, given.empty() ? typical : given, !given.empty()),
            std::back_inserter(parts));
      });
    }
    runs = std::move(parts);
    check_run_count(runs.size(), dataset.get_location("events"));
  };
  split_all("sub", dataset.subject, "participant_id");
  if (dataset.subject.empty()) split_all("sub", "", "subject");
  split_all("ses", dataset.session, "session");
  split_all("run", dataset.run, "run");

  std::vector<RunSource> named;
  for (RunSource& run : runs) {
    if (!sources.task.empty()) run.entities["task"] = sources.task;
    // Events with no participant of their own serve all who have images.
    std::vector<std::string> owners{get_entity(run.entities, "sub")};
    if (owners[0].empty()) owners = sources.bold.list_subjects();
    if (owners.empty()) owners = {get_entity(bids::parse_name(run.events_file).entities, "sub")};
    for (const std::string& owner : owners) {
      run.entities["sub"] = owner.empty() ? "01" : owner;
      named.push_back(run);
    }
  }
  return named;
}

/// The entities of the run of `image`: those of its events, and those that tell it from the other runs
/// that inherit them. Echoes, parts and reconstructions belong to one run.
Entities identify_run(const File& image, const File& events, const std::vector<File>& images) {
  Entities entities = events.entities;
  for (const char* key : {"sub", "ses", "dir", "run"}) {
    if (image.entities.contains(key)) entities.try_emplace(key, image.entities.at(key));
  }
  // Events beside the images record one performance of the task, so several acquisitions are ambiguous.
  if (!events.datatype.empty()) return entities;
  for (const char* key : {"acq", "ce"}) {
    const auto is_different = [&](const File& other) {
      return bids::has_all_entities(other.entities, entities) &&
             get_entity(other.entities, key) != get_entity(image.entities, key);
    };
    if (image.entities.contains(key) && std::ranges::any_of(images, is_different))
      entities[key] = image.entities.at(key);
  }
  return entities;
}

/// A BIDS events file is one run, unless it is inherited by the images of several.
std::vector<RunSource> find_runs_from_bids(const Sources& sources, const std::string& label) {
  std::map<std::string, RunSource> runs;
  std::set<fs::path> inherited;
  const std::vector<File>& preprocessed = sources.bold.get_subject_files(label);
  const std::vector<File>& images =
      preprocessed.empty() ? sources.raw_bold.get_subject_files(label) : preprocessed;
  for (const File& image : images) {
    const std::vector<const File*> events = sources.events.find_inherited_files(image.entities);
    if (events.empty()) continue;
    for (const File* file : events) inherited.insert(file->path);
    const Entities entities = identify_run(image, *events.back(), images);
    runs.try_emplace(bids::format_stem(entities), RunSource{entities, events.back()->path});
  }
  std::vector<RunSource> run_sources;
  for (const File& file : sources.events.get_subject_files(label)) {
    if (!inherited.contains(file.path)) run_sources.push_back({file.entities, file.path});
  }
  for (auto& entry : runs) run_sources.push_back(std::move(entry.second));
  for (const File& file : sources.behavioural_events.get_subject_files(label))
    run_sources.push_back({.entities = file.entities, .events_file = file.path, .is_behavioural = true});
  return run_sources;
}

/// Events under beh/ are a run of their own only if their entities tell them from the scanned runs.
void remove_indistinct_behavioural_runs(const Study& study, std::vector<RunSource>& runs) {
  std::vector<Entities> scanned;
  for (const RunSource& run : runs) {
    if (!run.is_behavioural) scanned.push_back(run.entities);
  }
  std::erase_if(runs, [&](const RunSource& run) {
    const auto is_inherited_run = [&](const Entities& entities) {
      return bids::has_all_entities(entities, run.entities);
    };
    if (!run.is_behavioural || std::ranges::none_of(scanned, is_inherited_run)) return false;
    if (!study.config.models.empty()) {
      study.add_warning(
          {"unused_file",
           {},
           "events under beh/ do not count for learning, as their names do not tell them from the "
           "scanned runs",
           "if they should count, give them a run number or session of their own",
           {run.events_file.filename()}});
    }
    return true;
  });
}

void require_distinct_runs(const std::vector<RunSource>& runs) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const RunSource& earlier : std::span(runs).first(i)) {
      const RunSource& run = runs[i];
      if (run.entities.size() != earlier.entities.size() ||
          !bids::has_all_entities(run.entities, earlier.entities))
        continue;
      throw InputError("ambiguous_file", {run.events_file},
                       fmt::format("this file and {} are both the events of {}", earlier.events_file.string(),
                                   bids::format_stem(run.entities)),
                       "remove one, or tell them apart with {session} or {run} in the pattern");
    }
  }
}

void sort_chronologically(const Study& study, std::vector<RunSource>& runs) {
  std::vector<bids::RunRecord> records;
  records.reserve(runs.size());
  for (const RunSource& run : runs) records.push_back({run.entities, run.events_file});
  const bool is_single_table = std::ranges::all_of(
      runs, [&](const RunSource& run) { return run.events && run.events_file == runs[0].events_file; });
  std::vector<RunSource> sorted;
  sorted.reserve(runs.size());
  for (const std::size_t index : order_runs(study, std::move(records), is_single_table))
    sorted.push_back(std::move(runs[index]));
  runs = std::move(sorted);
}

/// One subject for the participant, or one for each of their sessions.
std::vector<Subject> to_subjects(const Study& study, const std::string& label, std::vector<RunSource> runs,
                                 const Exclusions& exclusions) {
  const DatasetConfig& dataset = study.config.dataset;
  const auto get_session = [&](const RunSource& run) {
    return dataset.sessions == DatasetConfig::Sessions::separate ? get_entity(run.entities, "ses") : "";
  };
  std::erase_if(runs, [&](const RunSource& run) {
    return exclusions.is_excluded({{"sub", label}, {"ses", get_session(run)}});
  });
  if (runs.empty()) return {};
  remove_indistinct_behavioural_runs(study, runs);
  require_distinct_runs(runs);
  sort_chronologically(study, runs);
  if (!dataset.sessions &&
      get_entity(runs.front().entities, "ses") != get_entity(runs.back().entities, "ses")) {
    throw InputError("invalid_config", dataset.get_location(), "some participants have several sessions",
                     "set dataset.sessions to separate or pooled");
  }
  std::set<std::string> scanned_sessions;
  for (const RunSource& run : runs) {
    if (!run.is_behavioural) scanned_sessions.insert(get_session(run));
  }
  std::vector<Subject> subjects;
  ErrorCollector errors;
  for (RunSource& run : runs) {
    const std::string session = get_session(run);
    if (subjects.empty() || subjects.back().session != session) subjects.push_back({label, session});
    if (!run.events && !errors.try_action([&] { run.events = io::read_table(run.events_file); })) continue;
    const bool is_excluded =
        exclusions.is_excluded(run.entities) || (run.is_behavioural && scanned_sessions.contains(session));
    subjects.back().runs.push_back({run.entities, std::move(*run.events), is_excluded});
  }
  errors.throw_errors();
  return subjects;
}

/// Each image needs one events file, from its own directory or one above it.
void check_events_of_images(const Study& study, const std::string& label, const std::vector<RunSource>& runs,
                            const Sources& sources, const Exclusions& exclusions) {
  for (const File& events : sources.events.get_subject_files(label)) {
    if (!exclusions.is_excluded(events.entities)) require_matching_directory(events);
  }
  const bool is_raw = sources.bold.get_subject_files(label).empty();
  for (const File& image : (is_raw ? sources.raw_bold : sources.bold).get_subject_files(label)) {
    if (exclusions.is_excluded(image.entities)) continue;
    if (study.config.dataset.events.empty() && !sources.events.find_inherited_files(image.entities).empty()) {
      const std::vector<const File*> events = sources.events.find_best_matches(image.entities);
      if (events.size() > 1) throw make_ambiguous_files_error(events, image.entities);
    }
    const auto has_run = [&](bool is_behavioural) {
      return std::ranges::any_of(runs, [&](const RunSource& run) {
        return run.is_behavioural == is_behavioural && bids::are_compatible(run.entities, image.entities);
      });
    };
    if (has_run(false) || (is_raw && !(has_run(true) && study.config.has_regressors()))) continue;
    throw InputError("missing_events", {image.path},
                     has_run(true) ? "no events belong to this image, as those under beh/ apply to no scan"
                                   : "no events belong to this image",
                     "add its events beside the raw image, or list it under dataset.exclude with the reason");
  }
}

}  // namespace

std::vector<Subject> find_subjects(const Study& study, const Sources& sources, ErrorCollector& errors) {
  const Config& config = study.config;
  std::map<std::string, std::vector<RunSource>> runs;
  if (config.dataset.events.empty()) {
    for (const bids::FileSet* files :
         {&sources.events, &sources.behavioural_events, &sources.raw_bold, &sources.bold}) {
      for (const std::string& label : files->list_subjects()) {
        if (!runs.contains(label)) runs[label] = find_runs_from_bids(sources, label);
      }
    }
  } else {
    for (RunSource& run : find_runs_from_pattern(config.dataset, sources, errors))
      runs[run.entities["sub"]].push_back(std::move(run));
    errors.throw_errors();
    for (const std::string& label : sources.bold.list_subjects()) runs[label];
  }

  std::vector<std::string> labels;
  std::vector<Entities> all_entities;
  std::size_t run_count = 0;
  for (const auto& [label, subject_runs] : runs) {
    run_count += subject_runs.size();
    check_run_count(run_count, config.dataset.get_location());
    labels.push_back(label);
    for (const RunSource& run : subject_runs) all_entities.push_back(run.entities);
    for (const bids::FileSet* images : {&sources.bold, &sources.raw_bold}) {
      for (const File& image : images->get_subject_files(label)) all_entities.push_back(image.entities);
    }
  }
  std::ranges::sort(labels, is_natural_less);
  const Exclusions exclusions(config.dataset, labels);
  exclusions.report_entries(all_entities, errors);
  errors.try_action([&] { check_order_entries(config.dataset, all_entities); });
  std::erase_if(labels, [&](const std::string& label) { return exclusions.is_excluded({{"sub", label}}); });

  std::vector<Subject> participants;
  participants.reserve(labels.size());
  for (const std::string& label : labels) participants.push_back({label});
  select_subjects(participants, study.options);
  if (config.models.empty())
    std::erase_if(participants, [](const Subject& participant) { return !participant.is_selected; });

  std::vector<std::vector<Subject>> sessions(participants.size());
  run_parallel_loop(participants.size(), [&](std::size_t i) {
    const std::string& label = participants[i].label;
    std::vector<RunSource>& subject_runs = runs.at(label);
    if (participants[i].is_selected)
      errors.try_action([&] { check_events_of_images(study, label, subject_runs, sources, exclusions); });
    if (!subject_runs.empty())
      errors.try_action(
          [&] { sessions[i] = to_subjects(study, label, std::move(subject_runs), exclusions); });
    for (Subject& subject : sessions[i]) subject.is_selected = participants[i].is_selected;
  });
  std::vector<Subject> subjects;
  for (std::vector<Subject>& subject_sessions : sessions)
    std::ranges::move(subject_sessions, std::back_inserter(subjects));
  warn_of_missing_runs(study, subjects);
  return subjects;
}

}  // namespace deltabold::pipeline
