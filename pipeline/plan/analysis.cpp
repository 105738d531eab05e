#include "pipeline/plan/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "pipeline/config/partial_config.hpp"
#include "pipeline/first_level/first_level.hpp"
#include "pipeline/fit/fit.hpp"
#include "pipeline/group/exports.hpp"
#include "pipeline/group/group.hpp"
#include "pipeline/load/partial_study.hpp"
#include "pipeline/load/profile.hpp"
#include "pipeline/load/space.hpp"
#include "pipeline/neural/neural.hpp"
#include "pipeline/neural/subject_comparisons.hpp"
#include "pipeline/regressors/model_scopes.hpp"
#include "pipeline/regressors/regressors.hpp"
#include "pipeline/report/report.hpp"
#include "pipeline/rois/rois.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/store/input_files.hpp"
#include "pipeline/store/provenance.hpp"

namespace deltabold::pipeline {
namespace {

struct Plan {
  Study study;
  /// The last stage that the command covers, whether or not the study has anything for it.
  Stage last = Stage::report;
  bool fits_voxels = false;
  bool tests_group = false;
  bool measures_rois = false;
  /// What loading found. The study then lacks the parts that have them.
  std::optional<InputError> errors;
};

Config apply_options(Config config, const Options& options) {
  if (!options.bids.empty()) config.dataset.bids = options.bids;
  if (!options.output.empty()) config.output = options.output;
  config.check_inputs();
  return config;
}

/// With no `last`, or for the report, the stages that the study has no data for are skipped.
Plan make_plan(Config config, const Options& options, std::optional<Stage> last) {
  const Stage end = last.value_or(options.participant_labels.empty() ? Stage::report : Stage::first_level);
  const bool requests_maps = last == Stage::first_level || last == Stage::rois;
  const bool needs_maps =
      requests_maps || (end >= Stage::group &&
                        (config.has_key("group") || !config.rois.empty() || has_neural_analyses(config)));
  const bool lacks_images = config.has_regressors() && !config.dataset.has_images();
  if (needs_maps && config.designs.empty())
    throw InputError("invalid_config", config.get_location(), "there is no design to fit",
                     "add one under designs");
  if (requests_maps && lacks_images) {
    throw InputError("invalid_config", config.dataset.get_location(), "there are no images to fit",
                     "set dataset.preprocessed or dataset.bold, or use `deltabold regressors`");
  }
  if (end >= Stage::first_level && lacks_images)
    log_info("the config names no preprocessed images, so only regressors are made");

  const bool has_maps = end >= Stage::first_level && !config.designs.empty() && !lacks_images;
  const bool fits_voxels = has_maps && config.has_regressors();
  const LoadLevel load_level = fits_voxels         ? LoadLevel::images
                               : end == Stage::fit ? LoadLevel::behaviour
                                                   : LoadLevel::designs;
  PartialStudy part = load_partial_study(std::move(config), options, load_level);
  Plan plan{.study = std::move(part.study), .last = end, .fits_voxels = fits_voxels, .errors = part.errors};
  std::set<std::string> participant_labels;
  for (const std::size_t i : plan.study.list_selected_subjects())
    participant_labels.insert(plan.study.subjects[i].label);
  // Too few are left for a group only because of the faults.
  if (plan.errors && participant_labels.size() < 3) return plan;
  plan.measures_rois = has_maps && end >= Stage::rois;
  const bool is_native = is_native_space(plan.study.space);
  plan.tests_group = plan.measures_rois && (requests_maps || (participant_labels.size() >= 3 && !is_native) ||
                                            plan.study.config.has_key("group"));
  if (plan.measures_rois && !plan.tests_group) {
    log_info(is_native ? "the group stage is skipped: the images are in native space"
                       : "the group stage is skipped: there are fewer than three subjects");
  }
  if (has_maps && !last && end < Stage::group)
    log_info("the group stage is skipped for --participant-label; `deltabold group` runs it");
  return plan;
}

void check_stages(const Plan& plan) {
  const Study& study = plan.study;
  ErrorCollector errors;
  if (plan.errors) errors.add_error(*plan.errors);
  ModelValues values;
  const bool has_values = errors.try_action([&] { values = check_models(study); });
  if (!has_values && !errors.try_action([&] { values = make_placeholder_values(study); }))
    errors.throw_errors();
  if (plan.last >= Stage::regressors) errors.try_action([&] { check_regressors(study, values); });
  if (plan.fits_voxels) errors.try_action([&] { check_first_level(study, values); });
  if (plan.fits_voxels && plan.tests_group) errors.try_action([&] { check_common_grid(study); });
  if (!has_values || (plan.errors && !plan.measures_rois)) errors.throw_errors();
  if (plan.tests_group) errors.try_action([&] { check_group(study, values); });
  if (plan.measures_rois) errors.try_action([&] { check_rois(study, values); });
  if (plan.fits_voxels || plan.measures_rois)
    errors.try_action([&] { check_neural_analyses(study, values); });
  if (plan.last >= Stage::report && !plan.errors) errors.try_action([&] { check_report(study, values); });
  errors.throw_errors();
}

/// Throws one error with all problems: the config's first, then those that its sound keys bring to light.
Plan make_checked_plan(const Node& document, const Options& options, std::optional<Stage> last) {
  const auto check_config = [&](Config config) {
    Plan plan = make_plan(apply_options(std::move(config), options), options, last);
    check_stages(plan);
    check_study_profile(plan.study);
    log_new_warnings(*options.diagnostics);
    return plan;
  };
  Config config;
  try {
    config = read_config(document);
  } catch (const InputError& load_errors) {
    std::vector<Diagnostic> errors = load_errors.get_errors();
    try {
      if (std::optional<Config> rest = read_partial_config(document, load_errors))
        check_config(std::move(*rest));
    } catch (const InputError& additional) {
      std::ranges::copy(additional.get_errors(), std::back_inserter(errors));
    }
    throw InputError(errors);
  }
  return check_config(std::move(config));
}

/// Returns the main findings.
std::vector<std::string> run_stages(const Plan& plan, Outputs& outputs) {
  const Study& study = plan.study;
  ModelValues values = run_fit_stage(study, outputs);
  assign_modulator_sds(study, values);
  if (plan.last >= Stage::regressors) {
    write_group_exports(study, values, run_regressors_stage(study, values, outputs), outputs);
    if (!study.config.designs.empty()) write_subject_inputs(study, outputs);
  }
  log_new_warnings(*study.options.diagnostics);
  if (plan.fits_voxels) run_first_level_stage(study, values, outputs, list_comparison_steps);
  if (plan.tests_group) run_group_stage(study, values, outputs);
  if (plan.measures_rois) run_rois_stage(study, values, outputs);
  if (plan.measures_rois) run_neural_stage(study, values, outputs);
  log_new_warnings(*study.options.diagnostics);
  return plan.last >= Stage::report ? run_report_stage(study, values, outputs) : std::vector<std::string>();
}

/// Each stage's results depend on its own keys and on those of the stages before it.
Outputs::Options make_output_options(const Study& study) {
  static const std::array<std::vector<std::string>, stage_count> keys{
      {{"dataset", "seed", "trials", "models"},
       {"designs", "first_level"},
       {"comparisons"},
       {"group"},
       {"rois", "correlations", "sweeps", "time_courses"},
       {"behaviour", "statistics", "report"}}};
  const Node resolved = study.config.get_resolved_node();
  Outputs::Options options{.force = study.options.force, .diagnostics = study.options.diagnostics};
  Fingerprint settings;
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    for (const Node& section : resolved.items) {
      const bool masks_the_fit = Stage(stage) == Stage::first_level && section.key == "rois" &&
                                 !study.config.first_level.rois.empty();
      if (masks_the_fit || std::ranges::count(keys.at(stage), section.key) > 0)
        settings.add_settings(section);
    }
    options.settings.at(stage) = settings.get_digest();
  }
  return options;
}

void set_aside_stale(const Plan& plan, Outputs& outputs, bool finished) {
  const bool has_all_participants = plan.study.options.participant_labels.empty();
  std::set<std::string> selected;
  for (const std::size_t i : plan.study.list_selected_subjects())
    selected.insert(plan.study.subjects[i].get_name());
  const std::size_t count = outputs.archive_stale_steps([&](const StepId& step) {
    return finished && step.stage <= plan.last && (has_all_participants || selected.contains(step.subject));
  });
  if (count > 0) {
    log_info(
        fmt::format("{} results that no longer follow from this config were moved into {}; a later run "
                    "brings back those that still hold",
                    count, (outputs / ".deltabold").string()));
  }
}

}  // namespace

