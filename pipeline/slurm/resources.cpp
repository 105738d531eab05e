#include "pipeline/slurm/resources.hpp"

#include <algorithm>

#include "deltabold/io/nifti.hpp"
#include "pipeline/first_level/subject_pass.hpp"
#include "pipeline/group/tests.hpp"
#include "pipeline/neural/subject_comparisons.hpp"

namespace deltabold::pipeline {
namespace {

constexpr double headroom = 1.5;

double count_table_cells(const Study& study) {
  double cells = 0;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs)
      cells += static_cast<double>(run.events.get_row_count() * run.events.get_names().size());
  }
  return cells;
}

/// Every job starts by reading everyone's tables.
Resources estimate_startup_resources(const Study& study) {
  return {400e6 + 200 * count_table_cells(study), 600 + static_cast<double>(study.subjects.size())};
}

Resources estimate_fit_resources(const Study& study, int threads) {
  double trials = 0;
  for (const Subject& subject : study.subjects) trials += static_cast<double>(subject.trials.size());
  Resources needed = estimate_startup_resources(study);
  needed.seconds += 0.05 * trials * static_cast<double>(study.config.models.size()) / threads;
  return needed;
}

/// The size of a subject's images as 32-bit numbers.
double compute_image_bytes(const Subject& subject) {
  double bytes = 0;
  for (const Run& run : subject.runs) {
    if (!run.is_excluded)
      bytes += 4.0 * static_cast<double>(io::read_header(run.bold[0]).grid.size() * run.scan_count);
  }
  return bytes;
}

Resources estimate_group_resources(const Study& study, const ModelValues& values, double voxels,
                                   int threads) {
  GroupTests tests(study, values, std::nullopt);
  std::size_t widest = 1;
  double maps = 0;
  for (const GroupTest& test : tests.get_tests()) {
    const EffectMaps& effect_maps = tests.get_maps(test.effect);
    if (const std::optional<io::Grid>& grid = effect_maps.get_grid())
      voxels = std::max(voxels, static_cast<double>(grid->size()));
    widest = std::max(widest, effect_maps.get_component_count());
    maps += static_cast<double>(effect_maps.get_component_count());
  }
  const auto subjects = static_cast<double>(study.subjects.size());
  const double permutations = study.config.group.permutations;
  Resources needed = estimate_startup_resources(study);
  // The maps of one test, and the images of a batch of relabellings on each thread.
  needed.bytes += headroom * voxels * (4 * subjects * static_cast<double>(widest) + 1000 + 200.0 * threads);
  needed.seconds += maps * (subjects + permutations * voxels * (2e-7 + 1e-9 * subjects)) / threads;
  return needed;
}

}  // namespace

StudyResources estimate_resources(const Study& study, const PendingSteps& pending_steps, int threads) {
  StudyResources needed{estimate_fit_resources(study, threads), estimate_startup_resources(study)};
  double voxels = 0;
  if (has_first_level(study)) {
    const std::vector<std::size_t> candidates =
        pending_steps.subjects.empty() ? study.list_selected_subjects() : pending_steps.subjects;
    std::vector<double> bytes(study.subjects.size());
    std::map<std::string, double> by_participant;
    double max_bytes = 0;
    for (const std::size_t i : candidates) {
      bytes[i] = compute_image_bytes(study.subjects[i]);
      max_bytes = std::max(max_bytes, by_participant[study.subjects[i].label] += bytes[i]);
    }

    Progress unused("first level", 1);
    const auto largest_index = static_cast<std::size_t>(std::ranges::max_element(bytes) - bytes.begin());
    const SubjectPass pass(study, pending_steps.values, largest_index, unused, list_comparison_steps);
    const std::size_t masked = pass.get_voxels().load_mask().size();
    const std::size_t concurrent_run_count =
        std::min<std::size_t>(study.subjects[largest_index].runs.size(), threads);
    voxels = static_cast<double>(masked);
    needed.participant.bytes +=
        headroom * static_cast<double>(pass.estimate_bytes(concurrent_run_count, masked));
    // As if a busy file system gave 20 MB a second, and each design took as long again.
    needed.participant.seconds += max_bytes / 20e6 * static_cast<double>(1 + study.config.designs.size());
  }
  needed.group = estimate_group_resources(study, pending_steps.values, voxels, threads);
  return needed;
}

}  // namespace deltabold::pipeline
