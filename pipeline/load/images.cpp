#include "pipeline/load/images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/load/scan_timing.hpp"
#include "pipeline/load/subjects.hpp"
#include "pipeline/load/volume_series.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using bids::Entities;
using bids::File;

InputError make_missing_image_error(const Run& run, const Sources& sources, const DatasetConfig& dataset) {
  std::vector<std::string> others;
  for (const File& file : sources.other_bold.get_subject_files(run.entities.at("sub"))) {
    if (bids::are_compatible(file.entities, run.entities)) others.push_back(file.path.filename());
  }
  const SourceLocation location{dataset.bold.empty() ? dataset.preprocessed : dataset.bold};
  if (!others.empty()) {
    return {"missing_image", location,
            fmt::format("{} has no volumes in the chosen space and entities, only {}", run.get_stem(),
                        format_truncated_list(others, 6)),
            "set dataset.space and dataset.entities to fit one of the NIfTI files"};
  }
  return {"missing_image", location, fmt::format("{} has no preprocessed BOLD", run.get_stem()),
          "list the run under dataset.exclude with the reason; if fMRIPrep ran with --level minimal, the "
          "BOLD was not resampled, so run it with --level full"};
}

/// The run's image files, and its entities widened by theirs.
Entities find_bold(Run& run, const Sources& sources, const DatasetConfig& dataset) {
  const std::vector<const File*> matches = sources.bold.find_compatible_files(run.entities);
  Entities entities = run.entities;
  if (matches.empty()) return entities;
  const auto is_similar = [&](const File* file) { return file->entities == matches[0]->entities; };
  const bool series = !dataset.bold.empty() && std::ranges::all_of(matches, is_similar);
  if (matches.size() > 1 && !series) throw make_ambiguous_files_error(matches, run.entities);
  require_matching_directory(*matches[0]);
  for (const File* file : matches) run.bold.push_back(file->path);
  run.bold = resolve_volume_series(run.bold);
  entities.insert(matches[0]->entities.begin(), matches[0]->entities.end());
  return entities;
}

/// One table of each set, or none at all.
std::vector<fs::path> find_confound_files(const Run& run, const Entities& entities, const Sources& sources,
                                          const DatasetConfig& dataset) {
  std::vector<fs::path> files;
  files.reserve(sources.confounds.size());
  for (const bids::FileSet& tables : sources.confounds) files.push_back(find_single_file(tables, entities));
  if (std::ranges::all_of(files, [](const fs::path& file) { return file.empty(); })) return {};
  const auto missing = std::ranges::find_if(files, [](const fs::path& file) { return file.empty(); });
  if (missing == files.end()) return files;
  throw InputError("missing_file", dataset.get_location("confounds"),
                   fmt::format("no table of {} matches {}", run.get_stem(),
                               dataset.confounds.at(missing - files.begin()).string()),
                   "add it, or list the run under dataset.exclude");
}

/// fMRIPrep leaves `space` out of the names of images in scanner coordinates. Other pipelines' images
/// without it are in a template's space if their header says so.
std::string resolve_space(const fs::path& image, const std::optional<io::Header>& header,
                          const Sources& sources, const DatasetConfig& dataset) {
  constexpr int min_template_code = 3;
  const Entities entities = bids::parse_name(image).entities;
  if (entities.contains("space")) return bids::get_space(entities);
  if (!dataset.space.empty()) return dataset.space;
  const bool is_native = (sources.is_fmriprep && dataset.bold.empty()) ||
                         (bids::get_entity(entities, "desc") == "preproc" && header &&
                          header->grid.space_code < min_template_code);
  return is_native ? std::string(native_space) : "";
}

void attach_run(const Study& study, Subject& subject, std::size_t run_index, const Sources& sources,
                LoadLevel load_level, SidecarTimings& sidecars, ErrorCollector& errors) {
  Run& run = subject.runs[run_index];
  const DatasetConfig& dataset = study.config.dataset;
  Entities entities = find_bold(run, sources, dataset);
  if (run.bold.empty() && load_level == LoadLevel::images)
    throw make_missing_image_error(run, sources, dataset);
  run.confound_files = find_confound_files(run, entities, sources, dataset);
  run.motion_format = dataset.motion_format;
  if (!run.bold.empty()) {
    run.mask = find_single_file(sources.masks, entities);
    if (run.mask.empty() && load_level == LoadLevel::images && !dataset.mask.empty()) {
      throw InputError("missing_file", dataset.get_location("mask"),
                       fmt::format("no mask belongs to {}", run.get_stem()), "add it, or exclude the run");
    }
  }

  // Regressors can be made before the images are downloaded, or from the raw image's header.
  std::vector<fs::path> images = run.bold;
  const std::vector<const File*> raw = sources.raw_bold.find_best_matches(run.entities);
  if (images.empty() && !raw.empty()) {
    images = {raw[0]->path};
    entities.insert(raw[0]->entities.begin(), raw[0]->entities.end());
  }
  std::optional<io::Header> header;
  if (load_level == LoadLevel::images || (!images.empty() && bids::is_downloaded(images[0])))
    header = io::read_series_header(images);
  if (header && images.size() > 1 && header->volume_count != images.size()) {
    throw InputError(
        "ambiguous_file", {images[0]},
        fmt::format("this and {} more files fit {}, and not all are 3D", images.size() - 1, run.get_stem()),
        "use {run} and {session} in dataset.bold, or narrow it to one 4D file");
  }
  if (!run.bold.empty()) run.space = resolve_space(run.bold[0], header, sources, dataset);
  resolve_timing(study, subject, run_index, sidecars.merge_timing(entities, !images.empty()), header, errors);
}

