#include "pipeline/init/image_survey.hpp"

#include <algorithm>
#include <regex>
#include <tuple>

#include "deltabold/bids/sidecar.hpp"
#include "pipeline/load/images.hpp"
#include "pipeline/load/sources.hpp"
#include "pipeline/load/space.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using bids::Entities;
using bids::File;
using bids::get_entity;

std::vector<File> list_all_files(const bids::FileSet& files) {
  std::vector<File> all = files.get_subject_files("");
  for (const std::string& label : files.list_subjects())
    all.insert(all.end(), files.get_subject_files(label).begin(), files.get_subject_files(label).end());
  return all;
}

/// The entities that distinguish versions of one run's image.
Entities get_variant(const File& image) {
  Entities variant = image.entities;
  const Entities run = bids::get_run_entities(image.entities);
  std::erase_if(variant, [&](const auto& entity) {
    return run.contains(entity.first) || entity.second == absent_entity;
  });
  return variant;
}

/// The config that selects `variant` among `variants`, without entities that make no difference.
DatasetConfig select_variant(DatasetConfig dataset, const Entities& variant,
                             const std::set<Entities>& variants) {
  const std::string space = bids::get_space(variant), description = get_entity(variant, "desc");
  if (!space.empty() ||
      std::ranges::any_of(variants, [](const Entities& other) { return other.contains("space"); }))
    dataset.space = space.empty() ? native_space : space;
  Entities selection;
  if (!description.empty() && description != "preproc") selection["desc"] = description;
  for (const Entities& other : variants) {
    if (bids::get_space(other) != space || get_entity(other, "desc") != description) continue;
    for (const auto& [key, value] : other) {
      // Single echoes and phase images are selected only on request.
      if (!variant.contains(key) && key != "echo" && key != "part") selection[key] = absent_entity;
    }
    for (const auto& [key, value] : variant) {
      if (get_entity(other, key) != value) selection[key] = value;
    }
  }
  for (const auto& [key, value] : selection) dataset.entities.push_back({key, {}, value});
  return dataset;
}

/// The number of runs that have exactly one image, and its content.
std::size_t count_usable_runs(const std::vector<File>& images) {
  std::map<Entities, std::vector<fs::path>> files_by_run;
  for (const File& image : images) files_by_run[bids::get_run_entities(image.entities)].push_back(image.path);
  return std::ranges::count_if(files_by_run, [](const auto& run) {
    return run.second.size() == 1 && bids::is_downloaded(run.second[0]);
  });
}

struct Candidate {
  DatasetConfig dataset;
  std::size_t run_count = 0;
  bool is_smoothed = false;
  Entities variant;
};

/// Among those that cover a comparable number of runs: unsmoothed, in a template, then fMRIPrep's defaults.
const Candidate& choose_candidate(const std::vector<Candidate>& candidates) {
  const std::size_t max_run_count =
      std::ranges::max_element(candidates, {}, &Candidate::run_count)->run_count;
  return *std::ranges::max_element(candidates, {}, [&](const Candidate& candidate) {
    const std::string& space = candidate.dataset.space;
    return std::tuple(2 * candidate.run_count > max_run_count, !is_native_space(space),
                      !candidate.is_smoothed, candidate.run_count,
                      get_entity(candidate.variant, "desc") == "preproc", space == "MNI152NLin2009cAsym",
                      !candidate.variant.contains("echo"), get_entity(candidate.variant, "res") == "2");
  });
}

fs::path make_confounds_pattern(const fs::path& directory, const File& table) {
  std::string pattern = table.path.lexically_relative(directory);
  for (const auto& [key, placeholder] :
       {std::pair{"sub", "{subject}"}, {"ses", "{session}"}, {"run", "{run}"}, {"dir", "*"}})
    pattern = std::regex_replace(pattern, std::regex(std::string("(^|[/_])(") + key + "-)[^/_]+"),
                                 std::string("$1$2") + placeholder);
  return directory / pattern;
}

