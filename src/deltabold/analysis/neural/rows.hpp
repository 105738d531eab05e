#pragma once

#include <span>
#include <string>

#include "deltabold/io/row_schema.hpp"

// The result rows of the neural analyses. A member `subject` is an index into NeuralSample, and not a column:
// the writer replaces it with participant_id and session.
namespace deltabold::analysis {

/// comparisons/values.tsv: the log evidence of one design in one subject and ROI.
struct DesignEvidenceRow {
  std::size_t subject = 0;
  std::string comparison;
  std::string roi;
  std::string design;
  double log_evidence = 0;
  std::string method;
  std::size_t voxel_count = 0;

  static std::span<const io::RowField<DesignEvidenceRow>> list_fields();
};

/// comparisons/selection.tsv: random-effects selection over participants.
struct DesignSelectionRow {
  std::string comparison;
  std::string roi;
  std::string design;
  std::size_t n = 0;
  double log_evidence = 0;
  double sem = 0;
  std::size_t win_count = 0;
  double frequency = 0;
  double exceedance = 0;
  double protected_exceedance = 0;
  double omnibus_risk = 0;
  bool is_left_out = false;
  bool is_circular = false;
  bool is_predictive = false;

  static std::span<const io::RowField<DesignSelectionRow>> list_fields();
};

/// best_dseg.tsv: the design that each label of the best-design map denotes.
struct DesignLabelRow {
  std::size_t index = 0;
  std::string name;

  static std::span<const io::RowField<DesignLabelRow>> list_fields();
};

/// The number of voxels in which a design is decisively the best.
struct DesignExtentRow {
  std::string design;
  std::size_t voxel_count = 0;

  static std::span<const io::RowField<DesignExtentRow>> list_fields();
};

/// sweeps/values.tsv. `value` is NaN for the fit with the estimated parameters.
struct SweepValueRow {
  std::size_t subject = 0;
  std::string sweep;
  std::string roi;
  double value = 0;
  double log_evidence = 0;
  double effect = 0;

  static std::span<const io::RowField<SweepValueRow>> list_fields();
};

/// sweeps/peaks.tsv: the behavioural estimate, and the grid value with the highest evidence.
struct SweepPeakRow {
  std::size_t subject = 0;
  std::string sweep;
  std::string roi;
  double fitted = 0;
  double peak = 0;
  double log_evidence = 0;
  std::size_t voxel_count = 0;

  static std::span<const io::RowField<SweepPeakRow>> list_fields();
};

/// sweeps/group.tsv. `value` is NaN for the fit with the estimated parameters.
struct SweepGroupRow {
  std::string sweep;
  std::string roi;
  std::string parameter;
  double value = 0;
  int n = 0;
  double log_evidence = 0;
  double sem = 0;
  double effect = 0;
  double ci_low = 0;
  double ci_high = 0;
  double t = 0;
  double p = 0;
  bool is_left_out = false;
  bool is_circular = false;
  double p_corrected = 0;

  static std::span<const io::RowField<SweepGroupRow>> list_fields();
};

/// time_courses/values.tsv: one subject's response at one level and time.
struct TimeCourseValueRow {
  std::size_t subject = 0;
  std::string time_course;
  std::string roi;
  std::string level;
  double time = 0;
  double value = 0;
  std::size_t event_count = 0;
  std::size_t voxel_count = 0;

  static std::span<const io::RowField<TimeCourseValueRow>> list_fields();
};

/// time_courses/group.tsv: the mean response over participants.
struct TimeCourseGroupRow {
  std::string time_course;
  std::string roi;
  std::string level;
  double time = 0;
  int n = 0;
  double mean = 0;
  double sem = 0;
  bool is_left_out = false;
  bool is_circular = false;

  static std::span<const io::RowField<TimeCourseGroupRow>> list_fields();
};

}  // namespace deltabold::analysis