/// So that the later checks can go on, a run with a fault is excluded. If that leaves none, the subject is
/// deselected instead, and only their events are checked.
void attach_runs(const Study& study, Subject& subject, const Sources& sources, LoadLevel load_level,
                 SidecarTimings& sidecars, ErrorCollector& errors) {
  std::vector<Run*> invalid;
  bool has_valid_run = false;
  for (std::size_t run = 0; run < subject.runs.size(); ++run) {
    if (subject.runs[run].is_excluded) continue;
    if (errors.try_action([&] { attach_run(study, subject, run, sources, load_level, sidecars, errors); })) {
      has_valid_run = true;
    } else {
      invalid.push_back(&subject.runs[run]);
    }
  }
  if (!has_valid_run && invalid.empty()) {
    errors.add_error({"insufficient_data", study.config.dataset.get_location("exclude"),
                      fmt::format("every run of {} is excluded", subject.get_name()),
                      fmt::format("exclude {} as a whole", subject.get_name())});
  }
  subject.is_selected = has_valid_run;
  for (Run* run : invalid) run->is_excluded = has_valid_run;
}

void attach_series(Study& study, const ContinuousConfig& config) {
  const bids::FileSet files(
      match_files(config.file, config.get_location("file"), list_subject_labels(study.subjects)));
  for (const std::size_t i : study.list_selected_subjects()) {
    for (Run& run : study.subjects[i].runs) {
      if (run.is_excluded || !(run.series[config.file] = find_single_file(files, run.entities)).empty())
        continue;
      throw InputError("missing_file", config.get_location("file"),
                       fmt::format("no table belongs to {}", run.get_stem()), "add it, or exclude the run");
    }
  }
}

/// A pattern without {subject} or {run} would give one file to many runs.
void check_no_shared_parameters(const Study& study, ErrorCollector& errors) {
  std::map<fs::path, const Run*> owners;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) {
      std::vector<fs::path> files = run.confound_files;
      if (!run.bold.empty()) files.push_back(run.bold[0]);
      for (const fs::path& file : files) {
        const auto owner = owners.emplace(file, &run).first;
        if (owner->second == &run) continue;
        errors.add_error(
            {"ambiguous_file",
             {file},
             fmt::format("this file fits both {} and {}", owner->second->get_stem(), run.get_stem()),
             "name the files by participant, session and run, and use {subject}, {session} and "
             "{run} in a pattern"});
        return;
      }
    }
  }
}

std::vector<SpaceOfFile> list_image_spaces(const Study& study) {
  std::vector<SpaceOfFile> spaces;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) {
      if (!run.space.empty()) spaces.push_back({run.space, run.bold[0]});
    }
  }
  return spaces;
}

void warn_of_repeated_smoothing(const Study& study) {
  const FirstLevelConfig& config = study.config.first_level;
  if (config.smoothing == 0) return;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) {
      if (run.bold.empty() || !is_smoothed_image(run.bold[0])) continue;
      study.add_warning(
          {"repeated_smoothing",
           config.get_location("smoothing"),
           "the file names show that the images are already smoothed, so the total kernel is wider than "
           "the one that is reported",
           "set first_level.smoothing: 0, or select unsmoothed images",
           {subject.get_name()}});
    }
  }
}

}  // namespace

bool is_smoothed_image(const fs::path& file) {
  // SPM's prefixes: s (smoothed) before w (normalised).
  static const std::regex spm_prefix(R"(^s\d*w([aru]*(sub-|f)|[aru]+[^a-z]).*)");
  const std::string description = to_lower(bids::get_entity(bids::parse_name(file).entities, "desc"));
  const bool is_negated = description.starts_with("un") || description.starts_with("no");
  return (description.find("smooth") != std::string::npos && !is_negated) ||
         std::regex_match(file.filename().string(), spm_prefix);
}

void attach_images(Study& study, const Sources& sources, LoadLevel load_level, ErrorCollector& errors) {
  SidecarTimings sidecars(sources, study.config.dataset);
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  run_parallel_loop(selected.size(), [&](std::size_t i) {
    attach_runs(study, study.subjects[selected[i]], sources, load_level, sidecars, errors);
  });
  check_no_shared_parameters(study, errors);
  for (const auto& design : study.config.designs) {
    for (const auto& continuous : design.value.continuous) {
      if (!continuous.value.file.empty()) errors.try_action([&] { attach_series(study, continuous.value); });
    }
  }
  const std::vector<SpaceOfFile> spaces = list_image_spaces(study);
  // The images' names may add a cohort to `dataset.space`.
  if (!spaces.empty() && (study.space.empty() || spaces[0].space.starts_with(study.space + "+")))
    study.space = spaces[0].space;
  // Regressors are the same in any space.
  if (load_level != LoadLevel::images) return;
  errors.try_action([&] {
    require_common_space(spaces,
                         "choose one with dataset.space or in the pattern of dataset.bold, and exclude those "
                         "who have no images in it");
  });
  warn_of_repeated_smoothing(study);
}

}  // namespace deltabold::pipeline
