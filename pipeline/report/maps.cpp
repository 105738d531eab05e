#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "deltabold/analysis/group/rows.hpp"
#include "deltabold/analysis/group/uncorrected_maps.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/report/map_figures.hpp"
#include "pipeline/report/sections.hpp"
#include "pipeline/report/templates.hpp"
#include "pipeline/report/thresholds.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::ClusterRow;
using analysis::CoverageRow;

constexpr double max_missing_fraction = 0.1;

/// A test or a conjunction that the group stage has run.
struct StoredResult {
  std::vector<std::string> name;
  std::string title;
  std::string stem;
  Threshold threshold;
  /// One for a test.
  std::vector<const GroupTest*> tests;

  bool is_conjunction() const { return tests.size() > 1; }
};

StoredResult describe_stored_result(const GroupTest& test, const Config& config) {
  return {{"map", test.effect.design, test.effect.contrast, test.name},
          test.name == "mean" ? test.effect.get_name() : test.get_label(),
          test.get_stem(),
          resolve_threshold(test.config.threshold, config),
          {&test}};
}

class GroupMaps {
 public:
  GroupMaps(const Results& results, Underlays& underlays)
      : results_(results), underlays_(underlays), tests_(results.study, results.values, std::nullopt) {
    for (const Conjunction& conjunction : tests_.get_conjunctions()) {
      all_.push_back({{"conjunction", conjunction.name},
                      "Conjunction " + quote_name(conjunction.name),
                      conjunction.get_stem(),
                      resolve_threshold(conjunction.threshold, results.config),
                      conjunction.components});
    }
    for (const auto& design : results.config.designs) {
      for (const bool of_interest : {true, false}) {
        for (const GroupTest& test : tests_.get_tests()) {
          if (test.effect.design == design.name && is_main(test) == of_interest)
            all_.push_back(describe_stored_result(test, results.config));
        }
      }
    }
    std::erase_if(all_, [&](const StoredResult& result) { return !has_results(result); });
  }

  bool empty() const { return all_.empty(); }

