#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/design/participant_design.hpp"
#include "deltabold/io/nifti.hpp"
#include "deltabold/space/smoothing.hpp"

namespace deltabold::analysis {

struct NamedMask {
  std::string name;
  space::Mask mask;
};

struct MaskSpec {
  /// Whether SPM's intensity threshold applies, to the smoothed images.
  bool implicit_mask = false;
  space::Smoothing smoothing;
  SourceLocation rois_location;
};

/// One volume, which is read on demand.
struct ImageSource {
  SourceLocation location;
  std::function<io::Image()> read_image;
};

struct MaskInputs {
  /// For error messages.
  std::string participant_name;
  io::Grid grid;
  /// On any grid; positive in the brain.
  std::vector<ImageSource> mask_images;
  /// By run, the scan that find_first_kept_scan() selects. Read only if there is no mask image, or under
  /// `implicit_mask`.
  std::vector<ImageSource> first_scans;
  /// Returns the union of the ROIs to which the analysis is restricted, if any. May be empty.
  std::function<std::optional<space::Mask>()> load_roi_union;
};

/// The index, in the run's file, of the first scan that is neither a dummy volume nor censored.
std::size_t find_first_kept_scan(const design::RunNuisance& nuisance);

/// The voxels that are in the mask of every run. Throws an InputError if there are none.
space::Mask compute_analysis_mask(const MaskSpec& spec, const MaskInputs& inputs);

}  // namespace deltabold::analysis
