#pragma once

#include "pipeline/neural/subject_roi_masks.hpp"
#include "pipeline/regressors/designs.hpp"

namespace deltabold::pipeline {

/// Each ROI's mean in each scan, without drift and confounds: the files under rois/series.
class RoiSeries {
 public:
  /// Reads the images of those subjects whose series are not up to date, once for all `rois`.
  RoiSeries(const SubjectRoiMasks& regions, RegionList rois, Outputs& outputs);

  /// A source that reads the stored series of `rois`. It refers to this object.
  analysis::RoiSeriesSource make_source(const RegionList& rois) const;

  /// Of all series, and of `fingerprint_subject` for each selected subject, which is called in parallel.
  Fingerprint fingerprint_inputs(
      const std::function<Fingerprint(std::size_t subject)>& fingerprint_subject) const;

 private:
  const SubjectRoiMasks& regions_;
  RegionList rois_;
  std::filesystem::path output_;
  // By subject.
  std::vector<std::vector<std::size_t>> voxel_counts_;
  std::vector<Fingerprint> inputs_;
};

}  // namespace deltabold::pipeline
