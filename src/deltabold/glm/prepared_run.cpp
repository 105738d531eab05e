#include "deltabold/glm/prepared_run.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "deltabold/glm/projection.hpp"

namespace deltabold::glm {

namespace {

struct Moments {
  Lanes offset;  // the mean of what is left in the tile
  Lanes mean, variance;
};

/// Subtracts the first kept scan, which is exact for a constant voxel and leaves small numbers to sum.
Moments shift_and_measure(float* tile, const Nuisance& nuisance, std::size_t first_kept,
                          const Eigen::RowVectorXf& averaging) {
  Lanes origin, ones;
  std::copy_n(tile + first_kept * tile_width, tile_width, origin.begin());
  ones.fill(1);
  rescale_tile(tile, nuisance.kept, origin, ones);
  Moments moments;
  const std::size_t scans = nuisance.kept.size();
  multiply_tile({averaging.data(), 1, scans, 1}, tile, nullptr, moments.offset.data());
  moments.variance = compute_dot_products(tile, tile, scans);
  for (std::size_t lane = 0; lane < tile_width; ++lane) {
    moments.mean[lane] = origin[lane] + moments.offset[lane];
    moments.variance[lane] =
        moments.variance[lane] * averaging[0] - moments.offset[lane] * moments.offset[lane];
  }
  return moments;
}

using Counts = std::array<int, tile_width>;

/// For each lane, the number of kept scans in which it is too dark for SPM.
Counts count_subthreshold_scans(const float* tile, const std::vector<Eigen::Index>& kept,
                                const std::vector<double>& globals) {
  Counts counts{};
  for (const Eigen::Index scan : kept) {
    const double exact = spm_mask_threshold * globals[scan];
    const auto nearest = static_cast<float>(exact);
    const float threshold = nearest > exact ? std::nextafter(nearest, -INFINITY) : nearest;
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
      counts[lane] += static_cast<int>(!(tile[scan * tile_width + lane] > threshold));
    }
  }
  return counts;
}

float compute_common_gain(const std::vector<double>& globals, const std::vector<Eigen::Index>& kept,
                          Scaling scaling) {
  if (scaling != Scaling::global) return 1;
  double sum = 0;
  for (const Eigen::Index scan : kept) sum += globals[scan];
  return static_cast<float>(100 * static_cast<double>(kept.size()) / sum);
}

}  // namespace

PreparedRun prepare_run(RunData data, Nuisance nuisance, double tr, const PrepareOptions& options) {
  PreparedRun run{std::move(data.series), {}, std::move(nuisance), tr};
  const std::vector<Eigen::Index> kept = run.nuisance.list_kept_scans();
  const Eigen::RowVectorXf averaging =
      Eigen::RowVectorXf::Constant(run.nuisance.get_scan_count(), 1 / static_cast<float>(kept.size()));
  const float run_gain = compute_common_gain(data.globals, kept, options.scaling);
  const Projection nuisance_part(options.remove_nuisance ? LinearModel({}, run.nuisance).get_basis()
                                                         : Eigen::MatrixXd());
  run.removed_rank = nuisance_part.get_rank();
  run.usable.resize(run.series.get_voxel_count());
  run.mean.resize(run.series.get_voxel_count());
  run.deviation.resize(run.series.get_voxel_count());

  std::atomic<std::size_t> varying = 0, centred = 0;
  for_each_tile_range(run.series.get_tile_count(), [&](std::size_t first, std::size_t last) {
    space::AlignedFloats coefficients = make_tile(nuisance_part.get_rank());
    std::size_t varying_here = 0, centred_here = 0;
    for (std::size_t index = first; index < last; ++index) {
      float* const tile = run.series.get_tile(index);
      const Counts dark =
          options.implicit_mask ? count_subthreshold_scans(tile, kept, data.globals) : Counts{};
      const Moments moments = shift_and_measure(tile, run.nuisance, kept.at(0), averaging);
      Lanes gains{};
      for (std::size_t lane = 0; lane < tile_width; ++lane) {
        if (!std::isfinite(moments.variance[lane]) || moments.variance[lane] <= 0) continue;
        ++varying_here;
        const std::size_t voxel = index * tile_width + lane;  // lanes past the last voxel are constant
        run.mean[voxel] = moments.mean[lane];
        run.deviation[voxel] = std::sqrt(moments.variance[lane]);
        if (run.mean[voxel] < run.deviation[voxel]) ++centred_here;
        const float gain = options.scaling == Scaling::percent ? 100 / moments.mean[lane] : run_gain;
        if (dark[lane] > 0 || !std::isfinite(gain) || gain <= 0) continue;
        gains[lane] = gain;
        run.usable[voxel] = 1;
      }
      rescale_tile(tile, run.nuisance.kept, moments.offset, gains);
      nuisance_part.decompose_tile(tile, coefficients.data(), tile);
    }
    varying += varying_here;
    centred += centred_here;
  });
  run.is_likely_demeaned = 3 * centred > varying;
  return run;
}

}  // namespace deltabold::glm
