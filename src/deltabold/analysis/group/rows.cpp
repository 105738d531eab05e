#include "deltabold/analysis/group/rows.hpp"

namespace deltabold::analysis {

// The report reads a table of UncorrectedClusterRow as ClusterRow, so `significant` and `label` are optional.
std::span<const io::RowField<ClusterRow>> ClusterRow::list_fields() {
  static const io::RowField<ClusterRow> fields[]{
      {"set_p", &ClusterRow::set_p},
      {"set_c", &ClusterRow::set_c},
      {"cluster_p_fwe", &ClusterRow::cluster_p_fwe},
      {"cluster_q_fdr", &ClusterRow::cluster_q_fdr},
      {"cluster_k", &ClusterRow::cluster_k},
      {"cluster_p_unc", &ClusterRow::cluster_p_unc},
      {"peak_p_fwe", &ClusterRow::peak_p_fwe},
      {"peak_q_fdr", &ClusterRow::peak_q_fdr},
      {"peak_stat", &ClusterRow::peak_stat},
      {"peak_z", &ClusterRow::peak_z},
      {"peak_p_unc", &ClusterRow::peak_p_unc},
      {"x_mm", &ClusterRow::x_mm},
      {"y_mm", &ClusterRow::y_mm},
      {"z_mm", &ClusterRow::z_mm},
      {"sign", &ClusterRow::sign},
      {"cluster_p_perm", &ClusterRow::cluster_p_perm},
      {"cluster_mass", &ClusterRow::cluster_mass},
      {"cluster_mass_p_perm", &ClusterRow::cluster_mass_p_perm},
      {"peak_p_perm", &ClusterRow::peak_p_perm},
      {"peak_p_tfce", &ClusterRow::peak_p_tfce},
      {"significant", &ClusterRow::significant, true},
      {"label", &ClusterRow::label, true},
  };
  return fields;
}

std::span<const io::RowField<CoverageRow>> CoverageRow::list_fields() {
  static const io::RowField<CoverageRow> fields[]{
      {"participant_id", &CoverageRow::participant_id},
      {"covered", &CoverageRow::covered_count},
      {"lacking", &CoverageRow::missing_count},
      {"lost", &CoverageRow::dropped_count},
  };
  return fields;
}

io::Point get_peak_coordinates(const io::Grid& grid, std::size_t voxel) {
  return grid.is_oriented() ? grid.get_centre(voxel) : io::Point{not_available, not_available, not_available};
}

std::vector<ClusterRow> make_cluster_rows(const inference::ClusterInferenceResult& result,
                                          const std::function<std::string(const io::Point&)>& get_label) {
  std::vector<ClusterRow> rows;
  for (const inference::Cluster& cluster : result.clusters) {
    for (const inference::Peak& peak : cluster.peaks) {
      const io::Point mm = get_peak_coordinates(result.search.grid, peak.voxel);
      rows.push_back({.peak_p_fwe = peak.p_fwe,
                      .peak_q_fdr = peak.q_fdr,
                      .peak_stat = peak.statistic,
                      .peak_z = peak.z,
                      .peak_p_unc = peak.p_uncorrected,
                      .x_mm = mm[0],
                      .y_mm = mm[1],
                      .z_mm = mm[2],
                      .sign = cluster.sign,
                      .peak_p_perm = peak.p_permutation,
                      .peak_p_tfce = peak.p_tfce});
      ClusterRow& row = rows.back();
      if (get_label) row.label = get_label(mm);
      if (&peak != cluster.peaks.data()) continue;
      row.cluster_p_fwe = cluster.p_fwe;
      row.cluster_q_fdr = cluster.q_fdr;
      row.cluster_k = static_cast<double>(cluster.voxels.size());
      row.cluster_p_unc = cluster.p_uncorrected;
      row.cluster_p_perm = cluster.p_permutation;
      row.cluster_mass = cluster.mass;
      row.cluster_mass_p_perm = cluster.p_mass;
      if (!result.thresholded.empty()) row.significant = cluster.significant ? 1 : 0;
    }
  }
  if (!rows.empty()) {
    rows.front().set_p = result.set_p;
    rows.front().set_c = static_cast<double>(result.clusters.size());
  }
  return rows;
}

std::vector<CoverageRow> make_coverage_rows(const inference::Coverage& coverage, const Cohort& cohort) {
  std::vector<CoverageRow> rows;
  rows.reserve(cohort.participants.size());
  for (std::size_t i = 0; i < cohort.participants.size(); ++i) {
    const inference::SubjectCoverage& counts = coverage.subjects[i];
    rows.push_back(
        {cohort.participants[i].id, counts.covered_count, counts.missing_count, counts.dropped_count});
  }
  return rows;
}

}  // namespace deltabold::analysis
