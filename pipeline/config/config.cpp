#include "pipeline/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/bids/entities.hpp"

namespace deltabold::pipeline {

bool Config::has_regressors() const {
  return std::ranges::any_of(designs, [](const auto& design) { return design.value.maps.empty(); });
}

void Config::declare_keys(Keys& keys) {
  keys("dataset", dataset, "Where the data are.");
  keys("output", output, "The folder for results. `--output` wins over it.");
  keys("seed", seed, "Seeds every random search, simulation and permutation.");
  keys("cache", cache,
       "A folder for prepared voxel data, which makes a changed design quick. Safe to delete.");
  keys("trials", trials, "How rows become trials, and columns the models' inputs.");
  keys("models", models, "Learning models by name.");
  keys("behaviour", behaviour, "Model-free summaries per participant.");
  keys("statistics", statistics, "Tests of parameters and behaviour across participants, by name.");
  keys("designs", designs, "First-level designs by name. All are fitted in one pass over the images.");
  keys("export", exports, "Packages to write the designs for.")
      .set_choices({"spm", "fsl", "afni", "nilearn"});
  keys("first_level", first_level, "How regressors are made and voxels are fitted.");
  keys("group", group, "Tests across participants.").omit_unless_given();
  keys("rois", rois, "Regions of interest by name.");
  keys("correlations", correlations, "Brain-behaviour correlations by name.");
  keys("comparisons", comparisons, "Comparisons of designs by how well they predict the images, by name.");
  keys("sweeps", sweeps, "The ROIs' fit over a grid of one parameter of a model, by name.");
  keys("time_courses", time_courses, "The ROIs' signal around an event, by name.");
  keys("report", report, "How the report is drawn.").omit_unless_given();
}

void Config::check_constraints() const {
  ErrorCollector errors;
  errors.try_action([&] { check_names(models); });
  errors.try_action([&] { check_names(designs); });
  errors.try_action([&] { check_names(trials.tables); });
  // Maps made elsewhere have only group scripts, which are for SPM and FSL.
  const bool exports_group =
      !designs.empty() && std::ranges::count(exports, "spm") + std::ranges::count(exports, "fsl") > 0;
  if (!exports.empty() && !has_regressors() && !exports_group) {
    errors.add_error({"invalid_config", get_location("export"), "there is no design to export",
                      "add a design with events"});
  }
  errors.throw_errors();
}

void Config::check_inputs() const {
  if (!dataset.has_events() &&
      (designs.empty() || has_regressors() || !models.empty() || dataset.has_images())) {
    throw InputError("invalid_config", get_location("dataset"), "there are no events to analyse",
                     "add dataset.bids, or dataset.events for other layouts");
  }
}

Config read_config(const Node& document) {
  Config config;
  const Node* first_level = document.find_child("first_level");
  if (first_level != nullptr && first_level->find_child("preset") != nullptr) {
    config.first_level.use_spm_defaults();
    config.group.use_spm_defaults();
  }
  config.read_keys(document);
  return config;
}

void check_names(const std::vector<std::pair<std::string, SourceLocation>>& names) {
  constexpr std::size_t longest = 80;
  std::map<std::string, std::string> labels;
  for (const auto& [name, location] : names) {
    const std::string label = bids::make_file_label(name);
    if (label.empty() || name.size() > longest) {
      throw InputError("invalid_config", location, fmt::format("\"{}\" cannot be part of a file name", name),
                       fmt::format("use a name with letters or digits, of at most {} characters", longest));
    }
    if (const auto [other, is_new] = labels.emplace(label, name); !is_new) {
      throw InputError(
          "ambiguous_name", location,
          fmt::format("\"{}\" and \"{}\" would both be \"{}\" in file names", other->second, name, label),
          "rename one of them");
    }
  }
}

}  // namespace deltabold::pipeline