void run_analysis(const Node& document, const Options& options, std::optional<Stage> last) {
  const Plan plan = make_checked_plan(document, options, last);
  Outputs::Options output_settings = make_output_options(plan.study);
  output_settings.input_files = check_output_directory(plan.study);
  const TextFiles provenance = format_provenance(plan.study);
  output_settings.config_hash = hash_provenance(provenance);

  Outputs outputs(plan.study.config.output, std::move(output_settings));
  write_provenance(plan.study, provenance, outputs);
  std::vector<std::string> findings;
  try {
    findings = run_stages(plan, outputs);
  } catch (...) {
    set_aside_stale(plan, outputs, false);
    throw;
  }
  set_aside_stale(plan, outputs, true);
  if (plan.last < Stage::report) return log_info("results are in " + outputs.get_root().string());
  for (const std::string& finding : findings) log_info(finding);
  fmt::print("The report is {}\n", (outputs / "report.html").string());
}

Study load_checked_study(const Node& document, const Options& options) {
  Plan plan = make_checked_plan(document, options, std::nullopt);
  check_output_directory(plan.study);
  return std::move(plan.study);
}

void check_study(const Node& document, const Options& options) {
  const Plan plan = make_checked_plan(document, options, std::nullopt);
  if (!plan.study.config.output.empty()) check_output_directory(plan.study);
  log_info("no problems found");
}

}  // namespace deltabold::pipeline
