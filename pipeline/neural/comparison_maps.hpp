#pragma once

#include "pipeline/neural/subject_roi_masks.hpp"

namespace deltabold::pipeline {

/// These are relative to the output directory. `stat` is "logevidence", "frequency" or "pxp".
std::filesystem::path get_group_comparison_path(const std::string& comparison, const std::string& design,
                                                const std::string& stat);
std::filesystem::path get_best_design_path(const std::string& comparison);

/// Writes each subject's log evidence and the selection in every voxel, from the first level's likelihoods.
void write_comparison_maps(const SubjectRoiMasks& regions, Outputs& outputs);

}  // namespace deltabold::pipeline
