#include "pipeline/report/thresholds.hpp"

#include <fmt/core.h>

#include "deltabold/analysis/group/rows.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::ClusterRow;

using inference::Correction;
using inference::Sides;

struct CorrectionText {
  bool is_cluster_level = false;
  std::string rule;
  ColumnName column;
  std::string heading;
};

const CorrectionText& get_correction_text(Correction correction) {
  static const std::map<Correction, CorrectionText> all{
      {Correction::cluster_permutation,
       {true, "family-wise error on cluster extent, by permutation", &ClusterRow::cluster_p_perm,
        "Cluster p (FWE)"}},
      {Correction::cluster_mass,
       {true, "family-wise error on cluster mass, by permutation", &ClusterRow::cluster_mass_p_perm,
        "Mass p (FWE)"}},
      {Correction::peak_permutation,
       {false, "family-wise error, by permutation", &ClusterRow::peak_p_perm, "Peak p (FWE)"}},
      {Correction::tfce,
       {false, "family-wise error on threshold-free cluster enhancement, by permutation",
        &ClusterRow::peak_p_tfce, "TFCE p (FWE)"}},
      {Correction::cluster_fwe,
       {true, "family-wise error on cluster extent, by random-field theory", &ClusterRow::cluster_p_fwe,
        "Cluster p (FWE)"}},
      {Correction::cluster_fdr,
       {true, "the false discovery rate of clusters, by random-field theory", &ClusterRow::cluster_q_fdr,
        "Cluster q (FDR)"}},
      {Correction::peak_fwe,
       {false, "family-wise error, by random-field theory", &ClusterRow::peak_p_fwe, "Peak p (FWE)"}},
      {Correction::voxel_fdr, {false, "the false discovery rate"}},
      {Correction::none, {}}};
  return all.at(correction);
}

}  // namespace

std::string describe_threshold(const Threshold& threshold, bool is_signed) {
  const inference::Options& options = threshold.options;
  const CorrectionText& correction_text = get_correction_text(options.correction);
  const std::string height =
      fmt::format("p < {:g} (one-sided, z > {:.2f})", options.height, threshold.compute_height_z());
  const std::string corrected =
      fmt::format("p < {:g}, corrected for {}", options.alpha, correction_text.rule);
  std::string text = correction_text.rule.empty() ? fmt::format("voxels were kept at {}, uncorrected", height)
                     : correction_text.is_cluster_level
                         ? fmt::format("clusters were formed at {} and kept at {}", height, corrected)
                         : "voxels were kept at " + corrected;
  if (!threshold.small_volume.empty()) text += ", within the ROI " + threshold.small_volume;
  if (options.extent > 0) text += fmt::format(", with at least {} voxels to a cluster", options.extent);
  if (!is_signed) return text;
  return text + (options.sides == Sides::both       ? ", over both signs"
                 : options.sides == Sides::positive ? ", for positive effects only"
                                                    : ", for negative effects only");
}

Column get_corrected_p_column(Correction correction) {
  return {get_correction_text(correction).column, get_correction_text(correction).heading, Column::p};
}

}  // namespace deltabold::pipeline
