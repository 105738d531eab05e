#include "pipeline/regressors/exports.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/export/packages.hpp"
#include "pipeline/regressors/mask.hpp"
#include "pipeline/regressors/nuisance.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/store/map_files.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

exports::Settings get_export_settings(const Study& study, const Subject& subject,
                                      const ParticipantDesign& design) {
  const FirstLevelConfig& config = study.config.first_level;
  std::set<std::string> event_columns;
  for (const Run& run : subject.runs) {
    for (const std::string& name : run.events.get_names()) event_columns.insert(name);
  }
  return {.stem = study.get_stem(subject),
          .mask_file = design.load_mask ? study.get_stem(subject) + "_mask.nii.gz" : "",
          .event_columns = event_columns,
          .microtime_resolution = config.microtime.resolution,
          .high_pass = get_high_pass_seconds(config),
          .smoothing = config.smoothing,
          .spm_noise = config.noise == "none"       ? "none"
                       : config.noise == "spm_fast" ? "FAST"
                                                    : "AR(1)"};
}

void log_fitlins_omissions(const Config& config) {
  if (std::ranges::count(config.exports, "nilearn") == 0) return;
  for (const Effect& effect : list_effects(config)) {
    std::set<std::string> regressors;
    for (const std::vector<expr::Term>& row : effect.rows) {
      for (const expr::Term& term : row) regressors.insert(term.name);
    }
    if (effect.is_f && count_independent_rows(effect) < regressors.size())
      log_info(fmt::format("FitLins cannot compute the F test {}, so only the nilearn script has it",
                           effect.get_name()));
  }
}

void warn_of_omitted_f_tests(const Study& study, const ParticipantDesign& design) {
  for (const std::size_t run : design.get_used_runs()) {
    for (const std::string& name : exports::list_omitted_f_tests(design, run)) {
      study.add_warning(
          {"feat_omits_f_test",
           study.config.get_location("export"),
           fmt::format("the F test {}.{} follows one that the run cannot estimate, so FEAT lacks it in",
                       design.name, name),
           "test its COPEs at FEAT's higher level, or list it before the other F test",
           {design.runs[run].stem}});
    }
  }
}

/// The fingerprint of the subject's mask; nullopt, with a warning, if its images are not downloaded or not on
/// one grid: the exports need no images, and the first level rejects those.
std::optional<std::string> check_export_mask(const Study& study, const Subject& subject,
                                             const std::vector<RunNuisance>& runs) {
  try {
    if (has_images(study, subject, runs)) check_images(study, subject);
    return fingerprint_mask(study, subject, runs).get_digest();
  } catch (const InputError& error) {
    const Diagnostic& cause = error.get_errors().front();
    study.add_warning({"export_without_mask",
                       {},
                       "the exports have no mask, as these images cannot be read or differ in grid",
                       cause.remedy,
                       {cause.location.file}});
    return std::nullopt;
  }
}

}  // namespace

void check_exports(const Study& study) {
  const Config& config = study.config;
  log_fitlins_omissions(config);
  std::vector<std::string> packages;
  std::ranges::copy_if(config.exports, std::back_inserter(packages),
                       [](const std::string& package) { return package == "spm" || package == "afni"; });
  if (packages.empty()) return;
  ErrorCollector errors;
  for (const std::size_t i : study.list_selected_subjects()) {
    const std::vector<Run>& runs = study.subjects[i].runs;
    const auto first = std::ranges::find(runs, false, &Run::is_excluded);
    for (const Run& run : runs) {
      if (run.is_excluded || std::abs(run.tr - first->tr) <= 1e-3) continue;
      errors.add_error(
          {"unsupported", config.get_location("export"),
           fmt::format("{} has a TR of {:g} s and {} of {:g} s, but one model of {} has one TR",
                       first->get_stem(), first->tr, run.get_stem(), run.tr, join_strings(packages, " or ")),
           fmt::format("list one of them under dataset.exclude, or remove {} from export",
                       join_strings(packages, " and "))});
    }
  }
  errors.throw_errors();
}

fs::path get_export_directory(const std::string& design, const std::string& package) {
  return get_design_directory(design) / "export" / package;
}

fs::path get_spm_contrast_path(const Study& study, const Subject& subject, const std::string& design,
                               std::size_t contrast_index) {
  return get_export_directory(design, "spm") / subject.get_directory_name() /
         (study.get_stem(subject) + "_spm") / fmt::format("con_{:04}.nii", contrast_index + 1);
}

void write_export_files(const exports::Files& files, const fs::path& directory, StepWriter& writer) {
  for (const exports::File& file : files) {
    const fs::path written = writer.write_text(directory / file.name, file.content);
    if (file.is_executable)
      fs::permissions(written, fs::perms::owner_exec | fs::perms::group_exec, fs::perm_options::add);
  }
}

void write_exports(const Study& study, const Subject& subject, const SubjectDesigns& all, Outputs& outputs) {
  static const std::map<std::string, exports::Files (*)(const ParticipantDesign&, const exports::Settings&)>
      exporters{{"spm", exports::make_spm_files},
                {"fsl", exports::make_fsl_files},
                {"afni", exports::make_afni_files},
                {"nilearn", exports::make_nilearn_files}};
  if (study.config.exports.empty()) return;
  const fs::path root = fs::absolute(outputs.get_root()).lexically_normal();
  const std::optional<std::string> mask_inputs = check_export_mask(study, subject, all.runs);
  std::optional<space::Mask> mask;
  for (const ParticipantDesign& design : all.designs) {
    Fingerprint inputs = all.compute_fingerprint(design)
                             .add_settings(study.config.first_level.get_resolved_node())
                             .add_text(root.string())
                             .add_text(mask_inputs.value_or(""));
    for (const RunDesign& run : design.runs) {
      inputs.add_text(run.stem).add_number(run.sampling.tr).add_number(run.sampling.start_time);
      for (const fs::path& image : run.bold) inputs.add_text(image.string());
    }
    exports::Settings settings = get_export_settings(study, subject, design);
    if (!mask_inputs) settings.mask_file.clear();
    if (std::ranges::count(study.config.exports, "fsl") > 0) warn_of_omitted_f_tests(study, design);
    for (const std::string& name : settings.event_columns) inputs.add_text(name);
    for (const std::string& package : study.config.exports) {
      const fs::path directory = get_export_directory(design.name, package) / subject.get_directory_name();
      settings.output_directory = root / directory;
      outputs.run_step({Stage::regressors, design.name + "/" + package, subject.get_name()}, inputs,
                       [&](StepWriter& writer) {
                         write_export_files(exporters.at(package)(design, settings), directory, writer);
                         if (settings.mask_file.empty()) return;
                         if (!mask) mask = design.load_mask();
                         write_mask(study, directory / settings.mask_file, *mask, writer);
                       });
    }
  }
}

}  // namespace deltabold::pipeline
