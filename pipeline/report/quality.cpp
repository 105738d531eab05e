#include "pipeline/first_level/quality.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/first_level/quality_summary.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/figures/text.hpp"
#include "deltabold/roi/region.hpp"
#include "pipeline/report/sections.hpp"
#include "pipeline/report/underlays.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::high_motion_mm;
using analysis::ParticipantQualityRow;
using analysis::QualityFlags;
using analysis::RunQualityRow;

constexpr std::size_t max_figure_count = 24;

std::vector<Rows> split_by_subject(const Rows& runs) {
  std::vector<Rows> parts;
  for (const Rows& participant : runs.split_by_column("participant_id"))
    std::ranges::move(participant.split_by_column("session"), std::back_inserter(parts));
  return parts;
}

/// A row per subject, from a row per run.
Rows aggregate_runs(const Results& results, const Rows& runs) {
  std::vector<ParticipantQualityRow> rows;
  for (const Rows& subject_rows : split_by_subject(runs)) {
    ParticipantQualityRow& row = rows.emplace_back(
        analysis::aggregate_run_quality(io::parse_rows<RunQualityRow>(subject_rows.to_table())));
    row.participant_id = results.find_row_subject(subject_rows, 0).get_id();
    row.session = subject_rows.get_text("session");
  }
  return Rows(io::make_table(rows));
}

void add_run_warnings(const Results& results, const Rows& all_runs,
                      std::vector<QualityWarning>& quality_warnings) {
  const analysis::QualityMedians medians =
      analysis::compute_quality_medians(io::parse_rows<RunQualityRow>(all_runs.to_table()));
  for (const Rows& subject_rows : split_by_subject(all_runs)) {
    const std::vector<RunQualityRow> runs = io::parse_rows<RunQualityRow>(subject_rows.to_table());
    const auto add_warning = [&](QualityWarning::Kind kind, const std::string& description,
                                 const ColumnName& column, bool QualityFlags::*flag) {
      std::vector<std::string> cases;
      for (std::size_t row = 0; row < runs.size(); ++row) {
        if (!(analysis::flag_run_quality(runs[row], medians).*flag)) continue;
        const std::string& stem = runs[row].run;
        const std::size_t entity = std::min(stem.find("_ses-"), stem.find("_run-"));
        cases.push_back(figures::format_rounded_number(subject_rows.get_number(column, row)) +
                        (entity == std::string::npos ? "" : " in " + stem.substr(entity + 1)));
      }
      if (!cases.empty())
        quality_warnings.push_back({results.find_row_subject(subject_rows, 0).get_name(), kind,
                                    description + ": " + format_truncated_list(cases, 4)});
    };
    add_warning(QualityWarning::motion, "mean framewise displacement in mm", &RunQualityRow::mean_fd,
                &QualityFlags::has_high_motion);
    add_warning(QualityWarning::motion, "censored scans", &RunQualityRow::censored_count,
                &QualityFlags::has_high_censoring);
    add_warning(QualityWarning::signal, fmt::format("tSNR, against a median of {:.0f}", medians.tsnr),
                &RunQualityRow::tsnr, &QualityFlags::has_low_tsnr);
    add_warning(QualityWarning::coverage,
                fmt::format("voxels, against a median of {:.0f}", medians.voxel_count),
                &RunQualityRow::voxel_count, &QualityFlags::has_low_coverage);
  }
}

Figure draw_overview(const Results& results, const Rows& participants) {
  Figure figure{
      {"quality"},
      "Data quality. Each dot is a participant's mean over runs; black marks the median and quartiles.",
      {},
      participants.to_table()};
  const auto add_panel = [&](const ColumnName& column, const char* title, const figures::Axis& axis) {
    if (!participants.has_values(column)) return;
    figures::Plot plot =
        figures::make_dot_plot(title, axis, results.make_group_samples(participants, column.text),
                               figures::Centre::median_and_quartiles);
    plot.width = 480;
    figure.panels.push_back(figures::draw_plot(plot));
  };
  add_panel(&ParticipantQualityRow::mean_fd, "Head motion",
            {"Mean framewise displacement (mm)", {}, {0}, high_motion_mm});
  add_panel(&ParticipantQualityRow::tsnr, "Temporal signal-to-noise ratio",
            {"Median over the mask", {}, {0}});
  add_panel(&ParticipantQualityRow::voxel_count, "Size of the mask", {"Voxels in the smallest run", {}, {0}});
  add_panel(&ParticipantQualityRow::autocorrelation, "Residual autocorrelation",
            {"At lag 1 and before whitening, median over the mask", {}, {0}, 0});
  return figure;
}

