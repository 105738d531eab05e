#include "pipeline/load/study.hpp"

#include <algorithm>

#include "pipeline/load/images.hpp"
#include "pipeline/load/maps.hpp"
#include "pipeline/load/partial_study.hpp"
#include "pipeline/load/participants.hpp"
#include "pipeline/load/runs.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {

bool Study::has_separate_sessions() const {
  return config.dataset.sessions == DatasetConfig::Sessions::separate &&
         std::ranges::any_of(subjects, [](const Subject& subject) { return !subject.session.empty(); });
}

std::vector<std::size_t> Study::list_selected_subjects() const {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    if (subjects[i].is_selected) indices.push_back(i);
  }
  return indices;
}

PartialStudy load_partial_study(Config config, Options options, LoadLevel load_level) {
  Study study{std::move(config), std::move(options)};
  const DatasetConfig& dataset = study.config.dataset;
  if (!study.config.has_regressors()) load_level = LoadLevel::behaviour;
  study.space = dataset.space;

  ErrorCollector errors;
  if (dataset.has_events()) {
    const Sources sources = find_sources(dataset, load_level);
    study.task = sources.task;
    study.subjects = find_subjects(study, sources, errors);
    if (load_level != LoadLevel::behaviour) attach_images(study, sources, load_level, errors);
  }
  const bool has_result_maps = errors.try_action([&] { attach_maps(study); });
  if (study.subjects.empty()) {
    errors.throw_errors();
    throw InputError("insufficient_data", dataset.get_location(), "no participant is left to analyse",
                     "check the paths and dataset.exclude");
  }
  std::vector<std::pair<std::string, SourceLocation>> names;
  for (const Subject& subject : study.subjects)
    names.emplace_back(subject.get_id() + (subject.session.empty() ? "" : "_ses-" + subject.session),
                       dataset.get_location());
  errors.try_action([&] { check_names(names); });
  const bool has_result_tables = errors.try_action([&] {
    attach_participants(study);
    if (dataset.has_events()) attach_trials(study, errors);
  });
  try {
    errors.throw_errors();
  } catch (const InputError& load_errors) {
    if (!has_result_maps || !has_result_tables || study.subjects.empty()) throw;
    return {std::move(study), load_errors};
  }
  return {std::move(study), std::nullopt};
}

Study load_study(Config config, Options options, LoadLevel load_level) {
  PartialStudy part = load_partial_study(std::move(config), std::move(options), load_level);
  if (part.errors) throw InputError(*part.errors);
  return std::move(part.study);
}

}  // namespace deltabold::pipeline
