#include "deltabold/analysis/roi/cluster_roi.hpp"

#include <algorithm>
#include <limits>

#include "deltabold/analysis/group/model.hpp"
#include "deltabold/inference/lattice.hpp"
#include "deltabold/inference/leave_one_out.hpp"
#include "deltabold/roi/region.hpp"

namespace deltabold::analysis {
namespace {

using space::Mask;

/// The voxels where the test at `test_index` exceeds the height with `sign`.
using Excursion = std::function<Mask(std::size_t test_index, int sign)>;

SelectedCluster find_nearest_cluster(const ClusterRoiSpec& spec, std::size_t test_count,
                                     const std::vector<int>& signs, const Excursion& get_excursion) {
  const inference::Options& options = spec.threshold.options;
  std::vector<Mask> clusters;
  std::vector<int> cluster_signs;
  for (const int sign : signs) {
    Mask common = get_excursion(0, sign);
    for (std::size_t i = 1; i < test_count; ++i)
      common = space::intersect_masks(common, get_excursion(i, sign));
    for (const Mask& cluster : inference::find_connected_components(common, options.connectivity)) {
      if (cluster.size() >= options.extent)
        clusters.push_back(spec.restrict_mask ? spec.restrict_mask(cluster) : cluster);
    }
    cluster_signs.resize(clusters.size(), sign);
  }
  const std::optional<std::size_t> nearest = roi::find_nearest_cluster(clusters, spec.point, spec.radius_mm);
  return nearest ? SelectedCluster{clusters[*nearest], cluster_signs[*nearest]} : SelectedCluster();
}

/// Maps an index into the test's cohort to the excursion without that participant. An index past the last
/// omits no subject.
std::function<Mask(std::size_t)> make_left_out_excursions(const SelectionTest& test,
                                                          const Threshold& threshold, int sign) {
  const inference::SubjectMaps maps =
      make_participant_maps(test.effects, test.spec.effect_component_count, test.cohort);
  const double height = threshold.options.height;
  if (!test.spec.selection.has_comparison() && test.spec.selection.adjust.empty() &&
      !test.spec.is_f_contrast) {
    return [means = inference::LeaveOneOut(maps, threshold.coverage, height), sign](std::size_t index) {
      return means.find_suprathreshold_voxels(index, sign);
    };
  }
  const inference::Model model = make_group_model(test.spec, test.cohort);
  inference::Coverage coverage;
  const inference::Sample sample = inference::load_sample(maps, model.groups, threshold.coverage, coverage);
  return [masks = inference::find_left_out_excursions(sample, model, height, sign)](std::size_t index) {
    return masks[std::min(index, masks.size() - 1)];
  };
}

}  // namespace

SelectedCluster select_cluster(const ClusterRoiSpec& spec, std::span<const SelectionTest> tests) {
  std::vector<inference::StatisticMaps> maps;
  maps.reserve(tests.size());
  for (const SelectionTest& test : tests)
    maps.push_back(fit_group_model(test.spec, test.cohort, test.effects, spec.threshold.coverage).fit.maps);
  const double height = spec.threshold.compute_height_z();
  const std::vector<int> signs =
      maps.size() > 1 ? std::vector{spec.threshold.get_conjunction_sign()}
                      : inference::list_signs(spec.threshold.options.sides, maps[0].dimensions);
  return find_nearest_cluster(spec, tests.size(), signs, [&](std::size_t test_index, int sign) {
    const Mask& analysed = maps[test_index].mask;
    const std::vector<float> z = analysed.scatter_values(maps[test_index].z);
    return space::make_mask(analysed.grid,
                            [&](std::size_t voxel) { return static_cast<float>(sign) * z[voxel] > height; });
  });
}

std::map<std::string, Mask> select_left_out_clusters(const ClusterRoiSpec& spec,
                                                     std::span<const SelectionTest> tests, int sign,
                                                     std::span<const SubjectId> subjects) {
  // For each participant, their index in each test's cohort.
  std::map<std::string, std::vector<std::size_t>> indices;
  constexpr std::size_t absent = std::numeric_limits<std::size_t>::max();
  for (const SubjectId& subject : subjects) {
    if (subject.is_selected) indices[subject.participant_id].assign(tests.size(), absent);
  }
  std::vector<std::function<Mask(std::size_t)>> excursions;
  excursions.reserve(tests.size());
  for (const SelectionTest& test : tests) {
    for (std::size_t i = 0; i < test.cohort.participants.size(); ++i)
      indices.at(test.cohort.participants[i].id)[excursions.size()] = i;
    excursions.push_back(make_left_out_excursions(test, spec.threshold, sign));
  }
  std::map<std::string, Mask> masks;
  for (const auto& participant : indices) {
    const auto get_excursion = [&](std::size_t test_index, int) {
      return excursions[test_index](participant.second[test_index]);
    };
    masks[participant.first] = find_nearest_cluster(spec, tests.size(), {sign}, get_excursion).mask;
  }
  return masks;
}

bool has_significant_voxel(const Mask& cluster, std::span<const float> corrected_p, double alpha) {
  constexpr double max_corrected_p = 0.05;
  const auto max_p = static_cast<float>(std::min(alpha, max_corrected_p));
  return std::ranges::any_of(cluster.voxels,
                             [&](std::uint32_t voxel) { return corrected_p[voxel] <= max_p; });
}

}  // namespace deltabold::analysis
