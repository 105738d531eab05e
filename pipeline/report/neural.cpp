// Time courses, neural model comparison and parameter sweeps.
#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/neural/design_comparison.hpp"
#include "deltabold/analysis/neural/evidence_maps.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/neural/comparison_maps.hpp"
#include "pipeline/report/sections.hpp"
#include "pipeline/report/underlays.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::decisive_exceedance;
using analysis::DesignEvidenceRow;
using analysis::DesignSelectionRow;
using analysis::SweepGroupRow;
using analysis::SweepPeakRow;
using analysis::TimeCourseGroupRow;
using figures::Plot;

constexpr std::size_t max_finding_count = 8;

/// The rows of each ROI that has results, for at most `max_region_count` ROIs.
template <class Row>
std::vector<Rows> split_by_region(const Rows& rows, Figure& figure) {
  std::vector<Rows> regions =
      rows.filter_rows([&](std::size_t row) { return rows.get_number(&Row::n, row) > 0; })
          .split_by_column(&Row::roi);
  if (!rows.filter_rows(&Row::is_left_out, "1").empty())
    figure.caption +=
        " ROIs that were selected from these data are leave-one-out: each participant's ROI is selected from "
        "the other participants.";
  if (regions.size() > max_region_count) {
    figure.caption +=
        fmt::format(" Only the first {} of {} ROIs are drawn.", max_region_count, regions.size());
    regions.resize(max_region_count);
  }
  return regions;
}

template <class Row>
std::string format_title(const Rows& region) {
  return region.get_text(&Row::roi) + (region.get_number(&Row::is_circular) == 1 ? " (circular)" : "");
}

Figure draw_time_course(const Results& results, const Entry<TimeCourseConfig>& entry, const Rows& rows) {
  const TimeCourseConfig& config = entry.value;
  Figure figure{{"timecourse", entry.name},
                fmt::format("The response to {}{}, {}. Lines are means over participants ± 1 s.e.m.",
                            config.event, config.by.empty() ? "" : " by " + config.by.get_source(),
                            config.method == TimeCourseConfig::Method::average
                                ? "averaged over events"
                                : "deconvolved from overlapping responses"),
                {},
                rows.to_table()};
  for (const Rows& region : split_by_region<TimeCourseGroupRow>(rows, figure)) {
    Plot plot{.title = format_title<TimeCourseGroupRow>(region),
              .x = {.label = "Time from the event (s)", .reference = 0},
              .y = {.label = results.config.first_level.scaling == "none" ? "Signal (data's units)"
                                                                          : "Signal change (%)",
                    .reference = 0},
              .width = 360,
              .height = 190};
    std::size_t count = 0;
    for (const Rows& level : region.split_by_column(&TimeCourseGroupRow::level)) {
      const std::string label = level.get_text(&TimeCourseGroupRow::level);
      const std::string name = config.by.empty()     ? ""
                               : parse_number(label) ? config.by.get_source() + " = " + label
                                                     : label;
      figures::add_band(plot, {name,
                               {figures::get_category_colour(count++), 1.8},
                               level.get_numbers(&TimeCourseGroupRow::time),
                               level.get_numbers(&TimeCourseGroupRow::mean),
                               level.get_numbers(&TimeCourseGroupRow::sem)});
    }
    figure.panels.push_back(figures::draw_plot(plot));
  }
  return figure;
}

Figure draw_best_design_map(const Results& results, Underlays& underlays,
                            const Entry<ComparisonConfig>& entry) {
  const std::filesystem::path best_path = get_best_design_path(entry.name);
  if (!results.outputs.has_current_file(best_path)) return {};
  figures::Overlay overlay{io::read_volume(results.outputs / best_path), figures::Overlay::Kind::labels};
  const std::vector<std::string>& designs = entry.value.designs;
  const auto read_design_maps = [&](std::size_t design) {
    const auto read_map = [&](const char* stat) {
      return io::read_volume(results.outputs / get_group_comparison_path(entry.name, designs[design], stat))
          .values;
    };
    return analysis::DesignStatisticMaps{.mean_evidence = read_map("logevidence"),
                                         .protected_exceedance = read_map("pxp")};
  };
  analysis::DecisiveVoxels decisive =
      analysis::find_decisive_voxels(std::move(overlay.map.values), designs.size(), read_design_maps);
  overlay.map.values = std::move(decisive.labels);
  std::vector<analysis::DesignExtentRow> extents;
  for (std::size_t design = 0; design < designs.size(); ++design) {
    overlay.labels.emplace_back(designs[design], figures::get_category_colour(design));
    extents.push_back({designs[design], decisive.voxel_counts[design]});
  }
  const Underlay& underlay = underlays.get_design_underlay(entry.value.designs.front());
  Figure figure{
      {"comparison", entry.name, "map"},
      fmt::format(
          "The best design in each voxel, where it predicts the signal better than the common regressors and "
          "its protected exceedance probability is over {}. This is not corrected for the number of voxels.",
          decisive_exceedance),
      {underlay.renderer.draw_glass_brain(overlay, "Best design")},
      io::make_table(extents)};
  if (!decisive.peak_voxel) return figure;
  figure.panels.push_back(underlay.renderer.draw_slices(
      overlay, overlay.map.grid.get_centre(*decisive.peak_voxel), "Where the evidence is highest"));
  figure.caption += " " + underlay.format_caption();
  return figure;
}

