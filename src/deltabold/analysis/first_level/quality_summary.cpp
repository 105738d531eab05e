#include "deltabold/analysis/first_level/quality_summary.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

std::vector<double> get_column(std::span<const RunQualityRow> runs, double RunQualityRow::*member) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), member);
  return values;
}

}  // namespace

ParticipantQualityRow aggregate_run_quality(std::span<const RunQualityRow> runs) {
  const auto compute_mean = [&](double RunQualityRow::*member) {
    return stats::summarise_values(get_column(runs, member)).mean;
  };
  ParticipantQualityRow row{.run_count = runs.size(),
                            .mean_fd = compute_mean(&RunQualityRow::mean_fd),
                            .tsnr = compute_mean(&RunQualityRow::tsnr),
                            .autocorrelation = compute_mean(&RunQualityRow::autocorrelation)};
  for (const RunQualityRow& run : runs) {
    row.censored_count += run.censored_count;
    row.max_fd = std::fmax(row.max_fd, run.max_fd);
    row.voxel_count = std::fmin(row.voxel_count, run.voxel_count);
  }
  return row;
}

QualityMedians compute_quality_medians(std::span<const RunQualityRow> runs) {
  return {stats::compute_quantile(get_column(runs, &RunQualityRow::tsnr), 0.5),
          stats::compute_quantile(get_column(runs, &RunQualityRow::voxel_count), 0.5)};
}

QualityFlags flag_run_quality(const RunQualityRow& run, const QualityMedians& medians) {
  constexpr double max_censored_fraction = 0.2;
  constexpr double min_relative_tsnr = 0.6;
  constexpr double min_relative_voxel_count = 0.8;
  return {.has_high_motion = run.mean_fd > high_motion_mm,
          .has_high_censoring = double(run.censored_count) > max_censored_fraction * double(run.scan_count),
          .has_low_tsnr = run.tsnr < min_relative_tsnr * medians.tsnr,
          .has_low_coverage = run.voxel_count < min_relative_voxel_count * medians.voxel_count};
}

double compute_tsnr_limit(std::span<const double> participant_tsnrs) {
  return 10 * std::ceil(0.16 * std::fmax(stats::compute_quantile(participant_tsnrs, 0.5), 1));
}

}  // namespace deltabold::analysis
