#pragma once

#include "deltabold/analysis/neural/roi_series.hpp"
#include "pipeline/group/regions.hpp"
#include "pipeline/regressors/layout.hpp"

namespace deltabold::pipeline {

using RegionList = std::vector<const Region*>;

/// Appends the elements of `more` that are not in `list`.
void add_regions(RegionList& list, const RegionList& more);

/// Throws an InputError at `location` unless the config has a design of that name with events.
DesignLayout find_design_layout(const Config& config, const std::string& name,
                                const SourceLocation& location);

/// Resolves ROI names, and reads the first-level masks that restrict each ROI in each subject.
class SubjectRoiMasks {
 public:
  /// `output` is the directory of the first-level maps. If it is unset, only names are resolved.
  SubjectRoiMasks(const Study& study, const ModelValues& values, std::optional<std::filesystem::path> output);

  const Study& get_study() const { return tests_.get_study(); }
  const ModelValues& get_values() const { return tests_.get_values(); }

  /// Resolves `names`, or all ROIs if it is empty, for `get_masks`. Not thread-safe.
  RegionList find_regions(const std::vector<std::string>& names, const Section& section);
  /// find_regions(), but throws an InputError if the result is empty.
  RegionList require_regions(const std::vector<std::string>& names, const Section& section);

  /// One of the first level's images: see get_subject_path().
  io::Image read_subject_image(std::size_t subject, const std::string& suffix) const;
  /// The voxels that the first level fitted.
  space::Mask read_fitted_mask(std::size_t subject) const;
  /// The subject's version of each of `regions`, within the fitted mask.
  std::vector<space::Mask> get_masks(const RegionList& regions, std::size_t subject) const;
  /// Of the names and of every selected subject's masks.
  void update_fingerprint(Fingerprint& fingerprint, const RegionList& regions) const;

  analysis::NeuralSample make_sample() const;
  bool is_circular(const Region& region) const { return resolved_masks_.at(&region).is_circular; }

 private:
  struct ResolvedMasks {
    analysis::RoiMaskVersions versions;
    bool is_circular = false;
  };

  std::optional<std::filesystem::path> output_;
  GroupTests tests_;
  Regions regions_;
  std::map<const Region*, ResolvedMasks> resolved_masks_;
};

}  // namespace deltabold::pipeline
