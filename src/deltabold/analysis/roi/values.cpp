#include "deltabold/analysis/roi/values.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::analysis {
namespace {

std::vector<RoiAverages> average_rois(std::span<const RoiMask> rois, std::span<const SubjectId> subjects,
                                      const RoiEffectSource& source) {
  const std::vector<roi::Average> blank(subjects.size());
  const std::vector<roi::Average> blank_variances(source.read_variances ? blank.size() : 0);
  std::vector<RoiAverages> values;
  values.reserve(rois.size());
  for (const RoiMask& region : rois)
    values.push_back({region.mask.size(), blank, blank, blank_variances, blank_variances});
  run_parallel_loop(subjects.size(), [&](std::size_t subject) {
    if (!source.has_subject(subject)) return;
    const std::vector<float> intensities =
        source.read_intensities ? source.read_intensities(subject) : std::vector<float>();
    using Member = std::vector<roi::Average> RoiAverages::*;
    const auto average_map = [&](const std::vector<float>& map, Member whole, Member left_out) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        (values[i].*whole)[subject] = roi::compute_average(rois[i].mask, map, intensities);
        const auto entry = rois[i].left_out_masks.find(subjects[subject].participant_id);
        if (entry != rois[i].left_out_masks.end())
          (values[i].*left_out)[subject] = roi::compute_average(entry->second, map, intensities);
      }
    };
    average_map(source.read_effect(subject), &RoiAverages::whole, &RoiAverages::left_out);
    if (source.read_variances)
      average_map(source.read_variances(subject), &RoiAverages::variances, &RoiAverages::left_out_variances);
  });
  return values;
}

void warn_of_missing_voxels(const RoiMask& region, const RoiAverages& values,
                            std::span<const SubjectId> subjects, const RoiEffectSource& source,
                            Diagnostics& diagnostics) {
  if (values.roi_voxel_count == 0) {
    return diagnostics.add_warning(
        {"empty_roi",
         {},
         fmt::format("the ROI \"{}\" is n/a: {}", region.name,
                     !region.is_cluster() ? "it contains no voxel of the data's grid"
                                          : "no cluster has a voxel within `radius` of `near`")});
  }
  const auto warn_of = [&](const std::function<bool(std::size_t)>& predicate,
                           const std::string& description) {
    std::vector<std::string> names;
    for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
      if (subjects[subject].is_selected && source.has_subject(subject) && predicate(subject))
        names.push_back(subjects[subject].name);
    }
    if (!names.empty())
      diagnostics.add_warning(
          {"roi_coverage", {}, fmt::format("the ROI \"{}\" {} for", region.name, description), "", names});
  };
  std::vector<double> voxel_counts(values.whole.size());
  std::ranges::transform(values.whole, voxel_counts.begin(), &roi::Average::voxel_count);
  const std::vector<std::size_t> low_coverage = roi::find_low_coverage(voxel_counts);
  warn_of([&](std::size_t i) { return values.whole[i].voxel_count == 0; },
          "contains no voxel with data, and is n/a,");
  warn_of(
      [&](std::size_t i) {
        return values.whole[i].voxel_count > 0 && std::ranges::binary_search(low_coverage, i);
      },
      "is less than half covered");
  if (!region.is_cluster()) return;
  warn_of([&](std::size_t i) { return values.left_out[i].voxel_count == 0; }, "has no leave-one-out version");
}

}  // namespace

RegionRow make_region_row(const RoiMask& roi) {
  const io::Point centre = roi::compute_centroid(roi.mask);
  return {roi.name,
          roi.mask.size(),
          static_cast<double>(roi.mask.size()) * roi.mask.grid.get_voxel_volume(),
          centre[0],
          centre[1],
          centre[2],
          roi.is_cluster() ? join_strings(roi.selection_labels) : "n/a"};
}

RoiValuesResult compute_roi_values(std::span<const RoiMask> rois, std::span<const SubjectId> subjects,
                                   const RoiEffectSource& source, Diagnostics& diagnostics) {
  RoiValuesResult result{average_rois(rois, subjects, source)};
  for (std::size_t i = 0; i < rois.size(); ++i) {
    const RoiAverages& values = result.averages[i];
    warn_of_missing_voxels(rois[i], values, subjects, source, diagnostics);
    for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
      if (!subjects[subject].is_selected) continue;
      const roi::Average& whole = values.whole[subject];
      const roi::Average& left_out = values.left_out[subject];
      result.rows.push_back(
          {subject, rois[i].name, source.effect_name, whole.value, whole.voxel_count,
           static_cast<double>(whole.voxel_count) / static_cast<double>(values.roi_voxel_count),
           left_out.value, rois[i].is_cluster() ? static_cast<double>(left_out.voxel_count) : not_available});
    }
  }
  return result;
}

}  // namespace deltabold::analysis
