#pragma once

#include <optional>

#include "deltabold/analysis/design/mask.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

using analysis::NamedMask;

/// Each ROI under `first_level.rois`, and each label of an atlas there, as `make_roi_union_mask` finds them.
std::vector<NamedMask> list_roi_masks(const Study& study, const Run& run);

/// The voxels of the ROIs under `first_level.rois`, on the grid of that run's images; nullopt
/// without that key. Throws an InputError for an ROI that is unknown, empty or defined by the data.
std::optional<space::Mask> make_roi_union_mask(const Study& study, const Run& run);

}  // namespace deltabold::pipeline
