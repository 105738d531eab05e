#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "deltabold/analysis/roi/sample.hpp"
#include "pipeline/group/regions.hpp"

namespace deltabold::pipeline {

/// The inputs of ROI tests and correlations. The vectors are in the order of Regions::get_regions().
struct RoiValues {
  std::vector<analysis::RoiSelection> selections;
  /// By effect name. F contrasts have none.
  std::map<std::string, std::vector<analysis::RoiAverages>> averages;

  analysis::RoiEffect get_roi_effect(const Effect& effect, std::size_t region_index) const {
    return {selections[region_index], averages.at(effect.get_name())[region_index]};
  }
};

/// Averages every t contrast in every region, and writes rois/values.tsv, rois/regions.tsv and the masks.
/// `output_directory` holds the first level's results.
RoiValues extract_values(GroupTests& tests, Regions& regions, const std::filesystem::path& output_directory,
                         StepWriter& writer, Diagnostics& diagnostics);

/// Adds the images by which extract_values weights voxels.
void add_intensity_images(Fingerprint& fingerprint, GroupTests& tests,
                          const std::filesystem::path& output_directory);

}  // namespace deltabold::pipeline
