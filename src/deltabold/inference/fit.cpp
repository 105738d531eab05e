#include "deltabold/inference/fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "deltabold/core/parallel.hpp"
#include "deltabold/inference/voxel_fit.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::inference {
namespace {

constexpr std::size_t block_size = 1024;

/// Replaces a voxel's data by the null model's residuals.
void store_residuals(const VoxelFit& voxel_fit, std::size_t voxel, Fit& fit) {
  const Dimensions& size = fit.maps.dimensions;
  Residuals& residuals = fit.residuals;
  Eigen::Map<Eigen::MatrixXf> stored(residuals.sample.at(voxel).data(), size.subject_count,
                                     size.component_count);
  residuals.missing[voxel] = voxel_fit.missing;
  if (size.is_mixed) std::ranges::copy(voxel_fit.weights, &residuals.weights[voxel * size.subject_count]);
  if (std::isnan(voxel_fit.statistic)) {
    stored.setZero();
    return;
  }
  const Eigen::MatrixXd& data = voxel_fit.null_residuals;
  stored = data.cast<float>();
  Eigen::Map<Eigen::MatrixXf>(&residuals.squares[voxel * size.component_count * size.component_count],
                              data.cols(), data.cols()) = data.transpose().lazyProduct(data).cast<float>();
}

void store_statistics(const VoxelFit& fit, std::size_t voxel, StatisticMaps& maps) {
  if (std::isnan(fit.statistic)) return;
  maps.effect[voxel] = static_cast<float>(fit.effect);
  maps.statistic[voxel] = static_cast<float>(fit.statistic);
  maps.df[voxel] = static_cast<float>(fit.df);
  for (std::size_t group = 0; group < fit.between_variances.size(); ++group)
    maps.between_variances[group][voxel] = static_cast<float>(fit.between_variances[group]);
}

/// Writes the residuals of some subjects, scaled to a variance of 1 in each component.
void write_standardised(const VoxelFit& fit, const Dimensions& size, std::span<const std::size_t> subjects,
                        float* result) {
  const double root_df = std::isnan(fit.statistic)
                             ? not_available
                             : std::sqrt(static_cast<double>(size.subject_count - size.column_count));
  for (Eigen::Index component = 0; component < fit.residuals.cols(); ++component) {
    for (const std::size_t subject : subjects)
      *result++ = static_cast<float>(root_df * fit.residuals(subject, component));
  }
}

std::vector<float> compute_z_scores(const StatisticMaps& maps) {
  const auto df1 = static_cast<double>(maps.dimensions.get_df1());
  const double full = maps.dimensions.compute_full_df();
  std::vector<float> z = df1 == 1 ? stats::convert_t_to_z(maps.statistic, full)
                                  : stats::convert_f_to_z(maps.statistic, df1, full);
  run_parallel_loop(z.size(), [&](std::size_t i) {
    if (maps.df[i] == static_cast<float>(full)) return;
    z[i] = static_cast<float>(df1 == 1 ? stats::convert_t_to_z(maps.statistic[i], maps.df[i])
                                       : stats::convert_f_to_z(maps.statistic[i], df1, maps.df[i]));
  });
  return z;
}

}  // namespace

Fit fit_model(Sample sample, const Model& model, const std::vector<double>& given_weights) {
  const Dimensions size = get_dimensions(model, sample.components, !sample.variances.empty());
  const std::size_t voxels = sample.mask.size();
  const bool complete = std::ranges::none_of(sample.values, [](float value) { return std::isnan(value); });
  const std::vector<double> weights = resolve_weights(model, size, given_weights);
  const std::vector<float> blank(voxels, not_available);
  Fit fit{model, {sample.mask, size, blank, blank, blank}};
  // Under mixed effects, each voxel's weights overwrite its variances.
  std::vector<float> stored_weights = std::exchange(sample.variances, {});
  if (size.is_mixed) {
    fit.maps.between_variances.assign(size.structure == VarianceStructure::by_group ? model.group_count : 1,
                                      blank);
  } else {
    stored_weights.assign(weights.begin(), weights.end());
  }
  fit.residuals = {std::move(sample), make_orthonormal_basis(model, weights).columns,
                   std::move(stored_weights),
                   std::vector<float>(voxels * size.component_count * size.component_count),
                   std::vector<std::vector<int>>(voxels)};

  StatisticMaps null_weighted = size.is_mixed ? fit.maps : StatisticMaps();
  const std::vector<std::size_t> sampled =
      complete ? select_smoothness_subjects(size.subject_count) : std::vector<std::size_t>();
  const std::size_t kept = sampled.size() * size.component_count;
  std::vector<float> standardised(voxels * kept);
  run_parallel_loop((voxels + block_size - 1) / block_size, [&](std::size_t block) {
    VoxelFit voxel_fit;
    Eigen::MatrixXd values;
    std::vector<double> variances(size.is_mixed ? size.subject_count : 0);
    for (std::size_t voxel = block * block_size; voxel < std::min(voxels, (block + 1) * block_size);
         ++voxel) {
      values = Eigen::Map<Eigen::MatrixXf>(fit.residuals.sample.at(voxel).data(), size.subject_count,
                                           size.component_count)
                   .cast<double>();
      std::copy_n(&fit.residuals.weights[voxel * variances.size()], variances.size(), variances.begin());
      fit_voxel(model, size, weights, values, variances, voxel_fit);
      store_statistics(voxel_fit, voxel, fit.maps);
      if (size.is_mixed) {
        fit_voxel(model, size, weights, values, variances, voxel_fit, VarianceSource::null_model);
        store_statistics(voxel_fit, voxel, null_weighted);
      }
      store_residuals(voxel_fit, voxel, fit);
      write_standardised(voxel_fit, size, sampled, standardised.data() + voxel * kept);
    }
  });
  fit.maps.z = compute_z_scores(size.is_mixed ? null_weighted : fit.maps);
  if (complete) {
    const auto subjects = static_cast<double>(size.subject_count);
    fit.maps.fwhm = estimate_fwhm(fit.maps.mask, standardised,
                                  subjects / (subjects - static_cast<double>(size.column_count)));
  }
  return fit;
}

}  // namespace deltabold::inference
