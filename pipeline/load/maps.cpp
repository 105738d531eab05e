#include "pipeline/load/maps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "deltabold/core/text.hpp"
#include "pipeline/load/sources.hpp"
#include "pipeline/load/subjects.hpp"

namespace deltabold::pipeline {
namespace {

using bids::get_entity;

struct MapFiles {
  std::string effect;
  SourceLocation location;
  std::vector<bids::File> files;
};

std::vector<Subject> list_subjects_with_maps(const std::vector<MapFiles>& maps, const Study& study,
                                             ErrorCollector& errors) {
  const DatasetConfig& dataset = study.config.dataset;
  std::vector<bids::Entities> all_entities;
  std::vector<std::string> labels;
  for (const MapFiles& map : maps) {
    for (const bids::File& file : map.files) {
      all_entities.push_back(file.entities);
      labels.push_back(get_entity(file.entities, "sub"));
    }
  }
  const Exclusions exclusions(dataset, labels);
  exclusions.report_entries(all_entities, errors);

  std::set<std::pair<std::string, std::string>> seen;
  std::vector<Subject> subjects;
  for (const bids::Entities& entities : all_entities) {
    const bool separate = dataset.sessions == DatasetConfig::Sessions::separate;
    Subject subject{entities.at("sub"), separate ? get_entity(entities, "ses") : ""};
    if (!exclusions.is_excluded(entities) && seen.emplace(subject.label, subject.session).second)
      subjects.push_back(std::move(subject));
  }
  std::ranges::sort(subjects, is_natural_less, &Subject::get_name);
  select_subjects(subjects, study.options);
  return subjects;
}

void assign_maps(const MapFiles& map, Study& study, ErrorCollector& errors) {
  const bids::FileSet files(map.files);
  std::vector<std::string> without;
  std::set<std::string> used;
  for (Subject& subject : study.subjects) {
    used.insert(subject.label);
    bids::Entities entities{{"sub", subject.label}};
    if (!subject.session.empty()) entities["ses"] = subject.session;
    const std::vector<const bids::File*> matches = files.find_best_matches(entities);
    if (matches.size() == 1) {
      subject.maps[map.effect] = matches[0]->path;
    } else if (matches.size() > 1 && matches[0]->entities != matches[1]->entities) {
      errors.add_error({"ambiguous_file", map.location,
                        "some participants have a map for each of several sessions or runs",
                        "set dataset.sessions: separate, or match one map per participant"});
    } else if (matches.size() > 1) {
      errors.add_error(make_ambiguous_files_error(matches, entities));
    } else if (subject.is_selected) {
      without.push_back(subject.get_name());
    }
  }
  if (!without.empty()) {
    errors.add_error({"missing_file", map.location,
                      fmt::format("{} has no map for {}", map.effect, format_truncated_list(without)),
                      "add the maps, or list these participants under dataset.exclude with the reason"});
  }
  std::vector<std::string> unused = files.list_subjects();
  const Exclusions exclusions(study.config.dataset, unused);
  std::erase_if(unused, [&](const std::string& label) {
    return used.contains(label) || exclusions.is_excluded({{"sub", label}});
  });
  if (!unused.empty() && study.options.participant_labels.empty()) {
    for (std::string& label : unused) label.insert(0, "sub-");
    study.add_warning(
        {"unused_file", map.location,
         fmt::format("maps of {} are not used, as their participants have no events", map.effect),
         "add their events, or list them under dataset.exclude", unused});
  }
}

void check_map_spaces(const Study& study, const std::string& effect) {
  std::vector<SpaceOfFile> spaces;
  for (const Subject& subject : study.subjects) {
    if (const auto map = subject.maps.find(effect); map != subject.maps.end())
      spaces.push_back({bids::get_space(bids::parse_name(map->second).entities), map->second});
  }
  require_common_space(spaces,
                       "narrow the pattern under maps to one space, and exclude those without a map in it");
}

}  // namespace

std::string get_variance_key(const std::string& effect) { return effect + " (variance)"; }

void attach_maps(Study& study) {
  ErrorCollector errors;
  std::vector<std::string> labels = list_subject_labels(study.subjects);
  std::vector<MapFiles> maps;
  for (const auto& design : study.config.designs) {
    const auto match_pattern = [&](const Entry<std::filesystem::path>& map, const std::string& key) {
      errors.try_action([&] {
        if (map.value.string().find("{subject}") == std::string::npos) {
          throw InputError("invalid_config", map.location, "the pattern does not say whose map a file is",
                           "put {subject} where the label stands");
        }
        maps.push_back({key, map.location, match_files(map.value, map.location, labels)});
        if (labels.empty()) labels = bids::FileSet(maps.back().files).list_subjects();
      });
    };
    for (const auto& map : design.value.maps) match_pattern(map, design.name + "." + map.name);
    for (const auto& map : design.value.variances)
      match_pattern(map, get_variance_key(design.name + "." + map.name));
  }
  if (!study.config.dataset.has_events()) study.subjects = list_subjects_with_maps(maps, study, errors);
  for (const MapFiles& map : maps) {
    assign_maps(map, study, errors);
    errors.try_action([&] { check_map_spaces(study, map.effect); });
  }
  errors.throw_errors();
}

}  // namespace deltabold::pipeline
