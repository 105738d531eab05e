#include "pipeline/rois/values.hpp"

#include <algorithm>
#include <set>

#include "pipeline/first_level/design_writer.hpp"
#include "pipeline/load/participants.hpp"
#include "pipeline/regressors/voxel_weights.hpp"
#include "pipeline/store/map_files.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

bool uses_intensities(const Study& study, const Effect& effect) {
  return !effect.is_external() && has_intensity_weights(study.config.first_level);
}

/// The subject's mean image, relative to the output directory.
fs::path get_intensity_path(const Study& study, std::size_t subject, const Effect& effect) {
  return get_subject_path(study, study.subjects[subject], effect.design, "boldref.nii.gz");
}

std::vector<analysis::RoiMask> make_roi_masks(Regions& regions, const io::Grid& grid) {
  std::vector<analysis::RoiMask> masks;
  masks.reserve(regions.get_regions().size());
  for (const Region& region : regions.get_regions()) {
    masks.push_back({.name = region.name,
                     .mask = regions.make_mask(region, grid),
                     .left_out_masks = regions.make_leave_one_out_masks(region)});
    for (auto& entry : masks.back().left_out_masks) entry.second = roi::resample_mask(entry.second, grid);
    for (const GroupTest* test : regions.get_source(region).selection_tests)
      masks.back().selection_labels.push_back(test->get_label());
  }
  return masks;
}

void write_regions(const Study& study, const Regions& regions, const std::vector<analysis::RoiMask>& masks,
                   StepWriter& writer) {
  std::vector<analysis::RegionRow> rows;
  rows.reserve(masks.size());
  for (std::size_t i = 0; i < masks.size(); ++i) {
    rows.push_back(analysis::make_region_row(masks[i]));
    // The labels of a whole atlas get no mask files.
    if (masks[i].name != regions.get_regions()[i].entry) continue;
    write_mask(study, "rois/" + bids::make_file_label(masks[i].name) + "_mask.nii.gz", masks[i].mask, writer);
  }
  writer.write_table("rois/regions.tsv", io::make_table(rows));
}

/// The result refers to all three arguments.
analysis::RoiEffectSource make_roi_source(GroupTests& tests, const Effect& effect,
                                          const fs::path& output_directory) {
  const Study& study = tests.get_study();
  const EffectMaps& maps = tests.get_maps(effect);
  const analysis::EffectSource readers = maps.make_source();
  analysis::RoiEffectSource source{effect.get_name(),
                                   [&maps](std::size_t subject) { return maps.has_subject(subject); },
                                   readers.read_effect};
  const auto uses_variances = [&](const GroupTest& test) {
    return test.effect.get_name() == effect.get_name() && test.spec.is_mixed(tests.get_cohort(test));
  };
  if (std::ranges::any_of(tests.get_tests(), uses_variances)) source.read_variances = readers.read_variances;
  if (uses_intensities(study, effect)) {
    source.read_intensities = [&study, &effect, &output_directory](std::size_t subject) {
      return io::read_volume(output_directory / get_intensity_path(study, subject, effect)).values;
    };
  }
  return source;
}

io::Table make_value_table(const Study& study, const std::vector<analysis::RoiValueRow>& rows) {
  io::Table table = make_subject_table(study, {});
  for (const analysis::RoiValueRow& row : rows) add_subject_row(table, study.subjects[row.subject_index], {});
  const io::Table values = io::make_table(rows);
  for (const std::string& name : values.get_names()) table.set_column(name, values.get_cells(name));
  return table;
}

analysis::RoiSelection describe_selection(GroupTests& tests, const Regions& regions, const Region& region) {
  const ClusterSource& source = regions.get_source(region);
  analysis::RoiSelection selection{region.name, region.config->get_location(), source.list_selectors()};
  for (const GroupTest* test : source.selection_tests) {
    for (const Participant& participant : tests.get_cohort(*test).participants)
      selection.participant_ids.insert(participant.id);
  }
  return selection;
}

}  // namespace

RoiValues extract_values(GroupTests& tests, Regions& regions, const fs::path& output_directory,
                         StepWriter& writer, Diagnostics& diagnostics) {
  const Study& study = tests.get_study();
  const std::vector<SubjectId> subjects = list_subject_ids(study);
  RoiValues values;
  std::vector<analysis::RoiValueRow> rows;
  std::vector<analysis::RoiMask> masks;
  std::optional<io::Grid> mask_grid;
  for (const Effect& effect : tests.get_effects()) {
    const std::optional<io::Grid>& grid = tests.get_maps(effect).get_grid();
    if (effect.is_f || !grid) continue;
    if (!mask_grid || !mask_grid->is_same_grid(*grid)) {
      masks = make_roi_masks(regions, *grid);
      mask_grid = grid;
    }
    if (values.averages.empty()) write_regions(study, regions, masks, writer);
    analysis::RoiValuesResult result = analysis::compute_roi_values(
        masks, subjects, make_roi_source(tests, effect, output_directory), diagnostics);
    values.averages[effect.get_name()] = std::move(result.averages);
    rows.insert(rows.end(), result.rows.begin(), result.rows.end());
  }
  writer.write_table("rois/values.tsv", make_value_table(study, rows));

  for (std::size_t i = 0; i < regions.get_regions().size(); ++i) {
    const Region& region = regions.get_regions()[i];
    analysis::RoiSelection& selection =
        values.selections.emplace_back(describe_selection(tests, regions, region));
    const bool is_empty = values.averages.empty() || values.averages.begin()->second[i].roi_voxel_count == 0;
    selection.is_nonsignificant =
        region.is_cluster() && !is_empty && !regions.is_significant(region, output_directory);
    analysis::warn_of_selection(selection, diagnostics);
  }
  return values;
}

void add_intensity_images(Fingerprint& fingerprint, GroupTests& tests, const fs::path& output_directory) {
  const Study& study = tests.get_study();
  std::set<fs::path> files;
  for (const Effect& effect : tests.get_effects()) {
    if (!uses_intensities(study, effect)) continue;
    for (const std::size_t subject : study.list_selected_subjects()) {
      if (tests.get_maps(effect).has_subject(subject))
        files.insert(get_intensity_path(study, subject, effect));
    }
  }
  for (const fs::path& file : files) fingerprint.add_image(output_directory / file);
}

}  // namespace deltabold::pipeline
