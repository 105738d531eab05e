#include "deltabold/glm/run_data.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "deltabold/core/parallel.hpp"

namespace deltabold::glm {

namespace {

/// More than this would only wait for the thread that decompresses, or for memory.
constexpr int max_reader_count = 4;

}  // namespace

RunData read_run(io::VolumeReader& reader, std::size_t scans, const space::Mask& mask,
                 const ReadOptions& options) {
  RunData data{Series(scans, mask.size()), std::vector<double>(options.globals ? scans : 0)};
  const space::Smoother prototype(options.globals ? space::make_full_mask(mask.grid) : mask,
                                  options.smoothing);
  reader.set_voxel_range(prototype.get_source_begin(), prototype.get_source_end());
  std::atomic<bool> over = false;
  run_parallel_loop(std::min(get_thread_count(), max_reader_count), [&](std::size_t) {
    if (over) return;
    space::Smoother smoother = prototype;
    std::vector<float> smoothed(options.globals ? mask.grid.size() : mask.size());
    for (io::StoredVolume stored; reader.read_next_volume(stored);) {
      if (stored.scan < options.dummy_volumes) continue;
      const std::size_t scan = stored.scan - options.dummy_volumes;
      if (scan >= scans) throw std::runtime_error("an image changed while it was being read");
      smoother.smooth_volume(
          [&](std::size_t first, std::span<float> values) { stored.decode_values(first, values); }, smoothed);
      if (options.globals) {
        data.globals[scan] = compute_global_signal(smoothed);
        data.series.set_row(scan, mask.gather_values(smoothed));
      } else {
        data.series.set_row(scan, smoothed);
      }
      if (options.on_scan) options.on_scan();
    }
    over = true;
  });
  return data;
}

double compute_global_signal(std::span<const float> volume) {
  const double mean = space::compute_mean_above(volume, std::numeric_limits<float>::lowest());
  return space::compute_mean_above(volume, static_cast<float>(mean / 8));
}

space::Mask make_intensity_mask(const io::Grid& grid, std::span<const float> volume, double fraction) {
  double sum = 0, magnitude = 0;
  for (const float value : volume) {
    if (!std::isfinite(value)) continue;
    sum += value;
    magnitude += std::abs(value);
  }
  const bool demeaned = sum < magnitude / 2;
  const double threshold = demeaned ? 0 : fraction * compute_global_signal(volume);
  return space::make_mask(
      grid, [&](std::size_t i) { return (demeaned ? std::abs(volume[i]) : volume[i]) > threshold; });
}

}  // namespace deltabold::glm
