#include "deltabold/inference/cluster_inference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "deltabold/inference/minimum_statistic.hpp"
#include "deltabold/inference/tfce.hpp"
#include "deltabold/inference/z_table.hpp"
#include "deltabold/io/distance.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::inference {
namespace {

constexpr double min_random_field_z = 2;  // below this the Euler characteristic counts holes, not peaks

space::Mask intersect_search_masks(std::span<const TestDistribution* const> components) {
  space::Mask search = components.front()->search;
  for (const TestDistribution* component : components)
    search = space::intersect_masks(search, component->search);
  return search;
}

class Finder {
 public:
  Finder(std::span<const TestDistribution* const> components, const Options& options, bool is_conjunction)
      : components_(components),
        options_(options),
        height_(stats::compute_normal_critical(options.height)),
        result_{intersect_search_masks(components)},
        lattice_(result_.search, options.connectivity),
        finder_(lattice_),
        signs_(list_signs(options.sides, components.front()->maps.dimensions)),
        sign_count_(static_cast<double>(signs_.size())) {
    if (is_conjunction) signs_ = {get_conjunction_sign(options.sides)};
    for (const TestDistribution* component : components)
      tables_.emplace_back(component->maps.dimensions, component->maps.dimensions.compute_full_df());
  }

  ClusterInferenceResult run_inference() && {
    result_.z = compute_minimum_statistic(components_, result_.search, &StatisticMaps::z, signs_);
    statistic_ = compute_minimum_statistic(components_, result_.search, &StatisticMaps::statistic, signs_);
    if (options_.tfce) result_.tfce = Tfce(lattice_, signs_).compute_scores(result_.z);
    for (const int sign : signs_) find_signed_clusters(sign);
    if (options_.tfce)
      result_.tfce_p = make_voxelwise_p_map([&](std::size_t i) { return compute_tfce_p(i); });
    std::ranges::stable_sort(result_.clusters, std::greater{}, [](const Cluster& c) { return c.peaks[0].z; });
    control_false_discoveries();
    apply_threshold();
    std::erase_if(result_.clusters, [&](const Cluster& c) { return c.voxels.size() < options_.extent; });
    for (Cluster& cluster : result_.clusters) prune_peaks(cluster.peaks);
    if (!result_.clusters.empty()) {
      result_.set_p = compute_random_field_p([&](const RandomField& field, double resel) {
        return field.compute_family_p(field.compute_height(height_),
                                      static_cast<double>(options_.extent) / resel,
                                      static_cast<int>(result_.clusters.size()));
      });
    }
    return std::move(result_);
  }

 private:
  /// The largest p over the components; NaN if any has none.
  double compute_max_p(const std::function<double(std::size_t)>& p_of) const {
    double result = 0;
    for (std::size_t i = 0; i < components_.size() && !std::isnan(result); ++i)
      result = std::max(p_of(i), result);
    return result;
  }

  double compute_permutation_p(NullMaxima NullDistribution::*measure, double observed) const {
    return compute_max_p([&](std::size_t i) { return (components_[i]->null.*measure).compute_p(observed); });
  }

  /// `p_of` takes a field and the number of voxels in its resel.
  double compute_random_field_p(const std::function<double(const RandomField&, double)>& p_of) const {
    return compute_max_p([&](std::size_t i) {
      const TestDistribution& component = *components_[i];
      return component.field && component.maps.fwhm
                 ? p_of(*component.field, compute_resel_size(*component.maps.fwhm))
                 : not_available;
    });
  }

  double compute_peak_fwe(double z) const {
    return compute_random_field_p([&](const RandomField& field, double) {
      return z > min_random_field_z ? field.compute_family_p(field.compute_height(z)) : 1;
    });
  }

  double compute_tfce_p(std::size_t voxel) const {
    return compute_permutation_p(&NullDistribution::tfce, std::abs(result_.tfce[voxel]));
  }

  /// How far a voxel's z goes in a direction that is tested.
  double get_directed_z(std::size_t voxel) const {
    return signs_.size() == 2 ? std::abs(result_.z[voxel]) : signs_.front() * result_.z[voxel];
  }

