#include "deltabold/inference/leave_one_out.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/inference/fit.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::inference {

void LeaveOneOut::Moments::update_moments(double value, int weight) {
  if (!std::isfinite(value)) return;
  count += weight;
  const double step = weight * (value - mean);
  mean += step / count;
  squares += step * (value - mean);
}

LeaveOneOut::LeaveOneOut(SubjectMaps maps, double coverage, double height)
    : maps_(std::move(maps)), coverage_(coverage), moments_(maps_.grid.size()) {
  for (std::size_t count = 0; count <= maps_.subjects; ++count)
    critical_.push_back(stats::compute_t_critical(height, static_cast<double>(count) - 1));
  for (std::size_t subject = 0; subject < maps_.subjects; ++subject) {
    const std::vector<float> values = maps_.read(subject);
    for (std::size_t voxel = 0; voxel < moments_.size(); ++voxel)
      moments_[voxel].update_moments(values[voxel], 1);
  }
}

space::Mask LeaveOneOut::find_suprathreshold_voxels(std::size_t without, int sign) const {
  const std::vector<float> omitted_values =
      without < maps_.subjects ? maps_.read(without) : std::vector<float>();
  const std::size_t remaining = maps_.subjects - (omitted_values.empty() ? 0 : 1);
  const int min_count = std::max(2, static_cast<int>(compute_min_subject_count(coverage_, remaining)));
  return space::make_mask(maps_.grid, [&](std::size_t voxel) {
    Moments rest = moments_[voxel];
    if (!omitted_values.empty()) rest.update_moments(omitted_values[voxel], -1);
    if (rest.count < min_count || !(rest.squares > 1e-12 * rest.mean * rest.mean)) return false;
    return sign * rest.mean > critical_[rest.count] * std::sqrt(rest.squares / (rest.count - 1) / rest.count);
  });
}

std::vector<space::Mask> find_left_out_excursions(const Sample& sample, const Model& model, double height,
                                                  int sign, std::size_t max_fold_count) {
  const double critical_z = stats::compute_normal_critical(height);
  Model refitted = model;
  // SPM's pooled variances were estimated from all subjects.
  if (refitted.variance == Variance::spm) refitted.variance = Variance::welch;
  const auto find_excursion = [&](Sample remaining) {
    const StatisticMaps maps = fit_model(std::move(remaining), refitted).maps;
    const std::vector<float> z = maps.mask.scatter_values(maps.z);
    return space::make_mask(
        maps.mask.grid, [&](std::size_t voxel) { return static_cast<float>(sign) * z[voxel] > critical_z; });
  };
  std::vector<space::Mask> excursions(sample.subjects + 1);
  for (std::size_t fold = 0; fold < std::min(sample.subjects, max_fold_count); ++fold) {
    Sample remaining = sample;
    for (std::size_t start = 0; start < remaining.values.size(); start += sample.subjects) {
      for (std::size_t subject = fold; subject < sample.subjects; subject += max_fold_count)
        remaining.values[start + subject] = not_available;
    }
    excursions[fold] = find_excursion(std::move(remaining));
  }
  for (std::size_t subject = max_fold_count; subject < sample.subjects; ++subject)
    excursions[subject] = excursions[subject % max_fold_count];
  excursions.back() = find_excursion(sample);
  return excursions;
}

}  // namespace deltabold::inference
