#include "pipeline/neural/subject_roi_masks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "pipeline/first_level/design_writer.hpp"
#include "pipeline/neural/subject_loops.hpp"

namespace deltabold::pipeline {

using space::Mask;

void add_regions(RegionList& list, const RegionList& more) {
  for (const Region* region : more) {
    if (std::ranges::count(list, region) == 0) list.push_back(region);
  }
}

DesignLayout find_design_layout(const Config& config, const std::string& name,
                                const SourceLocation& location) {
  std::vector<std::string> known;
  for (DesignLayout& layout : make_design_layouts(config)) {
    if (layout.name == name) return std::move(layout);
    known.push_back(layout.name);
  }
  if (find_entry(config.designs, name) != nullptr) {
    throw InputError(
        "invalid_config", location,
        fmt::format("the design \"{}\" consists of precomputed maps, which cannot be refitted", name),
        "name a design with events");
  }
  throw InputError("unknown_name", location, fmt::format("there is no design \"{}\"", name),
                   suggest_name(name, known));
}

SubjectRoiMasks::SubjectRoiMasks(const Study& study, const ModelValues& values,
                                 std::optional<std::filesystem::path> output)
    : output_(std::move(output)), tests_(study, values, output_), regions_(tests_) {}

RegionList SubjectRoiMasks::find_regions(const std::vector<std::string>& names, const Section& section) {
  RegionList list;
  for (const std::string& name : names.empty() ? list_entry_names(get_study().config.rois) : names)
    add_regions(list, regions_.find_regions(name, section.get_location("rois")));
  if (!output_ || list.empty()) return list;
  const io::Grid grid = read_fitted_mask(get_study().list_selected_subjects().front()).grid;
  for (const Region* region : list) {
    if (!resolved_masks_.contains(region))
      resolved_masks_[region] = {{region->is_cluster(), regions_.make_mask(*region, grid),
                                  regions_.make_leave_one_out_masks(*region)},
                                 region->is_cluster() && !regions_.is_significant(*region, *output_)};
  }
  return list;
}

RegionList SubjectRoiMasks::require_regions(const std::vector<std::string>& names, const Section& section) {
  RegionList list = find_regions(names, section);
  if (!list.empty()) return list;
  throw InputError("invalid_config", section.get_location(),
                   "a sweep or time course requires at least 1 ROI, but rois is empty",
                   "define an ROI, as in rois: {striatum: {sphere: [12, 10, -6], radius: 8}}");
}

io::Image SubjectRoiMasks::read_subject_image(std::size_t subject, const std::string& suffix) const {
  // Every design has the same voxels.
  const std::string design = make_design_layouts(get_study().config).at(0).name;
  return io::read_volume(output_.value_or("") /
                         get_subject_path(get_study(), get_study().subjects[subject], design, suffix));
}

Mask SubjectRoiMasks::read_fitted_mask(std::size_t subject) const {
  const io::Image image = read_subject_image(subject, "mask.nii.gz");
  return space::make_positive_mask(image.grid, image.values);
}

std::vector<Mask> SubjectRoiMasks::get_masks(const RegionList& regions, std::size_t subject) const {
  const Mask fitted_mask = read_fitted_mask(subject);
  const std::string participant_id = get_study().subjects[subject].get_id();
  std::vector<Mask> masks;
  masks.reserve(regions.size());
  for (const Region* region : regions)
    masks.push_back(resolved_masks_.at(region).versions.make_participant_mask(participant_id, fitted_mask));
  return masks;
}

void SubjectRoiMasks::update_fingerprint(Fingerprint& fingerprint, const RegionList& regions) const {
  for (const Region* region : regions)
    fingerprint.add_text(region->name)
        .add_number(region->is_cluster() ? 1 : 0)
        .add_number(is_circular(*region) ? 1 : 0);
  add_each_subject(fingerprint, get_study(), [&](std::size_t subject) {
    Fingerprint subject_fingerprint = Fingerprint().add_text(get_study().subjects[subject].get_name());
    for (const Mask& mask : get_masks(regions, subject))
      subject_fingerprint.add_numbers(std::vector<double>(mask.voxels.begin(), mask.voxels.end()));
    return subject_fingerprint;
  });
}

analysis::NeuralSample SubjectRoiMasks::make_sample() const {
  analysis::NeuralSample sample{
      .selected_subjects = get_study().list_selected_subjects(),
      .participants =
          select_cohort(get_study(), get_values(), {}, "", [](std::size_t) { return true; }).participants};
  for (const Subject& subject : get_study().subjects) {
    sample.participant_ids.push_back(subject.get_id());
    sample.subject_names.push_back(subject.get_name());
  }
  return sample;
}

}  // namespace deltabold::pipeline
