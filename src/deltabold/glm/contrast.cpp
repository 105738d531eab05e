#include "deltabold/glm/contrast.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/glm/tile_kernels.hpp"
#include "deltabold/stats/distributions.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::glm {

using Eigen::Index;
using Eigen::MatrixXd;

namespace {

using Column = Eigen::Array<double, tile_width, 1>;  // a value for each voxel of a tile

/// What one run brings to a contrast.
struct RunPart {
  const RunFit* fit = nullptr;
  /// 0 in the rows that the run cannot estimate.
  Eigen::MatrixXf weights;
  /// Column m holds the rows' covariance matrix at unit variance under model m of the noise.
  MatrixXd covariances;
};

RunPart run_part(const RunFit& fit, const MatrixXd& weights) {
  RunPart part{&fit, weights.cast<float>(),
               MatrixXd::Zero(weights.rows() * weights.rows(), static_cast<Index>(fit.covariances.size()))};
  const MatrixXd transposed = weights.transpose();
  for (Index model = 0; model < part.covariances.cols(); ++model) {
    if (fit.covariances[model].size() == 0) continue;
    part.covariances.col(model) =
        stats::compute_product(weights, stats::compute_product(fit.covariances[model], transposed))
            .reshaped();
  }
  return part;
}

/// The averages of a contrast's rows over runs, and their covariance, in the voxels of one tile.
class TileAverage {
 public:
  explicit TileAverage(std::size_t rows)
      : rows_(rows),
        run_effects_(make_tile(rows)),
        weights_(rows),
        totals_(rows),
        effects_(rows),
        covariance_(rows * rows) {}

  void compute_tile(std::span<const RunPart> parts, std::size_t tile,
                    const std::vector<float>& common_variance, Combine combine) {
    for (std::vector<Column>* sums : {&totals_, &effects_, &covariance_})
      std::ranges::fill(*sums, Column::Zero());
    for (const RunPart& part : parts) {
      add_run(part, tile, combine == Combine::one_model ? common_variance : part.fit->variance, combine);
    }
    for (std::size_t i = 0; i < rows_; ++i) {
      effects_[i] /= totals_[i];
      for (std::size_t j = 0; j <= i; ++j) get_covariance(i, j) /= totals_[i] * totals_[j];
    }
  }

  const Column& get_effect(std::size_t row) const { return effects_[row]; }
  Column& get_covariance(std::size_t i, std::size_t j) { return covariance_[i * rows_ + j]; }

  /// Wald's statistic over the number of rows, by Gaussian elimination, which uses up the averages.
  Column compute_f_statistic() {
    Column sum = Column::Zero();
    for (std::size_t k = 0; k < rows_; ++k) {
      sum += effects_[k].square() / get_covariance(k, k);
      for (std::size_t i = k + 1; i < rows_; ++i) {
        const Column fraction = get_covariance(i, k) / get_covariance(k, k);
        effects_[i] -= fraction * effects_[k];
        for (std::size_t j = k + 1; j <= i; ++j) get_covariance(i, j) -= fraction * get_covariance(j, k);
      }
    }
    return sum / static_cast<double>(rows_);
  }

 private:
  void add_run(const RunPart& part, std::size_t tile, const std::vector<float>& variance, Combine combine) {
    multiply_tile(make_factor(part.weights), part.fit->betas.get_tile(tile), nullptr, run_effects_.data());
    Column noise;
    std::array<const double*, tile_width> unit;
    for (Index lane = 0; lane < noise.size(); ++lane) {
      const std::size_t voxel = std::min(tile * tile_width + lane, variance.size() - 1);
      noise[lane] = variance[voxel];
      unit[lane] = part.covariances.col(static_cast<Index>(part.fit->get_model_index(voxel))).data();
    }
    const auto run_covariance = [&](std::size_t i, std::size_t j) -> Column {
      return noise * Column::NullaryExpr([&](Index lane) { return unit[lane][i * rows_ + j]; });
    };
    for (std::size_t i = 0; i < rows_; ++i) {
      const bool estimable = !part.weights.row(static_cast<Index>(i)).isZero(0);
      weights_[i].fill(estimable ? 1 : 0);
      // Data without noise must not divide by 0.
      if (estimable && combine == Combine::precision)
        weights_[i] = run_covariance(i, i).max(1e-100).inverse();
      totals_[i] += weights_[i];
      effects_[i] +=
          weights_[i] * Eigen::Array<float, tile_width, 1>::Map(&run_effects_[i * tile_width]).cast<double>();
      for (std::size_t j = 0; j <= i; ++j)
        get_covariance(i, j) += weights_[i] * weights_[j] * run_covariance(i, j);
    }
  }

  std::size_t rows_;
  space::AlignedFloats run_effects_;
  std::vector<Column> weights_, totals_, effects_, covariance_;
};

std::vector<float> compute_common_variance(std::span<const RunFit> fits, double df) {
  std::vector<double> sum(fits[0].variance.size());
  for (const RunFit& fit : fits) {
    const double fraction = static_cast<double>(fit.model.get_df()) / df;
    for (std::size_t voxel = 0; voxel < sum.size(); ++voxel) sum[voxel] += fraction * fit.variance[voxel];
  }
  return {sum.begin(), sum.end()};
}

void store_tile(const Column& values, std::size_t tile, std::vector<float>& map) {
  const std::size_t first = tile * tile_width;
  std::copy_n(values.begin(), std::min(tile_width, map.size() - first), &map[first]);
}

}  // namespace

std::optional<ContrastMaps> test_contrast(std::span<const RunFit> fits, const ContrastWeights& weights,
                                          Statistic statistic, Combine combine) {
  if (fits.empty()) return std::nullopt;
  const Eigen::VectorXd sizes = stats::concatenate_columns(weights).cwiseAbs().rowwise().sum();
  if (sizes.size() == 0 || (sizes.array() == 0).any()) return std::nullopt;
  const auto row_count = static_cast<std::size_t>(sizes.size());

  const std::vector<float> blank(fits[0].variance.size());
  ContrastMaps maps{std::vector(row_count, blank), statistic == Statistic::t ? blank : std::vector<float>(),
                    blank};
  std::vector<RunPart> parts;
  for (std::size_t run = 0; run < fits.size(); ++run) {
    const bool contributes = !weights[run].isZero(0);
    if (contributes) parts.push_back(run_part(fits[run], weights[run]));
    if (contributes || combine == Combine::one_model)
      maps.df += static_cast<double>(fits[run].model.get_df());
  }
  const std::vector<float> variance =
      combine == Combine::one_model ? compute_common_variance(fits, maps.df) : std::vector<float>();

  for_each_tile_range(fits[0].betas.get_tile_count(), [&](std::size_t first, std::size_t last) {
    TileAverage average(row_count);
    for (std::size_t tile = first; tile < last; ++tile) {
      average.compute_tile(parts, tile, variance, combine);
      for (std::size_t row = 0; row < row_count; ++row)
        store_tile(average.get_effect(row), tile, maps.effects[row]);
      if (statistic == Statistic::f) {
        store_tile(average.compute_f_statistic(), tile, maps.statistic);
      } else {
        store_tile(average.get_covariance(0, 0), tile, maps.variance);
        store_tile(average.get_effect(0) / average.get_covariance(0, 0).sqrt(), tile, maps.statistic);
      }
    }
  });
  maps.z = statistic == Statistic::t
               ? stats::convert_t_to_z(maps.statistic, maps.df)
               : stats::convert_f_to_z(maps.statistic, static_cast<double>(row_count), maps.df);
  return maps;
}

}  // namespace deltabold::glm
