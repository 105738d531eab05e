#include "pipeline/first_level/first_level.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/limited_loop.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/io/nifti.hpp"
#include "pipeline/first_level/subject_pass.hpp"
#include "pipeline/regressors/diagnostics.hpp"
#include "pipeline/regressors/mask.hpp"
#include "pipeline/runtime/memory.hpp"

namespace deltabold::pipeline {
namespace {

/// SPM's noise models take time with the cube of a run's length, and memory with its square.
constexpr std::size_t max_spm_noise_scan_count = 10'000;

void check_run_lengths(const Study& study, const Subject& subject) {
  const FirstLevelConfig& config = study.config.first_level;
  for (const Run& run : subject.runs) {
    if (run.is_excluded || !config.has_spm_noise() ||
        run.scan_count <= max_spm_noise_scan_count + config.dummy_volumes)
      continue;
    throw InputError(
        "limit_exceeded", {run.bold[0]},
        fmt::format("{} scans are over the limit of {} for {}", run.scan_count - config.dummy_volumes,
                    max_spm_noise_scan_count, config.noise),
        "set first_level.noise to auto");
  }
}

void check_given_mask(const std::filesystem::path& file) {
  if (file.empty() ||
      std::ranges::any_of(io::read_volume(file).values, [](float value) { return value > 0; }))
    return;
  throw InputError("empty_mask", {file}, "this mask has no voxel above 0",
                   "give first_level.mask an image that is positive in the brain");
}

/// Estimated from one subject, since masks in one space have similar sizes.
std::size_t choose_subject_concurrency(const SubjectPass& example, std::size_t budget) {
  std::size_t count = 1;
  // The subject's pass reports any error in its images.
  ErrorCollector().try_action(
      [&] { count = budget / example.estimate_bytes(1, example.get_voxels().load_mask().size()); });
  return count;
}

}  // namespace

void check_first_level(const Study& study, const ModelValues& values) {
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  ErrorCollector errors;
  errors.try_action([&] { check_given_mask(study.config.first_level.mask); });
  errors.try_action([&] { check_estimability(study, values); });
  run_parallel_loop(selected.size(), [&](std::size_t i) {
    errors.try_action([&] { check_images(study, study.subjects[selected[i]]); });
    errors.try_action([&] { check_run_lengths(study, study.subjects[selected[i]]); });
  });
  errors.throw_errors();
}

void check_common_grid(const Study& study) {
  ErrorCollector errors;
  std::optional<io::Header> first;
  for (const std::size_t subject : study.list_selected_subjects()) {
    const std::vector<Run>& runs = study.subjects[subject].runs;
    const io::Header header = io::read_header(std::ranges::find(runs, false, &Run::is_excluded)->bold[0]);
    if (!first) first = header;
    errors.try_action(
        [&] { io::require_same_grid(header.grid, header.header_file, first->grid, first->header_file); });
  }
  errors.throw_errors();
}

void run_first_level_stage(const Study& study, const ModelValues& values, Outputs& outputs,
                           const PassStepFactory& list_other_steps) {
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  double scans = 0;
  for (const std::size_t subject : selected) {
    for (const Run& run : study.subjects[subject].runs) {
      if (!run.is_excluded)
        scans += static_cast<double>(run.scan_count) - study.config.first_level.dummy_volumes;
    }
  }
  Progress progress("first level", scans);

  const std::size_t budget = get_memory_budget(study.options);
  std::size_t concurrency = std::min<std::size_t>(selected.size(), get_thread_count());
  if (concurrency > 1)
    concurrency = std::clamp<std::size_t>(
        choose_subject_concurrency({study, values, selected[0], progress, list_other_steps}, budget), 1,
        concurrency);

  // An error in one subject's images must not stop the other subjects.
  ErrorCollector errors;
  run_limited_parallel_loop(selected.size(), concurrency, [&](std::size_t i) {
    errors.try_action([&] {
      SubjectPass(study, values, selected[i], progress, list_other_steps)
          .run_pass(outputs, budget / concurrency);
    });
  });
  errors.throw_errors();
}

}  // namespace deltabold::pipeline