Figure draw_subject_quality(const Results& results, Underlays& underlays, const Subject& subject,
                            double max_tsnr) {
  Figure figure{{"quality", subject.label, subject.session},
                subject.get_name() + ":",
                {},
                io::Table({"run", "scan", "framewise_displacement"})};
  std::erase(figure.name, "");
  if (const auto file = get_first_level_path(results.study, subject, "tsnr.nii.gz");
      results.outputs.has_current_file(file)) {
    const figures::Overlay tsnr{io::read_volume(results.outputs / file), figures::Overlay::Kind::magnitude, 0,
                                max_tsnr, "tSNR"};
    const Underlay& underlay = underlays.get_subject_underlay(&subject - results.study.subjects.data());
    const space::Mask mask = space::make_positive_mask(tsnr.map.grid, tsnr.map.values);
    if (!mask.empty())
      figure.panels.push_back(
          underlay.renderer.draw_slices(tsnr, roi::compute_centroid(mask), subject.get_name()));
    figure.caption += " the temporal signal-to-noise ratio (tSNR) throughout the mask.";
  }
  figures::Plot plot{.title = "Head motion",
                     .x = {"Scan"},
                     .y = {"Displacement (mm)", {}, {0, high_motion_mm}, high_motion_mm},
                     .width = 480,
                     .height = 110};
  for (const Run& run : subject.runs) {
    if (run.is_excluded) continue;
    figures::Series line{
        .mark = figures::Mark::line,
        .pen = {plot.series.size() % 2 == 0 ? figures::get_category_colour(0) : figures::grey}};
    for (const double displacement : read_displacement(run)) {
      figure.data.add_row({run.get_stem(), line.x.size() + 1, displacement});
      line.add_point(double(figure.data.get_row_count()), displacement);
    }
    plot.series.push_back(std::move(line));
  }
  if (!Rows(figure.data).has_values("framewise_displacement")) return figure;
  figure.panels.push_back(figures::draw_plot(plot));
  figure.caption += " Framewise displacement is drawn run after run, in alternating colours.";
  return figure;
}

/// All of them, or in a large study those with warnings and then those with the lowest tSNR.
std::vector<const Subject*> select_figure_subjects(const Results& results, const Rows& participants,
                                                   const std::vector<QualityWarning>& quality_warnings) {
  const Rows weakest = participants.sort_by_column(&ParticipantQualityRow::tsnr);
  std::vector<const Subject*> subjects;
  for (std::size_t row = 0; row < weakest.size(); ++row)
    subjects.push_back(&results.find_row_subject(weakest, row));
  std::stable_partition(subjects.begin(), subjects.end(), [&](const Subject* subject) {
    return std::ranges::count(quality_warnings, subject->get_name(), &QualityWarning::subject) > 0;
  });
  subjects.resize(std::min(subjects.size(), max_figure_count));
  std::ranges::sort(subjects);
  return subjects;
}

}  // namespace

void add_quality(const Results& results, Underlays& underlays, ReportSection& section) {
  const Rows runs = results.stack_tables(
      [&](const Subject& subject) { return get_first_level_path(results.study, subject, "quality.tsv"); });
  if (runs.empty()) return;
  add_run_warnings(results, runs, section.quality_warnings);
  const Rows participants = aggregate_runs(results, runs);
  if (participants.size() >= 3) section.blocks.emplace_back(draw_overview(results, participants));
  section.blocks.emplace_back(TableBlock{
      "Data quality by participant. FD is framewise displacement, tSNR the temporal signal-to-noise "
      "ratio, and the autocorrelation "
      "that of the first design's residuals at lag 1, before whitening.",
      participants,
      prepend_participant_columns({{&ParticipantQualityRow::run_count, "Runs", Column::count},
                                   {&ParticipantQualityRow::mean_fd, "Mean FD (mm)"},
                                   {&ParticipantQualityRow::max_fd, "Largest FD (mm)"},
                                   {&ParticipantQualityRow::censored_count, "Censored scans", Column::count},
                                   {&ParticipantQualityRow::voxel_count, "Voxels", Column::count},
                                   {&ParticipantQualityRow::tsnr, "tSNR"},
                                   {&ParticipantQualityRow::autocorrelation, "Autocorrelation"}})});

  const std::vector<const Subject*> subjects =
      select_figure_subjects(results, participants, section.quality_warnings);
  const double max_tsnr =
      analysis::compute_tsnr_limit(participants.get_numbers(&ParticipantQualityRow::tsnr));
  CollapsibleBlock details{"Masks, signal and motion",
                           subjects.size() == participants.size()
                               ? "each participant"
                               : fmt::format("the {} of {} that were flagged or have the weakest signal",
                                             subjects.size(), participants.size()),
                           subjects.size() <= 3, std::vector<Block>(subjects.size())};
  run_parallel_loop(subjects.size(), [&](std::size_t i) {
    details.blocks[i] = draw_subject_quality(results, underlays, *subjects[i], max_tsnr);
  });
  section.blocks.emplace_back(std::move(details));
}

}  // namespace deltabold::pipeline
