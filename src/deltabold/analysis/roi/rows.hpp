#pragma once

#include <map>
#include <span>
#include <string>

#include "deltabold/core/missing.hpp"
#include "deltabold/io/row_schema.hpp"

namespace deltabold::analysis {

/// A row of rois/regions.tsv.
struct RegionRow {
  std::string roi;
  std::size_t n_voxels = 0;
  double volume_mm3 = 0;
  /// The centroid.
  double x_mm = not_available;
  double y_mm = not_available;
  double z_mm = not_available;
  /// For a cluster, the tests that selected it.
  std::string chosen_by = "n/a";

  static std::span<const io::RowField<RegionRow>> list_fields();
};

/// A row of rois/values.tsv, after the columns that identify the subject.
struct RoiValueRow {
  /// An index into the study's subjects; not a column.
  std::size_t subject_index = 0;
  std::string roi;
  std::string effect;
  double value = not_available;
  std::size_t n_voxels = 0;
  /// `n_voxels` as a fraction of the ROI's.
  double coverage = not_available;
  /// In the cluster as selected without this participant. NaN for a fixed ROI.
  double value_left_out = not_available;
  double n_voxels_left_out = not_available;

  static std::span<const io::RowField<RoiValueRow>> list_fields();
};

/// A row of rois/tests.tsv.
struct RoiTestRow {
  std::string roi;
  std::string effect;
  std::string test;
  int n = 0;
  double estimate = not_available;
  double ci_low = not_available;
  double ci_high = not_available;
  double statistic = not_available;
  double df1 = not_available;
  double df2 = not_available;
  /// Holds under every scaling.
  double p = not_available;
  double p_corrected = not_available;
  bool is_left_out = false;
  bool is_circular = false;
  std::string decisive_participant = "n/a";
  /// `estimate` by scaling name, for the columns `estimate_<name>`.
  std::map<std::string, double> scaled_estimates;

  static std::span<const io::RowField<RoiTestRow>> list_fields();
};

/// A row of rois/correlations.tsv. The p values hold under every scaling.
struct CorrelationRow {
  std::string name;
  std::string roi;
  int n = 0;
  double r = not_available;
  double ci_low = not_available;
  double ci_high = not_available;
  double p = not_available;
  double p_corrected = not_available;
  double rho = not_available;
  double p_rho = not_available;
  double r_robust = not_available;
  double p_robust = not_available;
  double p_perm = not_available;
  bool is_circular = false;
  std::string effect;
  std::string with;
  bool is_left_out = false;
  std::string decisive_participant = "n/a";
  /// `r` by scaling name, for the columns `r_<name>`.
  std::map<std::string, double> scaled_estimates;

  static std::span<const io::RowField<CorrelationRow>> list_fields();
};

/// A row of rois/influence.tsv: one participant in one correlation. See roi::Influence.
struct InfluenceRow {
  std::string name;
  std::string roi;
  std::string participant_id;
  double value = not_available;
  double with = not_available;
  double r_without = not_available;
  double cooks_distance = not_available;
  double value_adjusted = not_available;
  double with_adjusted = not_available;

  static std::span<const io::RowField<InfluenceRow>> list_fields();
};

}  // namespace deltabold::analysis
