#include "pipeline/neural/series.hpp"

#include <algorithm>

#include "deltabold/core/limited_loop.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/io/matrix_text.hpp"
#include "pipeline/first_level/voxels.hpp"
#include "pipeline/neural/subject_loops.hpp"
#include "pipeline/regressors/nuisance.hpp"
#include "pipeline/regressors/voxel_weights.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/runtime/memory.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using Eigen::Index;
using Eigen::MatrixXd;
using space::Mask;

fs::path get_series_path(const Subject& subject, const Run& run) {
  return fs::path("rois/series") / subject.get_directory_name() / (run.get_stem() + "_timeseries.tsv");
}

void write_series(const SubjectRoiMasks& regions, std::size_t subject_index,
                  const std::vector<RunNuisance>& runs, const RegionList& rois,
                  const std::vector<Mask>& masks, StepWriter& writer) {
  const Study& study = regions.get_study();
  const Subject& subject = study.subjects[subject_index];
  const SubjectVoxels voxels(study, subject, runs);
  Mask read{masks[0].grid};
  for (const Mask& mask : masks) read = space::unite_masks(read, mask);
  // The cache holds the first level's voxels only as a whole.
  if (!study.config.cache.empty()) read = voxels.load_mask();
  std::vector<float> intensities;
  if (has_intensity_weights(study.config.first_level))
    intensities = read.gather_values(regions.read_subject_image(subject_index, "boldref.nii.gz").values);
  std::vector<std::string> names{"scan_time"};
  for (const Region* region : rois) names.push_back(region->name);

  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Run& run = voxels.get_run(index);
    MatrixXd columns =
        MatrixXd::Constant(Index(voxels.get_scan_count(index)), std::ssize(names), not_available);
    if (!read.empty()) {
      columns.rightCols(std::ssize(masks)) =
          analysis::compute_roi_series(voxels.load_run(index, read, [](double) {}), read, masks, intensities);
    }
    for (Index scan = 0; scan < columns.rows(); ++scan)
      columns(scan, 0) = run.start_time + double(runs[index].dummy_volumes + scan) * run.tr;
    writer.write_text(get_series_path(subject, run), io::to_tsv(names, columns));
  }
}

/// Assumes the worst case, in which the ROIs cover all fitted voxels.
std::size_t choose_subject_concurrency(const SubjectRoiMasks& regions) {
  const Study& study = regions.get_study();
  std::size_t scans = 1;
  for (const Subject& subject : study.subjects) {
    for (const Run& run : subject.runs) scans = std::max(scans, run.scan_count);
  }
  return get_memory_budget(study.options) /
         analysis::estimate_roi_series_bytes(
             scans, regions.read_fitted_mask(study.list_selected_subjects()[0]).size());
}

}  // namespace

RoiSeries::RoiSeries(const SubjectRoiMasks& regions, RegionList rois, Outputs& outputs)
    : regions_(regions),
      rois_(std::move(rois)),
      output_(outputs.get_root()),
      voxel_counts_(regions.get_study().subjects.size()),
      inputs_(voxel_counts_.size()) {
  const Study& study = regions.get_study();
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  Progress progress("ROI series", double(selected.size()));
  const auto extract_series = [&](std::size_t index) {
    const Subject& subject = study.subjects[index];
    const SubjectDesigns designs{build_nuisances(study, subject)};
    const std::vector<Mask> masks = regions.get_masks(rois_, index);
    Fingerprint& inputs = inputs_[index] = SubjectVoxels(study, subject, designs.runs).fingerprint_inputs();
    inputs.add_text(designs.compute_fingerprint({}).get_digest());
    for (const Run& run : subject.runs) inputs.add_number(run.start_time);
    for (std::size_t i = 0; i < masks.size(); ++i) {
      inputs.add_text(rois_[i]->name)
          .add_numbers(std::vector<double>(masks[i].voxels.begin(), masks[i].voxels.end()));
      voxel_counts_[index].push_back(masks[i].size());
    }
    const bool was_stale = outputs.run_step(
        {Stage::rois, "series", subject.get_name()}, inputs,
        [&](StepWriter& writer) { write_series(regions, index, designs.runs, rois_, masks, writer); });
    was_stale ? progress.add_progress() : progress.skip_work();
  };
  ErrorCollector errors;
  run_limited_parallel_loop(selected.size(), choose_subject_concurrency(regions),
                            [&](std::size_t i) { errors.try_action([&] { extract_series(selected[i]); }); });
  errors.throw_errors();
}

analysis::RoiSeriesSource RoiSeries::make_source(const RegionList& rois) const {
  const Study& study = regions_.get_study();
  analysis::RoiSeriesSource source{.has_white_noise = study.config.first_level.noise == "none"};
  std::vector<std::size_t> roi_indices;
  for (const Region* region : rois) {
    roi_indices.push_back(std::ranges::find(rois_, region) - rois_.begin());
    std::vector<std::size_t> voxel_counts(study.subjects.size());
    for (const std::size_t subject : study.list_selected_subjects())
      voxel_counts[subject] = voxel_counts_[subject][roi_indices.back()];
    source.rois.push_back(
        {region->name, region->is_cluster(), regions_.is_circular(*region), std::move(voxel_counts)});
  }
  source.read_series = [this, roi_indices](std::size_t subject_index, std::size_t run) {
    const Subject& subject = regions_.get_study().subjects[subject_index];
    const io::Table table = io::read_table(output_ / get_series_path(subject, subject.runs[run]));
    MatrixXd series(table.get_row_count(), roi_indices.size());
    for (Index roi = 0; roi < series.cols(); ++roi) {
      // By index, because an ROI may be named scan_time, like the first column.
      std::ranges::transform(
          table.get_column(1 + roi_indices[roi]), series.col(roi).begin(),
          [](const std::string& cell) { return parse_number(cell).value_or(not_available); });
    }
    return series;
  };
  return source;
}

Fingerprint RoiSeries::fingerprint_inputs(
    const std::function<Fingerprint(std::size_t)>& fingerprint_subject) const {
  Fingerprint all;
  regions_.update_fingerprint(all, rois_);
  add_each_subject(all, regions_.get_study(), [&](std::size_t subject) {
    return Fingerprint(inputs_[subject]).add_text(fingerprint_subject(subject).get_digest());
  });
  return all;
}

}  // namespace deltabold::pipeline
