#include "pipeline/group/regions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/roi/region.hpp"

namespace deltabold::pipeline {

namespace fs = std::filesystem;
using space::Mask;

std::vector<CohortSpec> ClusterSource::list_selectors() const {
  std::vector<CohortSpec> selectors;
  selectors.reserve(selection_tests.size());
  for (const GroupTest* test : selection_tests) selectors.push_back(test->spec.selection);
  return selectors;
}

Regions::Regions(GroupTests& tests) : tests_(tests) {
  ErrorCollector errors;
  add_entries(tests.get_study(), errors);
  for (const Region& region : get_regions())
    errors.try_action([&] { sources_[&region] = resolve_source(*region.config); });
  errors.throw_errors();
}

ClusterSource Regions::resolve_source(const RoiConfig& config) const {
  const Config& study = tests_.get_study().config;
  ClusterSource source;
  if (!config.cluster.empty()) {
    source.selection_tests = {&tests_.find_test(config.cluster, config.get_location("cluster"))};
    source.threshold = resolve_threshold(source.selection_tests.front()->config.threshold, study);
    source.stem = source.selection_tests.front()->get_stem();
  } else if (!config.conjunction.empty()) {
    const auto conjunction =
        std::ranges::find(tests_.get_conjunctions(), config.conjunction, &Conjunction::name);
    if (conjunction == tests_.get_conjunctions().end()) {
      throw InputError(
          "unknown_name", config.get_location("conjunction"),
          fmt::format("there is no conjunction \"{}\" under group.conjunctions", config.conjunction),
          suggest_name(config.conjunction, list_entry_names(study.group.conjunctions)));
    }
    source.selection_tests = conjunction->components;
    source.threshold = resolve_threshold(conjunction->threshold, study);
    source.stem = conjunction->get_stem();
  }
  return source;
}

Mask Regions::make_mask(const Region& region, const io::Grid& grid) {
  if (!region.is_cluster()) return make_fixed_mask(region, grid);
  require_orientation(*region.config, grid);
  return roi::resample_mask(select_cluster(region).mask, grid);
}

analysis::ClusterRoiSpec Regions::make_cluster_spec(const Region& region) const {
  const RoiConfig& config = *region.config;
  analysis::ClusterRoiSpec spec{
      .threshold = get_source(region).threshold,
      .point = {config.near[0], config.near[1], config.near[2]},
      .restrict_mask = [this, &config](const Mask& cluster) { return restrict_mask(cluster, config); }};
  if (config.radius) spec.radius_mm = *config.radius;
  return spec;
}

std::vector<analysis::SelectionTest> Regions::list_selection_tests(const Region& region) {
  std::vector<analysis::SelectionTest> tests;
  tests.reserve(get_source(region).selection_tests.size());
  for (const GroupTest* test : get_source(region).selection_tests)
    tests.push_back({test->spec, tests_.get_cohort(*test), tests_.get_maps(test->effect).make_source()});
  return tests;
}

const analysis::SelectedCluster& Regions::select_cluster(const Region& region) {
  if (const auto cached = clusters_.find(&region); cached != clusters_.end()) return cached->second;
  return clusters_[&region] =
             analysis::select_cluster(make_cluster_spec(region), list_selection_tests(region));
}

std::map<std::string, Mask> Regions::make_leave_one_out_masks(const Region& region) {
  if (!region.is_cluster() || select_cluster(region).mask.empty()) return {};
  return analysis::select_left_out_clusters(make_cluster_spec(region), list_selection_tests(region),
                                            select_cluster(region).sign,
                                            list_subject_ids(tests_.get_study()));
}

bool Regions::is_significant(const Region& region, const fs::path& output_directory) {
  const Threshold& threshold = get_source(region).threshold;
  // A correction within another cluster does not account for the search that found that cluster.
  if (!threshold.small_volume.empty() &&
      find_single_region(threshold.small_volume, threshold.small_volume_location).is_cluster())
    return false;
  const fs::path file =
      output_directory / (get_source(region).stem + "_stat-p_desc-corrected_statmap.nii.gz");
  if (!fs::exists(file)) return false;
  return analysis::has_significant_voxel(select_cluster(region).mask, io::read_volume(file).values,
                                         threshold.options.alpha);
}

void Regions::require_distinct_clusters() {
  std::vector<const Region*> earlier;
  for (const Region& region : get_regions()) {
    if (get_source(region).selection_tests.empty() || !region.config->inside.empty()) continue;
    for (const Region* other : earlier) {
      if (get_source(*other).selection_tests != get_source(region).selection_tests) continue;
      const Mask& cluster_mask = select_cluster(region).mask;
      if (cluster_mask.empty() || cluster_mask.voxels != select_cluster(*other).mask.voxels) continue;
      throw InputError(
          "invalid_config", region.config->get_location(),
          fmt::format("the ROIs \"{}\" and \"{}\" are the same cluster", other->name, region.name),
          "separate them with inside: left, inside: right or inside: a mask");
    }
    earlier.push_back(&region);
  }
}

void Regions::update_fingerprint(Fingerprint& fingerprint) {
  add_image_files(fingerprint);
  for (const Region& region : get_regions()) {
    fingerprint.add_text(region.name).add_text(get_source(region).threshold.make_key());
    fingerprint.add_numbers(std::vector<double>(region.labels.begin(), region.labels.end()));
    for (const GroupTest* test : get_source(region).selection_tests)
      tests_.update_fingerprint(fingerprint, *test);
  }
  for (const Entry<RoiConfig>& entry : tests_.get_study().config.rois)
    fingerprint.add_settings(entry.value.get_resolved_node());
}

}  // namespace deltabold::pipeline
