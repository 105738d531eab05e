#include "pipeline/group/exports.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/group/export_design.hpp"
#include "deltabold/analysis/group/model.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/group/tests.hpp"
#include "pipeline/load/space.hpp"
#include "pipeline/regressors/exports.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

bool has_second_level(const std::string& package) { return package == "spm" || package == "fsl"; }

exports::GroupParticipant get_participant(const Participant& participant, const Effect& effect,
                                          const GroupTests& tests, const fs::path& root) {
  const Study& study = tests.get_study();
  std::size_t contrast_index = 0;
  for (auto other = tests.get_effects().begin(); other->get_name() != effect.get_name(); ++other)
    contrast_index += other->design == effect.design ? 1 : 0;
  exports::GroupParticipant exported{participant.id};
  for (const std::vector<std::size_t>& cell : participant.cells) {
    for (const std::size_t index : cell) {
      const Subject& subject = study.subjects[index];
      const double weight = participant.combine_sessions(
          [&](std::size_t other) { return std::vector{other == index ? 1.0 : 0.0}; })[0];
      if (effect.is_external()) {
        exported.terms.push_back(
            {weight, fs::absolute(subject.maps.at(effect.get_name())).lexically_normal()});
      } else {
        exported.terms.push_back(
            {weight, root / get_map_path(study, subject, effect, "effect"),
             root / get_spm_contrast_path(study, subject, effect.design, contrast_index)});
      }
    }
  }
  return exported;
}

exports::GroupDesign make_group_design(const GroupTest& test, const Cohort& cohort, const GroupTests& tests,
                                       const fs::path& root) {
  exports::GroupDesign design = analysis::make_export_design(test.spec, cohort);
  design.stem = fs::path(test.get_stem()).filename();
  for (const Participant& participant : cohort.participants)
    design.participants.push_back(get_participant(participant, test.effect, tests, root));
  return design;
}

void write_test_exports(const Study& study, const GroupTest& test, exports::GroupDesign design,
                        Outputs& outputs) {
  for (const std::string& package : study.config.exports) {
    if (!has_second_level(package)) continue;
    const fs::path directory = get_export_directory(test.effect.design, package) / "group";
    design.output_directory = fs::absolute(outputs / directory).lexically_normal();
    const exports::Files files =
        package == "spm" ? make_spm_group_files(design) : make_fsl_group_files(design);
    Fingerprint inputs;
    for (const exports::File& file : files) inputs.add_text(file.name).add_text(file.content);
    outputs.run_step({Stage::group, test.get_label() + "/" + package}, inputs,
                     [&](StepWriter& writer) { write_export_files(files, directory, writer); });
  }
}

}  // namespace

void write_group_exports(const Study& study, const ModelValues& values,
                         const std::vector<std::set<std::string>>& estimable_effects, Outputs& outputs) {
  if (std::ranges::none_of(study.config.exports, has_second_level) ||
      !study.options.participant_labels.empty() || is_native_space(find_space(study)))
    return;
  const fs::path root = fs::absolute(outputs.get_root()).lexically_normal();
  std::vector<std::string> multivariate, least_squares;
  std::vector<std::pair<GroupTest, exports::GroupDesign>> designs;
  // The group stage refuses an invalid test; it must not stop a command that only asks for regressors.
  const auto skip_if_invalid = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (const InputError& error) {
      for (const Diagnostic& cause : error.get_errors())
        study.add_warning({"group_export_skipped", cause.location,
                           "no group script is written: " + cause.message, cause.remedy, cause.scope});
    }
  };
  skip_if_invalid([&] {
    const GroupTests tests(study, values, std::nullopt);
    for (const GroupTest& test : tests.get_tests()) {
      const auto has_effect = [&](std::size_t subject) {
        return test.effect.is_external() || estimable_effects[subject].contains(test.effect.get_name());
      };
      skip_if_invalid([&] {
        const Cohort cohort = select_cohort(study, values, test.config, test.get_label(), has_effect);
        if (test.automatic && cohort.participants.size() < analysis::min_group_size) return;
        if (test.effect.is_f || cohort.get_component_count() > 1)
          return multivariate.push_back(test.get_label());
        if (!test.spec.threshold.small_volume.empty())
          log_info(fmt::format("the group scripts of {} analyse the whole mask, and not its small volume",
                               test.get_label()));
        if (!test.config.covariate.empty() || test.spec.weights == inference::Weighting::precision)
          least_squares.push_back(test.get_label());
        designs.emplace_back(test, make_group_design(test, cohort, tests, root));
      });
    }
  });
  for (auto& [test, design] : designs) write_test_exports(study, test, std::move(design), outputs);
  if (!least_squares.empty())
    log_info("the group scripts use ordinary least squares, without leverage or precision weights, for " +
             format_truncated_list(least_squares, 4));
  if (!multivariate.empty())
    log_info("SPM and FSL have no multivariate test, so there is no group script for " +
             format_truncated_list(multivariate, 4));
}

}  // namespace deltabold::pipeline