void add_sidecars(ImageSurvey& survey, const Sources& sources) {
  for (const bids::FileSet* files : {&sources.raw_sidecars, &sources.sidecars}) {
    for (const File& file : list_all_files(*files)) {
      ErrorCollector().try_action([&] {
        const bids::Timing timing = bids::read_timing(file.path);
        if (const std::optional<double> tr = timing.get_number("RepetitionTime")) survey.trs.insert(*tr);
        if (const std::optional<double> time = timing.get_number("StartTime"))
          survey.start_times.insert(*time);
      });
    }
  }
}

void add_runs(ImageSurvey& survey, const Sources& sources) {
  std::map<std::string, std::set<Entities>> runs;
  for (const File& image : list_all_files(survey.has_images ? sources.bold : sources.raw_bold)) {
    runs[get_entity(image.entities, "sub")].insert(bids::get_run_entities(image.entities));
    if (image.entities.contains("acq")) survey.acquisitions.insert(image.entities.at("acq"));
  }
  for (const auto& [label, entities] : runs) {
    survey.run_counts[label] = entities.size();
    const std::string session = get_entity(*entities.begin(), "ses");
    for (const Entities& run : entities) survey.has_multiple_sessions |= get_entity(run, "ses") != session;
  }
}

/// `dataset.preprocessed` may be empty.
ImageSurvey survey_derivative(const DatasetConfig& dataset) {
  ImageSurvey survey;
  Sources sources = find_sources(dataset, LoadLevel::designs);
  std::set<Entities> variants;
  for (const bids::FileSet* files : {&sources.bold, &sources.other_bold}) {
    for (const File& image : list_all_files(*files)) {
      if (image.extension.starts_with(".nii") && image.entities.contains("desc"))
        variants.insert(get_variant(image));
    }
  }
  std::vector<Candidate> candidates;
  for (const Entities& variant : variants) {
    Candidate candidate{.dataset = select_variant(dataset, variant, variants), .variant = variant};
    const std::vector<File> images = list_all_files(find_sources(candidate.dataset, LoadLevel::designs).bold);
    candidate.run_count = count_usable_runs(images);
    if (candidate.run_count == 0) continue;
    candidate.is_smoothed = is_smoothed_image(images[0].path);
    if (!candidate.dataset.space.empty()) survey.spaces.insert(candidate.dataset.space);
    candidates.push_back(std::move(candidate));
  }
  survey.has_images = !candidates.empty();
  if (survey.has_images) {
    const Candidate& best = choose_candidate(candidates);
    survey.space = best.dataset.space;
    survey.entities = get_requested_entities(best.dataset);
    survey.is_smoothed = best.is_smoothed;
    sources = find_sources(best.dataset, LoadLevel::designs);
  }
  if (!sources.confounds.empty() && !sources.confounds[0].empty())
    survey.confounds_pattern =
        make_confounds_pattern(dataset.preprocessed, list_all_files(sources.confounds[0])[0]);
  if (!variants.empty() || !survey.confounds_pattern.empty()) survey.preprocessed = dataset.preprocessed;
  add_sidecars(survey, sources);
  add_runs(survey, sources);
  return survey;
}

}  // namespace

ImageSurvey survey_images(const fs::path& root, const std::string& task) {
  DatasetConfig dataset;
  dataset.bids = root;
  dataset.task = task;
  ImageSurvey best = survey_derivative(dataset);
  std::error_code error;
  const std::set<fs::path> subdirectories(fs::directory_iterator(root / "derivatives", error), {});
  std::vector<fs::path> directories{root / "derivatives/fmriprep", root / "derivatives"};
  directories.insert(directories.end(), subdirectories.begin(), subdirectories.end());
  for (const fs::path& directory : directories) {
    if (!fs::is_directory(directory)) continue;
    dataset.preprocessed = directory;
    ImageSurvey survey = survey_derivative(dataset);
    if (survey.has_images) return survey;
    if (best.preprocessed.empty() && !survey.preprocessed.empty()) best = std::move(survey);
  }
  return best;
}

}  // namespace deltabold::pipeline
