#pragma once

#include "deltabold/core/missing.hpp"
#include "deltabold/io/row_schema.hpp"

namespace deltabold::analysis {

/// A row of *_quality.tsv.
struct RunQualityRow {
  std::string run;
  std::size_t scan_count = 0;
  std::size_t censored_count = 0;
  double mean_fd = not_available;
  double max_fd = not_available;
  /// NaN for a run that was skipped.
  double voxel_count = not_available;
  double tsnr = not_available;
  double autocorrelation = not_available;
  std::size_t df = 0;

  static std::span<const io::RowField<RunQualityRow>> list_fields();
};

/// The fixed columns of *_trials.tsv. Both indices count from 1.
struct SingleTrialRow {
  std::size_t volume = 0;
  std::size_t events_row = 0;
  double onset = not_available;

  static std::span<const io::RowField<SingleTrialRow>> list_fields();
};

/// One participant's quality measures over all runs.
struct ParticipantQualityRow {
  std::string participant_id;
  std::string session;
  std::size_t run_count = 0;
  std::size_t censored_count = 0;
  double mean_fd = not_available;
  double max_fd = not_available;
  /// In the run that has fewest.
  double voxel_count = not_available;
  double tsnr = not_available;
  double autocorrelation = not_available;

  static std::span<const io::RowField<ParticipantQualityRow>> list_fields();
};

}  // namespace deltabold::analysis