std::string describe_selection(const std::string& comparison, const Rows& region, const Rows& leader) {
  if (region.filter_rows(&DesignSelectionRow::is_predictive, "1").empty()) {
    return fmt::format("No design of {} predicts {} reliably better than their shared regressors.",
                       quote_name(comparison), format_title<DesignSelectionRow>(region));
  }
  const double exceedance = leader.get_number(&DesignSelectionRow::protected_exceedance);
  const std::string design = quote_name(leader.get_text(&DesignSelectionRow::design));
  const std::string statistic = format_statistic("protected exceedance probability", exceedance);
  if (exceedance >= decisive_exceedance && leader.get_number(&DesignSelectionRow::is_predictive) == 1)
    return fmt::format("The best of {} designs in {} is {} ({}).", region.size(),
                       format_title<DesignSelectionRow>(region), design, statistic);
  return fmt::format("The comparison {} is undecided in {}, where {} leads ({}).", quote_name(comparison),
                     format_title<DesignSelectionRow>(region), design, statistic);
}

void add_comparison(const Entry<ComparisonConfig>& entry, const Rows& selection, const Rows& values,
                    ReportSection& section) {
  Figure figure{
      {"comparison", entry.name},
      "The evidence for each design in each ROI. Log evidence is relative to the regressors common to all "
      "designs, with the prior of a design's coefficients estimated from the other participants. " +
          dot_plot_caption,
      {},
      values.to_table()};

  for (const Rows& region : split_by_region<DesignSelectionRow>(selection, figure)) {
    const std::string best = region
                                 .select_max_rows(region.has_values(&DesignSelectionRow::frequency)
                                                      ? &DesignSelectionRow::frequency
                                                      : &DesignSelectionRow::log_evidence)
                                 .get_text(&DesignSelectionRow::design);
    const Rows roi_rows =
        values.filter_rows(&DesignEvidenceRow::roi, region.get_text(&DesignSelectionRow::roi));
    const std::vector<double> best_evidence =
        roi_rows.filter_rows(&DesignEvidenceRow::design, best).get_numbers(&DesignEvidenceRow::log_evidence);
    std::vector<figures::Sample> samples;
    std::vector<figures::Sample> differences;
    for (const Rows& design : roi_rows.split_by_column(&DesignEvidenceRow::design)) {
      samples.push_back(make_plot_sample(design, &DesignEvidenceRow::log_evidence,
                                         design.get_text(&DesignEvidenceRow::design), samples.size()));
      if (samples.back().name == best) continue;
      std::vector<double>& difference = differences.emplace_back(samples.back()).values;
      for (std::size_t i = 0; i < difference.size(); ++i) difference[i] = best_evidence.at(i) - difference[i];
    }
    for (Plot plot : {figures::make_dot_plot(format_title<DesignSelectionRow>(region),
                                             {"Log evidence (nats)", {}, {0}, 0}, samples),
                      figures::make_dot_plot(fmt::format("The lead of {} in {}", quote_name(best),
                                                         format_title<DesignSelectionRow>(region)),
                                             {"Difference in log evidence", {}, {0}, 0}, differences)}) {
      plot.width = 480;
      figure.panels.push_back(figures::draw_plot(plot));
    }
    const Rows leader = region.filter_rows(&DesignSelectionRow::design, best);
    if (!leader.has_values(&DesignSelectionRow::protected_exceedance) ||
        !leader.has_values(&DesignSelectionRow::is_predictive) ||
        leader.get_number(&DesignSelectionRow::is_circular) == 1 ||
        section.findings.size() >= max_finding_count)
      continue;
    section.findings.push_back({describe_selection(entry.name, region, leader), figure.name});
  }
  section.blocks.emplace_back(std::move(figure));
  section.blocks.emplace_back(TableBlock{
      fmt::format("The comparison {}. PXP is the protected exceedance probability.", quote_name(entry.name)),
      selection,
      {{&DesignSelectionRow::roi, "ROI", Column::text},
       {&DesignSelectionRow::design, "Design", Column::text},
       {&DesignSelectionRow::n, "n", Column::count},
       {&DesignSelectionRow::log_evidence, "Log evidence"},
       {&DesignSelectionRow::sem, "s.e.m."},
       {&DesignSelectionRow::win_count, "Wins", Column::count},
       {&DesignSelectionRow::frequency, "Frequency"},
       {&DesignSelectionRow::protected_exceedance, "PXP"},
       make_flag_column(selection, &DesignSelectionRow::is_circular, "Circular")}});
}

