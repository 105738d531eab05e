#include "deltabold/inference/permutation.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "deltabold/inference/cluster_inference.hpp"
#include "deltabold/inference/relabelling.hpp"
#include "deltabold/inference/tfce.hpp"
#include "deltabold/inference/voxel_fit.hpp"
#include "deltabold/inference/z_table.hpp"
#include "deltabold/stats/distributions.hpp"
#include "tests/inference/samples.hpp"

namespace deltabold::inference {
namespace {

ClusterInferenceResult run_inference(const Sample& sample, const Model& model, const Options& options) {
  const TestDistribution evidence = compute_null_distribution(fit_model(sample, model), options);
  return find_significant_clusters(std::vector{&evidence}, options);
}

/// The largest extent, mass, peak and TFCE score.
std::array<double, 4> find_maxima(const ClusterInferenceResult& cluster_result) {
  std::array<double, 4> result{};
  for (const Cluster& cluster : cluster_result.clusters) {
    result[0] = std::max(result[0], static_cast<double>(cluster.voxels.size()));
    result[1] = std::max(result[1], cluster.mass);
    result[2] = std::max<double>(result[2], std::abs(cluster_result.z[cluster.voxels[0]]));
  }
  for (const float score : cluster_result.tfce) result[3] = std::max<double>(result[3], std::abs(score));
  return result;
}

/// Refits the model in double precision under every relabelling, and counts.
void expect_p_values_of_refitting(const Sample& sample, const Model& model, Sides sides) {
  const Options options{.height = 0.1, .sides = sides, .permutations = 200, .tfce = true};
  Options unpermuted = options;
  unpermuted.permutations = 0;
  Sample residuals = fit_model(sample, model).residuals.sample;
  const std::vector<double> weights = resolve_weights(model, get_dimensions(model, sample.components, false));
  for (std::size_t i = 0; i < sample.values.size(); ++i) {
    residuals.values[i] /= static_cast<float>(weights[i % sample.subjects]);
    if (std::isnan(sample.values[i])) residuals.values[i] = not_available;
  }
  const Relabellings relabellings(model, options.permutations, sides == Sides::both, options.seed);
  std::vector<std::array<double, 4>> null;
  for (std::size_t index = 0; index < relabellings.size(); ++index) {
    const Relabellings::Relabelling one = relabellings[index];
    Model relabelled = model;
    Sample flipped = residuals;
    for (std::size_t i = 0; i < flipped.values.size(); ++i)
      flipped.values[i] *= one.sign[i % sample.subjects];
    for (std::size_t j = 0; j < model.columns.size(); ++j) {
      for (std::size_t i = 0; i < sample.subjects; ++i)
        relabelled.columns[j].values[i] = model.columns[j].values[one.source[i]];
    }
    null.push_back(find_maxima(run_inference(flipped, relabelled, unpermuted)));
  }
  const ClusterInferenceResult cluster_result = run_inference(sample, model, options);
  ASSERT_FALSE(cluster_result.clusters.empty());
  for (const Cluster& cluster : cluster_result.clusters) {
    const std::uint32_t top = cluster.voxels[0];
    const std::array<double, 4> observed{static_cast<double>(cluster.voxels.size()), cluster.mass,
                                         std::abs(cluster_result.z[top]), std::abs(cluster_result.tfce[top])};
    const std::array<double, 4> p{cluster.p_permutation, cluster.p_mass, cluster.peaks[0].p_permutation,
                                  cluster.peaks[0].p_tfce};
    for (std::size_t measure = 0; measure < 4; ++measure) {
      const auto reached = std::ranges::count_if(null, [&](const auto& null_maxima) {
        return null_maxima[measure] >= observed[measure] * (1 - 1e-5);
      });
      // The null is in single precision, with z from a table, which can move one near tie.
      EXPECT_NEAR(p[measure] * static_cast<double>(null.size()), static_cast<double>(reached), 1.001)
          << "measure " << measure;
    }
  }
}

TEST(Permutation, GivesPValuesOfRefittingEveryKindOfModel) {
  struct Case {
    std::size_t subjects, groups;
    bool covariate;
    std::size_t adjust, components;
    Variance variance;
    Sides sides;
  };
  Random random(1, "refitting");
  for (const Case& test_case : {Case{7, 1, false, 0, 1, Variance::equal, Sides::both},
                                Case{12, 1, false, 1, 1, Variance::equal, Sides::positive},
                                Case{14, 1, true, 1, 1, Variance::equal, Sides::negative},
                                Case{9, 2, false, 0, 1, Variance::equal, Sides::both},
                                Case{20, 2, true, 0, 1, Variance::welch, Sides::both},
                                Case{15, 1, true, 1, 1, Variance::welch, Sides::positive},
                                Case{30, 3, true, 0, 1, Variance::welch, Sides::both},
                                Case{22, 2, false, 1, 2, Variance::welch, Sides::both},
                                Case{16, 1, true, 0, 2, Variance::welch, Sides::both},
                                Case{21, 3, false, 0, 1, Variance::welch, Sides::both},
                                Case{18, 3, false, 1, 2, Variance::equal, Sides::both},
                                Case{12, 1, false, 0, 3, Variance::equal, Sides::both}}) {
    SCOPED_TRACE(test_case.subjects);
    const Model model = make_model(make_random_terms(test_case.subjects, test_case.groups,
                                                     test_case.covariate, test_case.adjust, random),
                                   test_case.variance);
    expect_p_values_of_refitting(
        make_noise_sample({5, 4, 3}, test_case.subjects, test_case.components, 0.1, 0.03, random), model,
        test_case.sides);
  }
}

TEST(Permutation, MixedEffectsHoldFamilywiseErrorRate) {
  constexpr int study_count = 300, n = 12;
  Random random(7, "mixed");
  const Model model = make_model({std::vector<int>(n)}, Variance::welch);
  int error_count = 0;
  for (int study = 0; study < study_count; ++study) {
    Sample sample = make_noise_sample({5, 4, 3}, n, 1, 0, 0, random);
    for (std::size_t i = 0; i < sample.values.size(); ++i) {
      sample.variances.push_back(std::array{0.25F, 1.0F, 4.0F}[i % 3]);
      sample.values[i] *= std::sqrt(sample.variances[i] + 0.3F);
    }
    const ClusterInferenceResult cluster_result = run_inference(
        sample, model,
        {.correction = Correction::peak_permutation, .permutations = 59, .seed = random.draw_bits()});
    error_count += std::ranges::min(cluster_result.p) <= 0.05F ? 1 : 0;
  }
  // 15 are expected, with a standard deviation of 3.8. The full model's weights give about 40.
  EXPECT_NEAR(error_count, 15, 10);
}

TEST(Relabellings, AreEnumeratedExhaustivelyWhenFew) {
  Random random(2, "few");
  const auto count_distinct = [](const Relabellings& all) {
    std::set<std::pair<std::vector<int>, std::vector<float>>> seen;
    for (std::size_t i = 0; i < all.size(); ++i) seen.emplace(all[i].source, all[i].sign);
    return all.is_exact() && seen.size() == all.size() ? seen.size() : 0;
  };
  const Model mean = make_model(make_random_terms(8, 1, false, 0, random), Variance::equal);
  EXPECT_EQ(count_distinct({mean, 5000, false, 1}), 256);
  EXPECT_EQ(count_distinct({mean, 5000, true, 1}), 128);
  EXPECT_EQ(
      count_distinct({make_model(make_random_terms(8, 2, false, 0, random), Variance::equal), 70, true, 1}),
      70);
  EXPECT_EQ(
      count_distinct({make_model(make_random_terms(5, 1, true, 0, random), Variance::equal), 5000, true, 1}),
      120);
  EXPECT_FALSE(Relabellings(mean, 100, true, 1).is_exact());
  EXPECT_EQ(Relabellings(mean, 100, true, 1).size(), 101);
}

TEST(Conjunction, UsesMaximumPOverComponentNullDistributions) {
  Random random(3, "conjunction");
  const Model model = make_model(make_random_terms(12, 1, false, 0, random), Variance::equal);
  const Options options{.height = 0.05, .permutations = 300};
  const TestDistribution strong =
      compute_null_distribution(fit_model(make_noise_sample({8, 8, 8}, 12, 1, 3, 0, random), model), options);
  const TestDistribution weak = compute_null_distribution(
      fit_model(make_noise_sample({8, 8, 8}, 12, 1, 0.1, 0, random), model), options);
  const ClusterInferenceResult both = find_significant_clusters(std::vector{&strong, &weak}, options, true);
  const space::Mask expected = space::make_mask(both.search.grid, [&](std::size_t i) {
    return std::min(strong.maps.statistic[i], weak.maps.statistic[i]) > stats::compute_t_critical(0.05, 11);
  });
  ASSERT_FALSE(expected.empty());
  EXPECT_EQ(both.make_cluster_mask().voxels, expected.voxels);
  for (const Cluster& cluster : both.clusters) {
    const auto extent = static_cast<double>(cluster.voxels.size());
    EXPECT_EQ(cluster.p_permutation,
              std::max(strong.null.extent.compute_p(extent), weak.null.extent.compute_p(extent)));
  }
}

TEST(Tfce, EqualsSumOverHeightsOfClusterExtents) {
  Random random(4, "tfce");
  for (const io::Voxel& shape : {io::Voxel{19, 8, 7}, {1, 9, 9}, {9, 1, 9}, {2, 2, 30}}) {
    for (const int connectivity : {6, 18, 26}) {
      const space::Mask mask =
          space::make_mask({.shape = shape}, [&](std::size_t) { return random.chance(0.8); });
      std::vector<float> z(mask.size());
      random.fill_normal(z);
      const Lattice lattice(mask, connectivity);
      std::vector<double> expected(z.size());
      for (const int sign : {1, -1}) {
        for (int step = 1; step < 60; ++step) {
          for (const Voxels& cluster : ClusterFinder(lattice).find_clusters_above(z, step / 10.0)) {
            for (const std::uint32_t voxel : cluster)
              expected[voxel] += sign * std::sqrt(cluster.size()) * step * step / 100;
          }
        }
        for (float& value : z) value = -value;
      }
      const std::vector<float> both = Tfce(lattice, std::array{1, -1}).compute_scores(z);
      const std::vector<float> negative = Tfce(lattice, std::array{-1}).compute_scores(z);
      for (std::size_t i = 0; i < z.size(); ++i) {
        EXPECT_NEAR(both[i], expected[i], 1e-6 * (1 + std::abs(expected[i])));  // single precision
        EXPECT_EQ(negative[i], std::min(both[i], 0.0F));
      }
    }
  }
}

TEST(Clusters, FollowConnectivityWithoutWraparound) {
  const io::Grid grid{.shape = {4, 4, 4}};
  space::Mask mask{grid};
  for (const io::Voxel& at : {io::Voxel{3, 0, 0}, {0, 1, 0}, {0, 2, 0}, {1, 3, 0}, {2, 2, 1}})
    mask.voxels.push_back(grid.get_index(at));
  EXPECT_EQ(find_connected_components(mask, 6).size(), 4);
  EXPECT_EQ(find_connected_components(mask, 18).size(), 3);
  EXPECT_EQ(find_connected_components(mask, 26).size(), 2);
}

TEST(ZTable, IsWithinItsStatedError) {
  Random random(5, "table");
  const ZTable table({.subject_count = 30}, 3);
  for (int i = 0; i < 1000; ++i) {
    const auto t = static_cast<float>(random.draw_uniform(0, 15));
    const auto df = static_cast<float>(random.draw_uniform(3, 29));
    EXPECT_NEAR(table.to_z(t, df), stats::convert_t_to_z(t, df), 1e-3);
    EXPECT_NEAR(table.to_statistic(table.to_z(t, 29)), t, 1e-4);
  }
}

}  // namespace
}  // namespace deltabold::inference
