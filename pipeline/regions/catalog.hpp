#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "deltabold/space/mask.hpp"
#include "pipeline/load/study.hpp"
#include "pipeline/regions/atlas.hpp"

namespace deltabold::pipeline {

/// An ROI of the config, or one label of an atlas.
struct Region {
  std::string name;
  const RoiConfig* config = nullptr;
  /// The ROI's name in the config.
  std::string entry;
  /// The atlas labels whose union it is.
  std::vector<float> labels;

  bool is_cluster() const { return config->is_cluster(); }
};

/// Throws unless `grid` has a qform or an sform.
void require_orientation(const RoiConfig& config, const io::Grid& grid);

/// The study's ROIs by name, and the geometry of those that do not depend on the data. Not thread-safe.
class RegionCatalog {
 public:
  /// Reads the masks and atlases, and checks the ROIs' names and spaces.
  explicit RegionCatalog(const Study& study);

  const std::vector<Region>& get_regions() const { return regions_; }
  /// The ROI of that name, or all labels of the atlas of that name.
  std::vector<const Region*> find_regions(const std::string& name, const SourceLocation& location) const;
  const Region& find_single_region(const std::string& name, const SourceLocation& location) const;

  /// The voxels of `grid` in a sphere, mask or atlas label. `region` must not be a cluster.
  space::Mask make_fixed_mask(const Region& region, const io::Grid& grid);

 protected:
  RegionCatalog() = default;

  /// Adds each valid ROI of the config, and collects the errors of the others.
  void add_entries(const Study& study, ErrorCollector& errors);
  /// Applies `config.inside`.
  space::Mask restrict_mask(const space::Mask& mask, const RoiConfig& config) const;
  void add_image_files(Fingerprint& fingerprint) const;

 private:
  void add_entry(const Study& study, const Entry<RoiConfig>& entry);
  void add_labels(Region region, Diagnostics& diagnostics);
  const std::vector<float>& get_resampled_image(const std::filesystem::path& file, const io::Grid& grid);

  std::vector<Region> regions_;
  std::map<std::filesystem::path, io::Image> images_;
  /// By image and names table. Their images are in `images_`.
  std::map<std::pair<std::filesystem::path, std::filesystem::path>, Atlas> atlases_;
  /// The image that was resampled last, on the grid that it was resampled to.
  std::pair<std::filesystem::path, io::Image> last_resampled_;
};

}  // namespace deltabold::pipeline
