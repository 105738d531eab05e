#include "pipeline/regressors/roi_masks.hpp"

#include <fmt/core.h>

#include "pipeline/regions/catalog.hpp"

namespace deltabold::pipeline {

std::vector<NamedMask> list_roi_masks(const Study& study, const Run& run) {
  const FirstLevelConfig& config = study.config.first_level;
  if (config.rois.empty()) return {};
  RegionCatalog regions(study);
  const io::Grid grid = io::read_header(run.bold[0]).grid;
  std::vector<NamedMask> all;
  for (const std::string& name : config.rois) {
    bool has_voxels = false;
    for (const Region* region : regions.find_regions(name, config.get_location("rois"))) {
      if (region->config->is_cluster()) {
        throw InputError("invalid_config", config.get_location("rois"),
                         fmt::format("the ROI \"{}\" is a cluster, which is undefined before the fit", name),
                         "list only spheres, masks and atlases in first_level.rois");
      }
      all.push_back({region->name, regions.make_fixed_mask(*region, grid)});
      has_voxels |= !all.back().mask.empty();
    }
    if (!has_voxels) {
      throw InputError("empty_mask", config.get_location("rois"),
                       fmt::format("the ROI \"{}\" contains no voxel of the images", name),
                       "check its coordinates and size, and that it is in the images' space");
    }
  }
  return all;
}

std::optional<space::Mask> make_roi_union_mask(const Study& study, const Run& run) {
  std::optional<space::Mask> all;
  for (const NamedMask& roi : list_roi_masks(study, run))
    all = all ? space::unite_masks(*all, roi.mask) : roi.mask;
  return all;
}

}  // namespace deltabold::pipeline
