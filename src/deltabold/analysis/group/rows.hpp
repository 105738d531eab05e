#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/inference/cluster_inference.hpp"
#include "deltabold/io/row_schema.hpp"
#include "deltabold/study/cohort.hpp"

namespace deltabold::analysis {

/// A row of `*_clusters.tsv`: one peak. The set's values are in the table's first row only, and a cluster's
/// in the row of its highest peak; they are NaN elsewhere.
struct ClusterRow {
  double set_p = not_available;
  double set_c = not_available;
  double cluster_p_fwe = not_available;
  double cluster_q_fdr = not_available;
  double cluster_k = not_available;
  double cluster_p_unc = not_available;
  double peak_p_fwe = not_available;
  double peak_q_fdr = not_available;
  double peak_stat = not_available;
  double peak_z = not_available;
  double peak_p_unc = not_available;
  double x_mm = not_available;
  double y_mm = not_available;
  double z_mm = not_available;
  int sign = 1;
  double cluster_p_perm = not_available;
  double cluster_mass = not_available;
  double cluster_mass_p_perm = not_available;
  double peak_p_perm = not_available;
  double peak_p_tfce = not_available;
  /// 1 or 0; NaN if the correction is unavailable.
  double significant = not_available;
  /// The atlas label at the peak.
  std::string label = "n/a";

  static std::span<const io::RowField<ClusterRow>> list_fields();
};

/// A row of `*_coverage.tsv`. The counts are those of inference::SubjectCoverage.
struct CoverageRow {
  std::string participant_id;
  std::size_t covered_count = 0;
  std::size_t missing_count = 0;
  std::size_t dropped_count = 0;

  static std::span<const io::RowField<CoverageRow>> list_fields();
};

/// The voxel's centre in mm; NaN if `grid` has no orientation.
io::Point get_peak_coordinates(const io::Grid& grid, std::size_t voxel);

/// `get_label` looks a point up in an atlas, and may be empty.
std::vector<ClusterRow> make_cluster_rows(const inference::ClusterInferenceResult& result,
                                          const std::function<std::string(const io::Point&)>& get_label = {});

std::vector<CoverageRow> make_coverage_rows(const inference::Coverage& coverage, const Cohort& cohort);

}  // namespace deltabold::analysis
