#include "pipeline/regions/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/roi/region.hpp"
#include "pipeline/load/space.hpp"

namespace deltabold::pipeline {

namespace fs = std::filesystem;
using space::Mask;

void require_orientation(const RoiConfig& config, const io::Grid& grid) {
  if (!grid.is_oriented()) {
    throw InputError(
        "malformed_file", config.get_location(),
        "the maps have neither a qform nor an sform, so the ROI cannot be mapped to their voxels",
        "save the images as NIfTI with their orientation");
  }
}

RegionCatalog::RegionCatalog(const Study& study) {
  ErrorCollector errors;
  add_entries(study, errors);
  errors.throw_errors();
}

void RegionCatalog::add_entries(const Study& study, ErrorCollector& errors) {
  errors.try_action([&] { check_names(study.config.rois); });
  for (const Entry<RoiConfig>& entry : study.config.rois) errors.try_action([&] { add_entry(study, entry); });
}

void RegionCatalog::add_entry(const Study& study, const Entry<RoiConfig>& entry) {
  const RoiConfig& config = entry.value;
  if (!config.is_cluster()) {
    const fs::path& file = config.mask.empty() ? config.labels : config.mask;
    check_space(study, config.space.empty() ? find_space(file) : config.space, config.get_location());
  }
  for (const fs::path& file : {config.mask, config.get_side() == 0 ? fs::path(config.inside) : fs::path()}) {
    if (!file.empty() && !images_.contains(file))
      images_[file] = read_oriented_image(file, *study.options.diagnostics);
  }
  Region region{entry.name, &config, entry.name};
  if (!config.labels.empty()) return add_labels(std::move(region), *study.options.diagnostics);
  regions_.push_back(std::move(region));
}

void RegionCatalog::add_labels(Region region, Diagnostics& diagnostics) {
  const RoiConfig& config = *region.config;
  const auto [entry, is_new] =
      atlases_.try_emplace({config.labels, config.names}, config.labels, config.names, diagnostics);
  Atlas& atlas = entry->second;
  if (is_new) images_[config.labels] = std::move(atlas.image);
  if (atlas.names.empty())
    throw InputError("insufficient_data", {config.labels}, "the atlas has no labels", "check the file");
  for (const auto& [label, name] : atlas.names) {
    if (config.label.empty()) regions_.push_back({region.name + "." + name, &config, region.entry, {label}});
  }
  region.labels.reserve(config.label.size());
  for (const std::string& name : config.label)
    region.labels.push_back(atlas.find_label(name, config.get_location("label")));
  if (!config.label.empty()) regions_.push_back(std::move(region));
}

std::vector<const Region*> RegionCatalog::find_regions(const std::string& name,
                                                       const SourceLocation& location) const {
  std::vector<const Region*> matches;
  for (const Region& region : regions_) {
    if (region.name == name || region.entry == name) matches.push_back(&region);
  }
  if (!matches.empty()) return matches;
  std::vector<std::string> known_names(regions_.size());
  std::ranges::transform(regions_, known_names.begin(), &Region::name);
  throw InputError("unknown_name", location, fmt::format("there is no ROI \"{}\" under rois", name),
                   suggest_name(name, known_names));
}

const Region& RegionCatalog::find_single_region(const std::string& name,
                                                const SourceLocation& location) const {
  const std::vector<const Region*> matches = find_regions(name, location);
  if (matches.size() == 1) return *matches.front();
  throw InputError(
      "ambiguous_name", location,
      fmt::format("\"{}\" is {} ROIs, but exactly 1 is required", name, matches.size()),
      fmt::format("name one, such as {}, or combine labels with the ROI's key label", matches.front()->name));
}

const std::vector<float>& RegionCatalog::get_resampled_image(const fs::path& file, const io::Grid& grid) {
  if (last_resampled_.first != file || !last_resampled_.second.grid.is_same_grid(grid))
    last_resampled_ = {file, {grid, 1, roi::resample_image(images_.at(file), grid)}};
  return last_resampled_.second.values;
}

Mask RegionCatalog::restrict_mask(const Mask& mask, const RoiConfig& config) const {
  if (config.inside.empty()) return mask;
  return config.get_side() != 0 ? roi::restrict_to_hemisphere(mask, config.get_side())
                                : roi::restrict_to_image(mask, images_.at(config.inside));
}

Mask RegionCatalog::make_fixed_mask(const Region& region, const io::Grid& grid) {
  const RoiConfig& config = *region.config;
  require_orientation(config, grid);
  if (!config.sphere.empty())
    return restrict_mask(roi::make_sphere(grid, {config.sphere[0], config.sphere[1], config.sphere[2]},
                                          config.radius.value_or(0)),
                         config);
  const std::vector<float>& values =
      get_resampled_image(config.mask.empty() ? config.labels : config.mask, grid);
  const auto is_member = [&](std::size_t voxel) {
    return region.labels.empty() ? values[voxel] > config.above.value_or(0)
                                 : std::ranges::count(region.labels, values[voxel]) > 0;
  };
  return restrict_mask(space::make_mask(grid, is_member), config);
}

void RegionCatalog::add_image_files(Fingerprint& fingerprint) const {
  for (const auto& image : images_) fingerprint.add_file(image.first);
}

}  // namespace deltabold::pipeline
