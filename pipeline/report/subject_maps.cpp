// First-level z maps, for a study that has no group maps.
#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/group/uncorrected_maps.hpp"
#include "pipeline/report/map_figures.hpp"
#include "pipeline/report/sections.hpp"
#include "pipeline/report/thresholds.hpp"

namespace deltabold::pipeline {

using analysis::UncorrectedClusterRow;

void add_subject_maps(const Results& results, Underlays& underlays, std::size_t index,
                      ReportSection& section) {
  const Subject& subject = results.study.subjects[index];
  const inference::Options requested = resolve_threshold({}, results.config).options;
  const Threshold threshold{{.height = requested.height,
                             .correction = inference::Correction::none,
                             .sides = requested.sides,
                             .connectivity = requested.connectivity}};
  for (const Effect& effect : list_effects(results.config)) {
    const std::filesystem::path file = get_map_path(results.study, subject, effect, "z");
    if (!results.outputs.has_current_file(file)) continue;
    DisplayMap map{{"map", subject.get_name(), effect.design, effect.contrast},
                   fmt::format("{} of {}", effect.get_name(), subject.get_name())};
    map.caption =
        fmt::format("{}, from the first level: {}.", map.title, describe_threshold(threshold, !effect.is_f));
    map.z = io::read_volume(results.outputs / file);
    map.height = threshold.compute_height_z();
    map.thresholded = analysis::threshold_z_map(map.z, threshold, !effect.is_f);
    map.peaks = Rows(io::make_table(analysis::list_uncorrected_clusters(map.z, threshold, !effect.is_f)));
    map.columns = {{&UncorrectedClusterRow::peak_p_bonferroni, "Peak p (Bonferroni)", Column::p}};
    MapEntry entry = make_map_entry(map, "uncorrected cluster",
                                    make_map_blocks(map, underlays.get_subject_underlay(index), underlays));
    entry.collapsible.open =
        is_of_interest(results.config, effect) && section.findings.size() < max_expanded_map_count;
    if (is_of_interest(results.config, effect) && !entry.finding.empty()) {
      const auto significant_count =
          std::ranges::count_if(map.peaks.get_numbers(&UncorrectedClusterRow::peak_p_bonferroni),
                                [&](double p) { return p < requested.alpha; });
      section.findings.push_back({fmt::format("{} Peaks at Bonferroni p < {:g}: {}.", entry.finding,
                                              requested.alpha, significant_count),
                                  map.name});
    }
    section.blocks.emplace_back(std::move(entry.collapsible));
  }
}

}  // namespace deltabold::pipeline
