#pragma once

#include <functional>

#include "deltabold/analysis/first_level/run_source.hpp"
#include "pipeline/regressors/designs.hpp"

namespace deltabold::pipeline {

/// Reads one subject's images. Run indices are those of SubjectDesigns::runs. The arguments must outlive it,
/// and its const members are thread-safe.
class SubjectVoxels {
 public:
  SubjectVoxels(const Study& study, const Subject& subject, const std::vector<RunNuisance>& runs)
      : study_(study), subject_(subject), runs_(runs) {}

  const Run& get_run(std::size_t index) const { return subject_.runs[runs_[index].run]; }
  std::size_t get_scan_count(std::size_t index) const {
    return get_run(index).scan_count - runs_[index].dummy_volumes;
  }

  /// Of the images, masks and settings. SubjectDesigns::compute_fingerprint covers the nuisance.
  Fingerprint fingerprint_inputs() const;

  /// The voxels to read, as the designs' `load_mask` gives them.
  space::Mask load_mask() const;

  /// Reads from the images or the cache. `report_progress` receives the number of scans as they are read.
  analysis::RunSource make_run_source(std::size_t index, std::function<void(double)> report_progress) const;
  /// Reads the voxels of `mask` from that source, and prepares them for fitting.
  analysis::PreparedRun load_run(std::size_t index, const space::Mask& mask,
                                 const std::function<void(double)>& report_progress) const;

 private:
  analysis::RunData read_run_data(std::size_t index, const space::Mask& mask,
                                  const std::function<void(double)>& report_progress) const;

  const Study& study_;
  const Subject& subject_;
  const std::vector<RunNuisance>& runs_;
};

}  // namespace deltabold::pipeline