Figure draw_sweep(const Entry<SweepConfig>& entry, const Rows& rows, const Rows& peaks) {
  const std::string& parameter = entry.value.parameter;
  Figure figure{{"sweep", entry.name},
                fmt::format("How well {} fits each ROI when all participants are given the same {}, as a "
                            "mean over participants ± 1 within-participant s.e.m. The dashed line is the fit "
                            "with each participant's individual estimate. The scatter plots compare that "
                            "estimate with the value that fits their ROI best.",
                            entry.value.effect, parameter),
                {},
                rows.to_table()};
  for (const Rows& region : split_by_region<SweepGroupRow>(rows, figure)) {
    const Rows grid = region
                          .filter_rows([&](std::size_t row) {
                            return !std::isnan(region.get_number(&SweepGroupRow::value, row));
                          })
                          .sort_by_column(&SweepGroupRow::value);
    if (grid.empty()) continue;
    const std::vector ends{grid.get_number(&SweepGroupRow::value),
                           grid.get_number(&SweepGroupRow::value, grid.size() - 1)};
    const figures::Pen dashes{figures::text_colour, 1.2, 1, true};
    Plot plot{.title = format_title<SweepGroupRow>(region),
              .x = {parameter},
              .y = {"Log evidence (nats)"},
              .width = 270};
    figures::add_band(plot, {"",
                             {figures::get_category_colour(0), 1.8},
                             grid.get_numbers(&SweepGroupRow::value),
                             grid.get_numbers(&SweepGroupRow::log_evidence),
                             grid.get_numbers(&SweepGroupRow::sem)});
    plot.series.push_back(
        {figures::Mark::line, ends,
         std::vector(
             2, region.filter_rows(&SweepGroupRow::value, "n/a").get_number(&SweepGroupRow::log_evidence)),
         dashes});
    figure.panels.push_back(figures::draw_plot(plot));

    const Rows roi_peaks = peaks.filter_rows(&SweepPeakRow::roi, region.get_text(&SweepGroupRow::roi));
    const figures::Series dots{figures::Mark::dots,
                               roi_peaks.get_numbers(&SweepPeakRow::fitted),
                               roi_peaks.get_numbers(&SweepPeakRow::peak),
                               {figures::get_category_colour(0), 6, 0.7},
                               "",
                               roi_peaks.get_texts("participant_id")};
    figure.panels.push_back(
        figures::draw_plot({.title = format_title<SweepGroupRow>(region),
                            .x = {parameter + " from behaviour"},
                            .y = {parameter + " from the ROI"},
                            .series = {{figures::Mark::line, ends, ends, {figures::light_grey}}, dots},
                            .width = 210}));
  }
  return figure;
}

}  // namespace

void add_neural_analyses(const Results& results, Underlays& underlays, ReportSection& section) {
  const Config& config = results.config;
  if (const Rows courses = results.load_table("time_courses/group.tsv"); !courses.empty()) {
    section.blocks.emplace_back(Heading{"Time courses"});
    for (const auto& entry : config.time_courses)
      section.blocks.emplace_back(draw_time_course(
          results, entry, courses.filter_rows(&TimeCourseGroupRow::time_course, entry.name)));
  }
  const Rows selection = results.load_table("comparisons/selection.tsv");
  const Rows values = results.load_table("comparisons/values.tsv");
  for (const auto& entry : config.comparisons) {
    Figure map = draw_best_design_map(results, underlays, entry);
    const Rows comparison_rows = selection.filter_rows(&DesignSelectionRow::comparison, entry.name);
    if (comparison_rows.empty() && map.panels.empty()) continue;
    section.blocks.emplace_back(Heading{"Neural model comparison " + quote_name(entry.name)});
    add_comparison(entry, comparison_rows, values.filter_rows(&DesignEvidenceRow::comparison, entry.name),
                   section);
    section.blocks.emplace_back(std::move(map));
  }
  if (const Rows sweeps = results.load_table("sweeps/group.tsv"); !sweeps.empty()) {
    const Rows peaks = results.load_table("sweeps/peaks.tsv");
    section.blocks.emplace_back(Heading{"Parameter sweeps"});
    for (const auto& entry : config.sweeps)
      section.blocks.emplace_back(draw_sweep(entry, sweeps.filter_rows(&SweepGroupRow::sweep, entry.name),
                                             peaks.filter_rows(&SweepPeakRow::sweep, entry.name)));
  }
}

}  // namespace deltabold::pipeline