  std::vector<float> make_voxelwise_p_map(const std::function<double(std::size_t)>& p_of) const {
    std::vector<float> p(result_.z.size(), not_available);
    for (std::size_t i = 0; i < p.size(); ++i) {
      if (!std::isnan(result_.z[i])) p[i] = static_cast<float>(p_of(i));
    }
    return p;
  }

  void find_signed_clusters(int sign) {
    std::vector<float> z = result_.z;
    for (float& value : z) value *= static_cast<float>(sign);

    for (Voxels& voxels : finder_.find_clusters_above(z, height_)) {
      Cluster cluster{sign, std::move(voxels)};
      measure_cluster(cluster, z);
      for (const std::uint32_t voxel : finder_.find_local_maxima(cluster.voxels, z))
        cluster.peaks.push_back(make_peak(voxel));
      result_.clusters.push_back(std::move(cluster));
    }
  }

  void measure_cluster(Cluster& cluster, std::span<const float> z) const {
    const auto compute_mass = [&](std::size_t component) {
      const ZTable& table = tables_[component];
      const float base = table.to_statistic(static_cast<float>(height_));
      double sum = 0;
      for (const std::uint32_t voxel : cluster.voxels) sum += table.to_statistic(z[voxel]) - base;
      return sum;
    };
    const auto extent = static_cast<double>(cluster.voxels.size());
    cluster.mass = compute_mass(0);
    cluster.p_mass =
        compute_max_p([&](std::size_t i) { return components_[i]->null.mass.compute_p(compute_mass(i)); });
    cluster.p_permutation = compute_permutation_p(&NullDistribution::extent, extent);
    cluster.p_uncorrected = compute_random_field_p([&](const RandomField& field, double resel) {
      return field.compute_extent_p(field.compute_height(height_), extent / resel);
    });
    cluster.p_fwe = compute_random_field_p([&](const RandomField& field, double resel) {
      return field.compute_family_p(field.compute_height(height_), extent / resel);
    });
  }

  /// Its q is still the uncorrected p that it comes from.
  Peak make_peak(std::size_t voxel) const {
    const double z = get_directed_z(voxel);
    Peak peak{result_.search.voxels[voxel], std::abs(statistic_[voxel]), z, stats::compute_normal_tail(z),
              compute_peak_fwe(z)};
    if (!std::isnan(peak.p_fwe) && peak.p_uncorrected > 1e-12) {  // SPM's tables give the Poisson form
      peak.p_uncorrected = -std::expm1(-peak.p_uncorrected);
      peak.z = stats::compute_normal_critical(peak.p_uncorrected);
    }
    peak.q_fdr = compute_random_field_p([&](const RandomField& field, double) {
      return field.compute_expected_clusters(field.compute_height(z)) /
             field.compute_expected_clusters(field.compute_height(height_));
    });
    peak.p_permutation = compute_permutation_p(&NullDistribution::peak, z);
    if (options_.tfce) peak.p_tfce = compute_tfce_p(voxel);
    return peak;
  }

  /// Topological FDR (Chumbley and Friston 2009), over all clusters and all local maxima.
  void control_false_discoveries() {
    std::vector<double> clusters;
    std::vector<double> peaks;
    for (const Cluster& cluster : result_.clusters) {
      clusters.push_back(cluster.p_uncorrected);
      for (const Peak& peak : cluster.peaks) peaks.push_back(peak.q_fdr);
    }
    clusters = stats::adjust_benjamini_hochberg(clusters);
    peaks = stats::adjust_benjamini_hochberg(peaks);
    auto next_peak = peaks.begin();
    for (std::size_t i = 0; i < clusters.size(); ++i) {
      result_.clusters[i].q_fdr = clusters[i];
      for (Peak& peak : result_.clusters[i].peaks) peak.q_fdr = *next_peak++;
    }
  }

  std::vector<float> make_clusterwise_p_map(double Cluster::*measure) const {
    std::vector<float> p = make_voxelwise_p_map([](std::size_t) { return 1; });
    for (const Cluster& cluster : result_.clusters) {
      for (const std::uint32_t voxel : cluster.voxels) p[voxel] = static_cast<float>(cluster.*measure);
    }
    return p;
  }

