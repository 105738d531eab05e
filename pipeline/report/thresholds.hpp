#pragma once

#include "pipeline/group/tests.hpp"
#include "pipeline/report/content.hpp"

namespace deltabold::pipeline {

/// "clusters were formed at p < 0.001 ...". An F test is not signed.
std::string describe_threshold(const Threshold& threshold, bool is_signed);

/// The map of what survived the correction, which is absent if that could not be made.
inline std::string get_thresholded_map_path(const std::string& stem) {
  return stem + "_stat-z_desc-thresholded_statmap.nii.gz";
}

/// The column of a cluster table that holds the corrected p.
Column get_corrected_p_column(inference::Correction correction);

}  // namespace deltabold::pipeline
