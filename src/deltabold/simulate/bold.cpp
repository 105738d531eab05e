#include "deltabold/simulate/bold.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numbers>

#include "deltabold/space/smoothing.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::simulate {
namespace {

using Field = Eigen::ArrayXf;

constexpr double noise_fwhm_mm = 7;
constexpr double noise_time_constant_seconds = 2.5;
/// The share of the noise's variance that is smooth.
constexpr double smooth_fraction = 0.4;
constexpr float drift_percent = 1.5F;
/// Realignment leaves only this much of the change that a movement makes.
constexpr float residual_motion_fraction = 0.3F;

/// Normal deviates by table, five to a draw: a study needs a billion of them.
void fill_normal(std::span<float> values, Random& random) {
  constexpr int bits = 12;
  static const std::vector<float> quantiles = [] {
    std::vector<float> table(1 << bits);
    for (std::size_t i = 0; i < table.size(); ++i)
      table[i] = float(stats::compute_normal_critical((double(i) + 0.5) / double(table.size())));
    return table;
  }();
  for (std::size_t i = 0; i < values.size();) {
    std::uint64_t draw = random.draw_bits();
    for (const std::size_t end = std::min(i + 64 / bits, values.size()); i < end; ++i, draw >>= bits)
      values[i] = quantiles[draw % (1 << bits)];
  }
}

/// Fields of unit variance over the brain.
class SmoothFields {
 public:
  SmoothFields(const space::Mask& brain, double fwhm_mm)
      : smoother_(brain, {fwhm_mm}), white_(brain.grid.size()), field_(brain.size()) {}

  const Field& draw_next_field(Random& random) {
    fill_normal(white_, random);
    const auto read_source = [&](std::size_t first, std::span<float> values) {
      std::copy_n(&white_[first], values.size(), values.begin());
    };
    smoother_.smooth_volume(read_source, {field_.data(), std::size_t(field_.size())});
    if (gain_ == 0) gain_ = 1 / std::sqrt(field_.square().mean());
    return field_ *= gain_;
  }

 private:
  space::Smoother smoother_;
  std::vector<float> white_;
  Field field_;
  float gain_ = 0;
};

/// How each voxel changes with each motion parameter: the image's gradient along that movement.
Eigen::MatrixXf make_motion_maps(const Phantom& phantom) {
  const io::Grid& grid = phantom.brain.grid;
  const std::vector<float> image = phantom.brain.scatter_values(phantom.bold, 0);
  Eigen::MatrixXf maps(phantom.brain.size(), 6);
  for (Eigen::Index i = 0; i < maps.rows(); ++i) {
    const std::uint32_t index = phantom.brain.voxels[i];
    const io::Point at = grid.get_centre(index);
    const auto get_neighbour = [&](int axis, int step) {
      io::Voxel voxel = grid.get_voxel(index);
      voxel[axis] += step;
      return grid.contains(voxel) ? image[grid.get_index(voxel)] : 0.0F;
    };
    for (int axis = 0; axis < 3; ++axis)
      maps(i, axis) = (get_neighbour(axis, 1) - get_neighbour(axis, -1)) / float(2 * grid.affine[axis][axis]);
    for (int axis = 0; axis < 3; ++axis) {
      const int a = (axis + 1) % 3;
      const int b = (axis + 2) % 3;
      maps(i, 3 + axis) = float(at[a]) * maps(i, b) - float(at[b]) * maps(i, a);
    }
  }
  return residual_motion_fraction * maps;
}

}  // namespace

Motion simulate_motion(std::size_t scans, Random& random) {
  Motion motion(scans);
  for (std::size_t scan = 1; scan < scans; ++scan) {
    const double step_mm = random.chance(0.01) ? 0.2 : 0.02;
    for (std::size_t k = 0; k < 6; ++k)
      motion[scan][k] = 0.98 * motion[scan - 1][k] + random.draw_normal(0, k < 3 ? step_mm : step_mm / 60);
  }
  return motion;
}

void simulate_bold(const Phantom& phantom, const BoldRun& run, Random& random,
                   const std::function<void(std::span<const float>)>& write) {
  const space::Mask& brain = phantom.brain;
  const Field mean = Field::Map(phantom.bold.data(), Eigen::Index(brain.size()));
  const Eigen::MatrixXf moved = make_motion_maps(phantom);
  SmoothFields broad(brain, 25);
  const Field slope = drift_percent * broad.draw_next_field(random);
  const Field bend = drift_percent / 3 * broad.draw_next_field(random);

  const auto memory = float(std::exp(-run.tr / noise_time_constant_seconds));
  const auto smooth_sd = float(run.noise * std::sqrt(smooth_fraction));
  const auto white_sd = float(run.noise * std::sqrt(1 - smooth_fraction));
  SmoothFields innovations(brain, noise_fwhm_mm);
  Field smooth = innovations.draw_next_field(random);
  Field percent(mean.size());
  Eigen::VectorXf values(mean.size());
  std::vector<float> volume(brain.grid.size(), 0);
  for (std::size_t scan = 0; scan < run.motion.size(); ++scan) {
    const float time = float(scan) / float(run.motion.size()) - 0.5F;
    smooth = memory * smooth + std::sqrt(1 - memory * memory) * innovations.draw_next_field(random);
    fill_normal({percent.data(), brain.size()}, random);
    percent = white_sd * percent + smooth_sd * smooth + time * slope +
              std::cos(2 * std::numbers::pi_v<float> * time) * bend;
    for (const Response& response : run.responses) {
      for (const std::uint32_t voxel : response.voxels) percent[voxel] += float(response.time_course[scan]);
    }
    values = mean * (1 + 0.01F * percent);
    for (int k = 0; k < 6; ++k) values += float(run.motion[scan][k]) * moved.col(k);
    for (Eigen::Index i = 0; i < values.size(); ++i) volume[brain.voxels[i]] = values[i];
    write(volume);
  }
}

}  // namespace deltabold::simulate
