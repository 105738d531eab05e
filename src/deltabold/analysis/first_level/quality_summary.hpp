#pragma once

#include <span>
#include <vector>

#include "deltabold/analysis/first_level/rows.hpp"

// Summaries of stored quality tables.
namespace deltabold::analysis {

/// The mean framewise displacement above which a run is flagged.
inline constexpr double high_motion_mm = 0.5;

/// Leaves `participant_id` and `session` empty.
ParticipantQualityRow aggregate_run_quality(std::span<const RunQualityRow> runs);

/// The study's medians, against which runs are flagged.
struct QualityMedians {
  double tsnr = not_available;
  double voxel_count = not_available;
};

QualityMedians compute_quality_medians(std::span<const RunQualityRow> runs);

struct QualityFlags {
  bool has_high_motion = false;
  bool has_high_censoring = false;
  bool has_low_tsnr = false;
  bool has_low_coverage = false;
};

/// A measure that is NaN sets no flag.
QualityFlags flag_run_quality(const RunQualityRow& run, const QualityMedians& medians);

/// The upper limit of a colour scale for tSNR: 1.6 times the participants' median, rounded up to a multiple
/// of 10.
double compute_tsnr_limit(std::span<const double> participant_tsnrs);

}  // namespace deltabold::analysis