  void add_to(ReportSection& section) {
    std::vector<MapEntry> entries(all_.size());
    run_parallel_loop(all_.size(), [&](std::size_t i) { entries[i] = make_entry(all_[i]); });
    std::vector<std::string> empty_titles;
    std::string heading;
    std::ptrdiff_t requested = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const StoredResult& result = all_[i];
      const std::string entry_text =
          result.is_conjunction() ? "Conjunctions" : "Design " + quote_name(result.tests[0]->effect.design);
      if (std::exchange(heading, entry_text) != entry_text) section.blocks.emplace_back(Heading{entry_text});
      if (result.is_conjunction() || is_main(*result.tests[0])) {
        entries[i].collapsible.open =
            (!entries[i].finding.empty() && section.findings.size() < max_expanded_map_count) ||
            !result.tests[0]->automatic || all_.size() <= 3;
        if (entries[i].finding.empty()) empty_titles.push_back(result.title);
        if (!entries[i].finding.empty()) {
          // What the config asked for by name comes before the tests that every contrast gets.
          const bool was_requested =
              result.is_conjunction() || (!result.tests[0]->automatic && result.tests[0]->has_comparison());
          section.findings.insert(
              was_requested ? section.findings.begin() + requested++ : section.findings.end(),
              {entries[i].finding, result.name});
        }
      }
      section.blocks.emplace_back(std::move(entries[i].collapsible));
    }
    truncate_findings(section);
    if (!empty_titles.empty())
      section.findings.push_back(
          {fmt::format("Nothing passed the threshold in {}.", format_truncated_list(empty_titles))});
    add_overlaps(section);
    add_coverage_warnings(section);
  }

 private:
  bool is_main(const GroupTest& test) const {
    return !test.automatic || is_of_interest(results_.config, test.effect);
  }
  bool has_results(const StoredResult& result) const {
    return results_.outputs.has_current_file(result.stem + "_clusters.tsv");
  }
  const Underlay& get_underlay(const StoredResult& result) {
    return underlays_.get_design_underlay(result.tests[0]->effect.design);
  }

  DisplayMap read_map(const StoredResult& result) const {
    const inference::Options& options = result.threshold.options;
    DisplayMap map{result.name, result.title};
    map.z = io::read_volume(results_.outputs / (result.stem + "_stat-z_statmap.nii.gz"));
    map.height = result.threshold.compute_height_z();
    map.peaks = results_.load_table(result.stem + "_clusters.tsv");
    map.slices = all_.size() <= 60 && is_main(*result.tests[0]) ? 3 : 1;

    std::map<std::string, std::string> sidecar =
        read_json_values(results_.outputs / (result.stem + "_statmap.json"));
    const std::string of = result.is_conjunction() ? "/Components/0/" : "/";
    const std::string statistic = sidecar[of + "Statistic"];
    map.columns = {get_corrected_p_column(options.correction), {&ClusterRow::peak_stat, "Peak " + statistic}};
    const GroupTest& first = *result.tests[0];
    const std::string sample_text = sidecar[of + "Description"] + format_where_clause(first.config.where);
    if (!result.is_conjunction() && first.has_comparison()) map.comparison = sample_text;
    std::vector<std::string> components;
    components.reserve(result.tests.size());
    for (const GroupTest* test : result.tests)
      components.push_back(describe_stored_result(*test, results_.config).title);
    map.caption = result.is_conjunction()
                      ? fmt::format("{}: the smallest z of {}, tested against the conjunction null.",
                                    result.title, join_strings(components, " and "))
                      : fmt::format("{}: {} test of {}.", result.title, statistic, sample_text);

    map.is_circular = sidecar["/Circular"] == "true";
    if (map.is_circular)
      map.caption += " This test is circular, because its small volume was chosen from the same data.";
    if (const std::vector<std::string>& rois = results_.config.first_level.rois;
        !rois.empty() && !first.effect.is_external())
      map.caption += fmt::format(" Only the voxels of {} were fitted.", join_strings(rois));

    Threshold used = result.threshold;
    if (result.is_conjunction() && options.sides == inference::Sides::both)
      used.options.sides = inference::Sides::positive;
    if (results_.outputs.has_current_file(get_thresholded_map_path(result.stem))) {
      map.thresholded = io::read_volume(results_.outputs / get_thresholded_map_path(result.stem));
    } else {
      used.options.correction = inference::Correction::none;
      used.options.extent = 0;
      used.small_volume.clear();
      map.caption += " The correction that was asked for could not be made.";
      map.thresholded = analysis::threshold_z_map(map.z, used, statistic == "t");
    }
    std::string threshold_text = describe_threshold(used, statistic == "t");
    threshold_text[0] = char(std::toupper(threshold_text[0]));
    map.caption += " " + threshold_text + ".";
    return map;
  }

  MapEntry make_entry(const StoredResult& result) {
    const DisplayMap map = read_map(result);
    const bool is_corrected = result.threshold.options.correction != inference::Correction::none &&
                              results_.outputs.has_current_file(get_thresholded_map_path(result.stem));
    MapEntry entry = make_map_entry(map, is_corrected ? "significant cluster" : "uncorrected cluster",
                                    make_map_blocks(map, get_underlay(result), underlays_));
    if (map.is_circular) entry.finding = fmt::format("{} is circular, and so is no finding.", result.title);
    if (result.is_conjunction())
      entry.collapsible.blocks.emplace_back(
          make_overlap(result.name.back(), result.tests, result.threshold.get_conjunction_sign()));
    return entry;
  }

  Figure make_overlap(const std::string& name, const std::vector<const GroupTest*>& tests, int sign) {
    std::vector<DisplayMap> maps;
    for (const GroupTest* test : tests) {
      const StoredResult result = describe_stored_result(*test, results_.config);
      if (!has_results(result)) return {};
      maps.push_back(read_map(result));
    }
    return make_overlap_figure(name, maps, sign, underlays_.get_design_underlay(tests[0]->effect.design));
  }

  void add_overlaps(ReportSection& section) {
    if (results_.config.report.overlaps.empty()) return;
    section.blocks.emplace_back(Heading{"Overlaps"});
    for (const auto& entry : results_.config.report.overlaps) {
      std::vector<const GroupTest*> tests;
      tests.reserve(entry.value.size());
      for (const std::string& name : entry.value) tests.push_back(&tests_.find_test(name, entry.location));
      section.blocks.emplace_back(make_overlap(entry.name, tests, 1));
    }
  }

  /// Each participant's largest fraction of missing voxels, over all tests.
  void add_coverage_warnings(ReportSection& section) const {
    std::map<std::string, std::pair<double, std::string>> worst;
    for (const StoredResult& result : all_) {
      const Rows participants = results_.load_table(result.stem + "_coverage.tsv");
      for (std::size_t row = 0; row < participants.size(); ++row) {
        const double missing = participants.get_number(&CoverageRow::missing_count, row);
        const double fraction =
            missing / (missing + participants.get_number(&CoverageRow::covered_count, row));
        if (auto& worst_entry = worst[participants.get_text(&CoverageRow::participant_id, row)];
            fraction > worst_entry.first)
          worst_entry = {fraction, result.title};
      }
    }
    for (const auto& [id, worst_entry] : worst) {
      if (worst_entry.first > max_missing_fraction)
        section.quality_warnings.push_back(
            {id, QualityWarning::coverage,
             fmt::format("lacks {:.0f}% of the voxels that most participants have in {}",
                         100 * worst_entry.first, worst_entry.second)});
    }
  }

  const Results& results_;
  Underlays& underlays_;
  GroupTests tests_;
  std::vector<StoredResult> all_;
};

}  // namespace

void check_overlaps(const Study& study, const ModelValues& values) {
  if (study.config.report.overlaps.empty()) return;
  const GroupTests tests(study, values, std::nullopt);
  for (const auto& entry : study.config.report.overlaps) {
    for (const std::string& name : entry.value) tests.find_test(name, entry.location);
  }
}

void add_maps(const Results& results, Underlays& underlays, ReportSection& section) {
  const std::vector<std::size_t> selected = results.study.list_selected_subjects();
  if (GroupMaps group(results, underlays); !group.empty()) {
    group.add_to(section);
  } else {
    for (const std::size_t subject : selected.size() < 3 ? selected : std::vector{results.example})
      add_subject_maps(results, underlays, subject, section);
    truncate_findings(section);
  }
  if (section.blocks.empty() || !results.config.report.viewer || !get_viewer_library().empty()) return;
  section.blocks.emplace(section.blocks.begin(),
                         Paragraph{"There is no interactive viewer, because deltabold was built without "
                                   "NiiVue, which it takes from npm."});
}

}  // namespace deltabold::pipeline