  std::vector<float> compute_voxel_fdr() const {
    std::vector<double> p(result_.z.size());
    for (std::size_t i = 0; i < p.size(); ++i)
      p[i] = sign_count_ * stats::compute_normal_tail(get_directed_z(i));
    p = stats::adjust_benjamini_hochberg(p);
    return {p.begin(), p.end()};
  }

  std::vector<float> compute_corrected_p() const {
    switch (options_.correction) {
      case Correction::cluster_permutation:
        return make_clusterwise_p_map(&Cluster::p_permutation);
      case Correction::cluster_mass:
        return make_clusterwise_p_map(&Cluster::p_mass);
      case Correction::cluster_fwe:
        return make_clusterwise_p_map(&Cluster::p_fwe);
      case Correction::cluster_fdr:
        return make_clusterwise_p_map(&Cluster::q_fdr);
      case Correction::peak_permutation:
        return make_voxelwise_p_map(
            [&](std::size_t i) { return compute_permutation_p(&NullDistribution::peak, get_directed_z(i)); });
      case Correction::peak_fwe:
        return make_voxelwise_p_map([&](std::size_t i) { return compute_peak_fwe(get_directed_z(i)); });
      case Correction::tfce:
        return result_.tfce_p;
      case Correction::voxel_fdr:
        return compute_voxel_fdr();
      case Correction::none:
        break;
    }
    return {};
  }

  bool can_correct() const {
    if (uses_random_fields(options_.correction)) return !std::isnan(compute_peak_fwe(0));
    return options_.correction == Correction::voxel_fdr || options_.correction == Correction::none ||
           options_.permutations > 0;
  }

  void apply_threshold() {
    if (!can_correct()) return;
    result_.p = compute_corrected_p();
    result_.thresholded.assign(result_.z.size(), 0);
    for (const int sign : signs_) {
      Voxels passed;
      for (std::uint32_t i = 0; i < result_.z.size(); ++i) {
        const bool passes = result_.p.empty() ? get_directed_z(i) > height_
                                              : result_.p[i] <= static_cast<float>(options_.alpha);
        if (passes && static_cast<float>(sign) * result_.z[i] > 0) passed.push_back(i);
      }
      for (const Voxels& cluster : finder_.find_clusters(passed)) {
        if (cluster.size() < options_.extent) continue;
        for (const std::uint32_t member : cluster)
          result_.thresholded[passed[member]] = result_.z[passed[member]];
      }
    }
    for (Cluster& cluster : result_.clusters) {
      cluster.significant =
          std::ranges::any_of(cluster.voxels, [&](auto i) { return result_.thresholded[i] != 0; });
    }
  }

  /// Keeps the peaks that SPM would list.
  void prune_peaks(std::vector<Peak>& peaks) const {
    const std::size_t max_count = options_.small_volume ? 16 : 3;
    const double apart_mm = options_.small_volume ? 4 : 8;
    const io::Grid& grid = result_.search.grid;
    std::vector<Peak> kept;
    for (const Peak& peak : peaks) {
      const auto is_far = [&](const Peak& other) {
        return io::compute_distance(grid.get_centre(peak.voxel), grid.get_centre(other.voxel)) > apart_mm;
      };
      if (kept.size() < max_count && std::ranges::all_of(kept, is_far)) kept.push_back(peak);
    }
    peaks = std::move(kept);
  }

  std::span<const TestDistribution* const> components_;
  const Options& options_;
  double height_;
  ClusterInferenceResult result_;
  Lattice lattice_;
  ClusterFinder finder_;
  std::vector<int> signs_;
  double sign_count_;
  std::vector<ZTable> tables_;
  std::vector<float> statistic_;
};

}  // namespace

space::Mask ClusterInferenceResult::make_cluster_mask() const {
  space::Mask mask{search.grid};
  for (const Cluster& cluster : clusters) {
    for (const std::uint32_t position : cluster.voxels) mask.voxels.push_back(search.voxels[position]);
  }
  std::ranges::sort(mask.voxels);
  return mask;
}

ClusterInferenceResult find_significant_clusters(std::span<const TestDistribution* const> components,
                                                 const Options& options, bool is_conjunction) {
  return Finder(components, options, is_conjunction).run_inference();
}

}  // namespace deltabold::inference
