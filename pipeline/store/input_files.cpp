#include "pipeline/store/input_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "pipeline/store/record.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

void add_config_paths(const Node& settings, PathSet& paths) {
  if (settings.kind == Node::Kind::path) paths.insert(settings.text);
  for (const Node& item : settings.items) add_config_paths(item, paths);
}

/// Without links; empty if `path` does not exist.
fs::path resolve_path(const fs::path& path) {
  std::error_code absent;
  return fs::canonical(path, absent);
}

bool is_within(const fs::path& path, const fs::path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first == directory.end();
}

void check_output_path(const Config& config) {
  if (config.output.empty())
    throw InputError("invalid_config", config.get_location(), "there is no output directory",
                     "set output, or give --output");
  if (fs::exists(config.output) && !fs::is_directory(config.output))
    throw InputError("output_conflict", {config.output}, "the output is a file", "name a directory");
  for (const fs::path& input : {config.dataset.bids, config.dataset.preprocessed}) {
    std::error_code absent;
    if (!fs::equivalent(input, config.output, absent)) continue;
    throw InputError("output_conflict", config.get_location("output"),
                     fmt::format("{} is an input, and inputs are never written to", input.string()),
                     fmt::format("choose a directory of its own, such as {}",
                                 (config.dataset.bids / "derivatives/deltabold").string()));
  }
}

/// The resolved paths of the input files. An input directory inside `root` stands for the files in it.
PathSet resolve_inputs(const Study& study, const fs::path& root) {
  PathSet inputs = list_study_inputs(study);
  for (const Subject& subject : study.subjects) inputs.merge(list_subject_inputs(subject));
  inputs.erase(study.config.cache);
  PathSet files;
  for (const fs::path& input : inputs) {
    const fs::path path = resolve_path(input);
    if (fs::is_regular_file(path)) files.insert(path);
    if (!fs::is_directory(path) || !is_within(path, root)) continue;
    for (const fs::path& file : fs::directory_iterator(path)) files.insert(file);
  }
  return files;
}

}  // namespace

PathSet list_study_inputs(const Study& study) {
  PathSet paths;
  const Node settings = study.config.get_resolved_node();
  for (const Node& section : settings.items) {
    if (section.key != "output") add_config_paths(section, paths);
  }
  if (study.participants) paths.insert(study.participants->get_file());
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) {
      if (!study.config.models.empty()) paths.insert(run.events.get_file());
    }
  }
  return paths;
}

PathSet list_subject_inputs(const Subject& subject) {
  PathSet paths;
  for (const Run& run : subject.runs) {
    paths.insert({fs::path(run.events.get_file()), run.mask});
    paths.insert(run.confound_files.begin(), run.confound_files.end());
    paths.insert(run.bold.begin(), run.bold.end());
    for (const auto& series : run.series) paths.insert(series.second);
  }
  for (const auto& map : subject.maps) paths.insert(map.second);
  return paths;
}

std::set<std::string> check_output_directory(const Study& study) {
  check_output_path(study.config);
  const fs::path root = resolve_path(study.config.output);
  if (root.empty()) return {};
  std::set<std::string> inner_inputs, file_names, conflicts;
  const PathSet inputs = resolve_inputs(study, root);
  for (const fs::path& input : inputs) {
    file_names.insert(input.filename());
    if (is_within(input, root)) inner_inputs.insert(input.lexically_relative(root));
    if (is_within(input, root / steps_directory)) conflicts.insert(input.lexically_relative(root));
  }
  for (const StepRecord& record : read_records(root)) {
    for (const StepRecord::File& file : record.files) {
      // A directory of results may be a link to another location, so paths are compared once resolved.
      if (!record.set_aside && file_names.contains(fs::path(file.path).filename()) &&
          inputs.contains(resolve_path(root / file.path)))
        conflicts.insert(file.path);
    }
  }
  if (conflicts.empty()) return inner_inputs;
  throw InputError(
      "output_conflict", {study.config.output},
      "the config reads results in its own output directory, which this run could move or replace: " +
          format_truncated_list({conflicts.begin(), conflicts.end()}, 4),
      "choose another --output, or copy them out of this directory and name the copies in the config");
}

}  // namespace deltabold::pipeline
