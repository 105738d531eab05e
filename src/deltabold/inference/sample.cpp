#include "deltabold/inference/sample.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "deltabold/core/parallel.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::inference {
namespace {

/// A subject's maps, in which a voxel that any component lacks is NaN in all.
std::vector<float> read_jointly(const SubjectMaps& maps, std::size_t subject, std::vector<float>& variances) {
  std::vector<float> values = maps.read(subject);
  const std::size_t size = maps.grid.size();
  if (maps.read_variances) {
    variances = maps.read_variances(subject);
    for (std::size_t voxel = 0; voxel < size; ++voxel) {
      if (!(variances[voxel] > 0)) values[voxel] = not_available;
    }
  }
  for (std::size_t start = 0; start < values.size(); start += size) {
    for (std::size_t voxel = 0; voxel < size; ++voxel) {
      if (std::isfinite(values[start + voxel])) continue;
      for (std::size_t i = voxel; i < values.size(); i += size) values[i] = not_available;
    }
  }
  return values;
}

/// The first pass over the maps: counts who covers each voxel, and gives the voxels to analyse.
space::Mask measure_coverage(const SubjectMaps& maps, std::span<const int> groups, double fraction,
                             Coverage& coverage) {
  const std::size_t size = maps.grid.size();
  std::vector<std::vector<int>> counts(std::ranges::max(groups) + 1, std::vector<int>(size));
  std::vector<float> minimum(size, std::numeric_limits<float>::max());
  std::vector<float> maximum(size, std::numeric_limits<float>::lowest());
  std::mutex mutex;
  run_parallel_loop(maps.subjects, [&](std::size_t subject) {
    std::vector<float> variances;
    const std::vector<float> values = read_jointly(maps, subject, variances);
    const std::scoped_lock lock(mutex);
    for (std::size_t voxel = 0; voxel < size; ++voxel) {
      if (std::isnan(values[voxel])) continue;
      ++counts[groups[subject]][voxel];
      ++coverage.counts[voxel];
      ++coverage.subjects[subject].covered_count;
      minimum[voxel] = std::min(minimum[voxel], values[voxel]);
      maximum[voxel] = std::max(maximum[voxel], values[voxel]);
    }
  });
  std::vector<int> min_counts(counts.size());
  for (std::size_t group = 0; group < counts.size(); ++group) {
    min_counts[group] =
        static_cast<int>(compute_min_subject_count(fraction, std::ranges::count(groups, group)));
  }
  return space::make_mask(maps.grid, [&](std::size_t voxel) {
    for (std::size_t group = 0; group < counts.size(); ++group) {
      if (counts[group][voxel] < min_counts[group]) return false;
    }
    return minimum[voxel] < maximum[voxel];
  });
}

/// The median absolute value of a few hundred evenly spaced voxels; NaN if there are too few to tell.
double compute_scale(const space::Mask& mask, std::span<const float> values) {
  constexpr std::size_t min_voxel_count = 50;
  std::vector<double> magnitudes;
  for (std::size_t i = 0; i < mask.size(); i += 1 + mask.size() / 512) {
    const float magnitude = std::abs(values[mask.voxels[i]]);
    if (magnitude > 0) magnitudes.push_back(magnitude);
  }
  return magnitudes.size() < min_voxel_count ? not_available : stats::compute_quantile(magnitudes, 0.5);
}

}  // namespace

std::size_t compute_min_subject_count(double fraction, std::size_t count) {
  return static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(count) - 1e-9));
}

Sample load_sample(const SubjectMaps& maps, std::span<const int> groups, double fraction,
                   Coverage& coverage) {
  coverage = {std::vector<float>(maps.grid.size()), 0, std::vector<SubjectCoverage>(maps.subjects)};
  Sample sample{measure_coverage(maps, groups, fraction, coverage), maps.subjects, maps.components};
  sample.values.resize(sample.mask.size() * sample.get_stride());
  if (maps.read_variances) sample.variances.resize(sample.values.size());

  const std::vector<float> analysed = sample.mask.make_indicator();
  const auto subject_count = static_cast<float>(maps.subjects);
  // Most subjects have these, so those who lack them are worth naming.
  const space::Mask partially_covered = space::make_mask(maps.grid, [&](std::size_t voxel) {
    return coverage.counts[voxel] >= subject_count / 2 && coverage.counts[voxel] < subject_count;
  });
  coverage.dropped_count = std::ranges::count(partially_covered.gather_values(analysed), 0.0F);

  run_parallel_loop(maps.subjects, [&](std::size_t subject) {
    std::vector<float> variances;
    const std::vector<float> values = read_jointly(maps, subject, variances);
    for (std::size_t component = 0; component < maps.components; ++component) {
      for (std::size_t i = 0; i < sample.mask.size(); ++i) {
        sample.at(i)[component * maps.subjects + subject] =
            values[component * maps.grid.size() + sample.mask.voxels[i]];
      }
    }
    for (std::size_t i = 0; !variances.empty() && i < sample.mask.size(); ++i)
      sample.variances[i * maps.subjects + subject] = variances[sample.mask.voxels[i]];
    coverage.subjects[subject].scale = compute_scale(sample.mask, values);
    for (const std::uint32_t voxel : partially_covered.voxels) {
      if (!std::isnan(values[voxel])) continue;
      ++coverage.subjects[subject].missing_count;
      if (analysed[voxel] == 0) ++coverage.subjects[subject].dropped_count;
    }
  });
  return sample;
}

std::vector<std::size_t> find_scale_outliers(const Coverage& coverage) {
  constexpr double max_ratio = 4;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < coverage.subjects.size(); ++i) {
    if (coverage.subjects[i].scale > 0) order.push_back(i);
  }
  const auto get_scale = [&](std::size_t i) { return coverage.subjects[i].scale; };
  std::ranges::stable_sort(order, {}, get_scale);
  const auto has_gap_before = [&](auto at) { return get_scale(at[0]) > max_ratio * get_scale(at[-1]); };
  auto first = order.begin() + std::max<std::ptrdiff_t>(std::ssize(order) - 1, 0) / 2;
  auto end = order.empty() ? first : first + 1;
  while (first != order.begin() && !has_gap_before(first)) --first;
  while (end != order.end() && !has_gap_before(end)) ++end;
  order.erase(first, end);
  std::ranges::sort(order);
  return order;
}

}  // namespace deltabold::inference
