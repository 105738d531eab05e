#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "deltabold/analysis/roi/rows.hpp"
#include "deltabold/figures/text.hpp"
#include "deltabold/roi/findings.hpp"
#include "deltabold/roi/region.hpp"
#include "pipeline/first_level/design_writer.hpp"
#include "pipeline/report/sections.hpp"
#include "pipeline/report/underlays.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::CorrelationRow;
using analysis::InfluenceRow;
using analysis::RegionRow;
using analysis::RoiTestRow;
using analysis::RoiValueRow;

std::string make_effect_axis(const Config& config, const Effect& effect) {
  const FirstLevelConfig& first = config.first_level;
  if (effect.is_external()) return "input maps' units";
  if (first.convolution == RegressorsConfig::Convolution::spm) return "SPM's units";
  return first.scaling == "none" ? "data's units" : "% signal change";
}

/// The ROIs with the lowest p, if there are too many to draw.
template <class Row>
Rows select_plotted_rois(const Rows& tests, std::string& caption) {
  Rows known = tests.filter_rows([&](std::size_t row) { return tests.get_number(&Row::n, row) > 0; });
  if (known.size() <= max_region_count) return known;
  const std::string note = fmt::format(" Only the {} ROIs with the lowest p are drawn.", max_region_count);
  if (!caption.ends_with(note)) caption += note;
  return known.sort_by_column(&Row::p).take_first_rows(max_region_count);
}

/// The columns `<estimate>_per_*`, which hold `estimate` under the effect's other scalings.
std::vector<Column> list_scaling_columns(const Rows& rows, const std::string& estimate) {
  std::vector<Column> columns;
  for (const std::string& name : rows.get_names()) {
    if (!name.starts_with(estimate + "_per_") || !rows.has_values(name)) continue;
    // "per_sd_<regressor>" or "per_unit_<regressor>", whose regressor may contain underscores too.
    std::string scaling = "per " + name.substr(estimate.size() + std::string_view("_per_").size());
    boost::replace_first(scaling, "_", " of ");
    boost::replace_first(scaling, "per sd", "per s.d.");
    columns.push_back({name, fmt::format("{} {}", estimate, scaling)});
  }
  return columns;
}

/// Adds what qualifies the results: other scalings, the choice of the ROI and a decisive participant.
template <class Row>
TableBlock add_qualifiers(TableBlock listing, const std::string& estimate) {
  const std::vector<Column> scaling_columns = list_scaling_columns(listing.rows, estimate);
  if (!scaling_columns.empty()) {
    listing.caption +=
        " Where a modulator's scale differs between participants, p is the largest over its scalings, or 1 "
        "if "
        "their signs differ.";
  }
  listing.columns.insert(std::ranges::find(listing.columns, ci_high_column.heading, &Column::heading) + 1,
                         scaling_columns.begin(), scaling_columns.end());
  listing.columns.insert(listing.columns.end(),
                         {make_flag_column(listing.rows, &Row::is_left_out, "Left out"),
                          make_flag_column(listing.rows, &Row::is_circular, "Circular"),
                          {&Row::decisive_participant, "Rests on", Column::text}});
  return listing;
}

template <class Row>
Rows omit_circular(const Rows& rows) {
  return rows.filter_rows([&](std::size_t row) { return rows.get_number(&Row::is_circular, row) != 1; });
}

/// "<ROI>: <estimate>, n, corrected p" for the row with the lowest p. `label` replaces the column's name.
template <class Row>
std::string describe_best_row(const Rows& rows, const ColumnName& estimate, const std::string& label,
                              const std::string& subset_clause) {
  const Rows best = rows.sort_by_column(&Row::p).take_first_rows(1);
  std::string text = best.get_text(&Row::roi);
  if (rows.size() > 1) text += fmt::format(" (the lowest p of {} ROIs)", rows.size());
  text += ": " + format_statistic(label, best.get_number(estimate));
  for (const Column& column : list_scaling_columns(best, estimate.text))
    text += ", " + format_statistic(column.heading, best.get_number(column.name));
  text += fmt::format(", n = {}{}, {}", best.get_text(&Row::n), subset_clause,
                      format_statistic("corrected p", best.get_number(&Row::p_corrected), Column::p));
  if (best.has_values(&Row::decisive_participant))
    text += "; this rests on one participant, " + best.get_text(&Row::decisive_participant);
  return text;
}

Figure make_regions_figure(const Results& results, Underlays& underlays, const Rows& regions) {
  constexpr std::size_t max_colour_count = 7;
  figures::Overlay overlay{.kind = figures::Overlay::Kind::labels};
  std::vector<std::size_t> drawn;
  for (std::size_t row = 0; row < regions.size() && drawn.size() < max_colour_count; ++row) {
    const std::string name = regions.get_text(&RegionRow::roi, row);
    const std::string file = "rois/" + bids::make_file_label(name) + "_mask.nii.gz";
    if (find_entry(results.config.rois, name) == nullptr || !results.outputs.has_current_file(file) ||
        regions.get_number(&RegionRow::n_voxels, row) == 0)
      continue;
    const io::Image mask = io::read_volume(results.outputs / file);
    if (drawn.empty()) overlay.map = {mask.grid, 1, std::vector<float>(mask.values.size())};
    overlay.labels.emplace_back(name, figures::get_category_colour(drawn.size()));
    drawn.push_back(row);
    for (std::size_t i = 0; i < mask.values.size(); ++i) {
      if (mask.values[i] > 0) overlay.map.values[i] = float(drawn.size());
    }
  }
  if (drawn.empty()) return {};
  const Underlay& underlay = underlays.get_design_underlay(results.config.designs.front().name);
  const io::Point centre{regions.get_number(&RegionRow::x_mm, drawn[0]),
                         regions.get_number(&RegionRow::y_mm, drawn[0]),
                         regions.get_number(&RegionRow::z_mm, drawn[0])};
  return {{"rois"},
          fmt::format("{} Where they overlap, the later is in front. {}",
                      drawn.size() < regions.size()
                          ? fmt::format("{} of the {} ROIs.", drawn.size(), regions.size())
                          : "The ROIs.",
                      underlay.format_caption()),
          {underlay.renderer.draw_glass_brain(overlay, "ROIs"),
           underlay.renderer.draw_slices(overlay, centre, "The centre of " + overlay.labels[0].first)},
          regions.to_table()};
}

figures::Drawing make_scatter_plot(const Results& results, const Rows& result, const Rows& participants,
                                   const std::string& unit, bool adjusted) {
  const ColumnName x = adjusted ? &InfluenceRow::with_adjusted : &InfluenceRow::with;
  const ColumnName y = adjusted ? &InfluenceRow::value_adjusted : &InfluenceRow::value;
  const std::string suffix = adjusted ? ", adjusted" : "";
  figures::Plot plot{.title = result.get_text(&CorrelationRow::roi),
                     .x = {result.get_text(&CorrelationRow::with) + suffix},
                     .y = {fmt::format("Effect ({})", unit)},
                     .width = 360,
                     .height = 220};
  plot.notes = {fmt::format("{}{} [{}, {}], n = {}", adjusted ? "partial " : "",
                            format_statistic("r", result.get_number(&CorrelationRow::r)),
                            figures::format_rounded_number(result.get_number(&CorrelationRow::ci_low)),
                            figures::format_rounded_number(result.get_number(&CorrelationRow::ci_high)),
                            result.get_text(&CorrelationRow::n)),
                format_statistic("p", result.get_number(&CorrelationRow::p), Column::p) + ", " +
                    (result.get_number(&CorrelationRow::is_circular) == 1
                         ? "circular"
                         : format_statistic("corrected p", result.get_number(&CorrelationRow::p_corrected),
                                            Column::p))};
  if (result.has_values(&CorrelationRow::decisive_participant))
    plot.notes.push_back("rests on " + result.get_text(&CorrelationRow::decisive_participant));
  figures::add_regression(plot, participants.get_numbers(x), participants.get_numbers(y),
                          figures::text_colour);
  // A participant's sessions are combined here, so they belong to no session's group.
  const bool by_group = !results.study.has_separate_sessions();
  for (std::size_t group = 0; group < (by_group ? results.groups.names.size() : 1); ++group) {
    const Rows group_rows = by_group ? results.select_group(participants, group) : participants;
    if (group_rows.empty()) continue;
    plot.series.push_back({figures::Mark::dots,
                           group_rows.get_numbers(x),
                           group_rows.get_numbers(y),
                           {figures::get_category_colour(group), participants.size() > 100 ? 4.0 : 7.0, 0.7},
                           by_group ? results.groups.names[group] : "",
                           group_rows.get_texts(&InfluenceRow::participant_id)});
  }
  return figures::draw_plot(plot);
}

void add_correlation(const Results& results, const Entry<CorrelationConfig>& entry, const Effect& effect,
                     const Rows& rows, const Rows& participants, ReportSection& section) {
  const bool adjusted = !entry.value.adjust.empty();
  Figure figure{
      {"correlation", entry.name},
      fmt::format("The correlation {}: {} against {}{}. Each dot is a participant. The line is "
                  "fitted by least squares, with its 95% confidence band; r has its 95% interval.",
                  quote_name(entry.name) + format_where_clause(entry.value.where),
                  effect.get_name() + (entry.value.within ? ", as a difference between sessions," : ""),
                  rows.get_text(&CorrelationRow::with),
                  adjusted ? ", with the covariates regressed out of both" : ""),
      {},
      participants.to_table()};
  for (const Rows& result :
       select_plotted_rois<CorrelationRow>(rows, figure.caption).split_by_column(&CorrelationRow::roi))
    figure.panels.push_back(make_scatter_plot(
        results, result, participants.filter_rows(&InfluenceRow::roi, result.get_text(&CorrelationRow::roi)),
        make_effect_axis(results.config, effect), adjusted));
  if (rows.filter_rows(&CorrelationRow::is_left_out, "1").has_values(&CorrelationRow::r))
    figure.caption +=
        " In an ROI chosen from these participants, each one's value comes from a version chosen without "
        "them.";
  if (const Rows valid_rows = omit_circular<CorrelationRow>(rows);
      valid_rows.has_values(&CorrelationRow::p)) {
    section.findings.push_back(
        {fmt::format(
             "{} against {} in {}.", effect.get_name(), rows.get_text(&CorrelationRow::with),
             describe_best_row<CorrelationRow>(valid_rows, &CorrelationRow::r, adjusted ? "partial r" : "r",
                                               format_where_clause(entry.value.where))),
         figure.name});
  } else if (!rows.has_values(&CorrelationRow::p)) {
    section.findings.push_back({fmt::format("The correlation {} is n/a.", quote_name(entry.name))});
  }
  section.blocks.emplace_back(std::move(figure));
}

void add_correlations(const Results& results, const std::vector<Effect>& effects, ReportSection& section) {
  const Rows all = results.load_table("rois/correlations.tsv");
  if (all.empty()) return;
  const Rows participants = results.load_table("rois/influence.tsv");
  section.blocks.emplace_back(Heading{"Brain and behaviour"});
  for (const auto& entry : results.config.correlations) {
    add_correlation(results, entry, find_effect(effects, entry.value.effect, entry.location),
                    all.filter_rows(&CorrelationRow::name, entry.name),
                    participants.filter_rows(&InfluenceRow::name, entry.name), section);
  }
  section.blocks.emplace_back(add_qualifiers<CorrelationRow>(
      {"Brain-behaviour correlations. The corrected p is Bonferroni's, and ρ is Spearman's.",
       all,
       {{&CorrelationRow::name, "Correlation", Column::text},
        {&CorrelationRow::roi, "ROI", Column::text},
        {&CorrelationRow::n, "n", Column::count},
        {&CorrelationRow::r, "r"},
        ci_low_column,
        ci_high_column,
        {&CorrelationRow::p, "p", Column::p},
        {&CorrelationRow::p_corrected, "Corrected p", Column::p},
        {&CorrelationRow::p_perm, "Permutation p", Column::p},
        {&CorrelationRow::rho, "ρ"},
        {&CorrelationRow::r_robust, "Robust r"}},
       {"r", "p"}},
      "r"));
}

Figure make_effects_figure(const Results& results, const std::string& design,
                           const std::vector<Effect>& effects, const Rows& values, const Rows& tests) {
  Figure figure{{"rois", design},
                fmt::format("The effects of {} in each ROI. {}", quote_name(design), dot_plot_caption),
                {},
                values.to_table()};
  if (values.has_values(&RoiValueRow::value_left_out))
    figure.caption +=
        " * The ROI was chosen from these participants, so each one's value comes from a version that was "
        "chosen without them.";
  for (const Effect& effect : effects) {
    const std::vector<Rows> regions =
        values.filter_rows(&RoiValueRow::effect, effect.get_name()).split_by_column(&RoiValueRow::roi);
    if (regions.empty() || !is_of_interest(results.config, effect)) continue;
    const Rows means =
        tests.filter_rows(&RoiTestRow::effect, effect.get_name()).filter_rows(&RoiTestRow::test, "mean");
    const std::vector<std::string> chosen =
        select_plotted_rois<RoiTestRow>(means, figure.caption).get_texts(&RoiTestRow::roi);
    std::vector<figures::Sample> samples;
    for (std::size_t i = 0; i < regions.size(); ++i) {
      const std::string name = regions[i].get_text(&RoiValueRow::roi);
      if (!regions[i].has_values(&RoiValueRow::value) ||
          (means.empty() ? i >= max_region_count : std::ranges::count(chosen, name) == 0))
        continue;
      const bool left_out = regions[i].has_values(&RoiValueRow::n_voxels_left_out);
      std::ranges::move(results.make_group_samples(
                            regions[i], left_out ? &RoiValueRow::value_left_out : &RoiValueRow::value,
                            name + (left_out ? "*" : "")),
                        std::back_inserter(samples));
    }
    if (samples.empty()) continue;
    figures::Plot plot = figures::make_dot_plot(
        effect.get_name(), {fmt::format("Effect ({})", make_effect_axis(results.config, effect)), {}, {0}, 0},
        samples);
    if (results.groups.names.size() > 1) plot.width = 480;
    figure.panels.push_back(figures::draw_plot(plot));
  }
  return figure;
}

void add_effects(const Results& results, const std::vector<Effect>& effects, const Rows& values,
                 ReportSection& section) {
  const Rows tests = results.load_table("rois/tests.tsv");
  section.blocks.emplace_back(Heading{"Effects"});
  if (results.config.has_regressors())
    section.blocks.emplace_back(Paragraph{fmt::format("The first level's effects are in these units: {}.",
                                                      describe_effect_units(results.config.first_level))});
  for (const auto& design : results.config.designs) {
    std::set<std::string> names;
    for (const Effect& effect : effects) {
      if (effect.design == design.name) names.insert(effect.get_name());
    }
    const auto select_design_rows = [&](const Rows& rows, const ColumnName& effect_column) {
      return rows.filter_rows(
          [&](std::size_t row) { return names.contains(rows.get_text(effect_column, row)); });
    };
    const Rows design_tests = select_design_rows(tests, &RoiTestRow::effect);
    const TableBlock listing{
        fmt::format("Two-sided tests of {} in the ROIs. The statistic is t, or F where more than two groups "
                    "are compared. The corrected p is Bonferroni's, over the ROIs of a test.",
                    quote_name(design.name)),
        design_tests,
        {{&RoiTestRow::effect, "Effect", Column::text},
         {&RoiTestRow::roi, "ROI", Column::text},
         {&RoiTestRow::test, "Test", Column::text},
         {&RoiTestRow::n, "n", Column::count},
         {&RoiTestRow::estimate, "Estimate"},
         ci_low_column,
         ci_high_column,
         {&RoiTestRow::statistic, "Statistic"},
         {&RoiTestRow::df2, "df", Column::count},
         {&RoiTestRow::p, "p", Column::p},
         {&RoiTestRow::p_corrected, "Corrected p", Column::p}},
        {"estimate", "p"}};
    const TableBlock each{"Each participant's mean effect in each ROI.",
                          design_tests.empty() ? select_design_rows(values, &RoiValueRow::effect) : Rows(),
                          prepend_participant_columns({{&RoiValueRow::effect, "Effect", Column::text},
                                                       {&RoiValueRow::roi, "ROI", Column::text},
                                                       {&RoiValueRow::value, "Value"},
                                                       {&RoiValueRow::n_voxels, "Voxels", Column::count}}),
                          {"value"}};
    section.blocks.emplace_back(make_effects_figure(
        results, design.name, effects, select_design_rows(values, &RoiValueRow::effect), design_tests));
    section.blocks.emplace_back(CollapsibleBlock{"The numbers of " + quote_name(design.name),
                                                 "",
                                                 results.config.designs.size() == 1,
                                                 {add_qualifiers<RoiTestRow>(listing, "estimate"), each}});
  }
}

void add_coverage_warnings(const Results& results, const Rows& values, ReportSection& section) {
  for (const Rows& region : values.filter_rows(&RoiValueRow::effect, values.get_text(&RoiValueRow::effect))
                                .split_by_column(&RoiValueRow::roi)) {
    for (const std::size_t row : roi::find_low_coverage(region.get_numbers(&RoiValueRow::n_voxels))) {
      section.quality_warnings.push_back(
          {results.find_row_subject(region, row).get_name(), QualityWarning::coverage,
           fmt::format("{} voxels in {}, under half of the usual number",
                       region.get_text(&RoiValueRow::n_voxels, row), region.get_text(&RoiValueRow::roi))});
    }
  }
}

}  // namespace

void add_rois(const Results& results, Underlays& underlays, ReportSection& section) {
  const Rows regions = results.load_table("rois/regions.tsv");
  if (regions.empty()) return;
  const std::vector<Effect> effects = list_effects(results.config);
  const Rows values = results.load_table("rois/values.tsv");
  section.blocks.emplace_back(make_regions_figure(results, underlays, regions));
  section.blocks.emplace_back(
      TableBlock{"The ROIs, with their centres in mm. One without voxels is n/a in all that follows.",
                 regions,
                 {{&RegionRow::roi, "ROI", Column::text},
                  {&RegionRow::n_voxels, "Voxels", Column::count},
                  {&RegionRow::volume_mm3, "Volume (mm³)", Column::count},
                  {&RegionRow::x_mm, "x", Column::count},
                  {&RegionRow::y_mm, "y", Column::count},
                  {&RegionRow::z_mm, "z", Column::count},
                  {&RegionRow::chosen_by, "Chosen by", Column::text}}});
  add_correlations(results, effects, section);
  add_effects(results, effects, values, section);
  add_coverage_warnings(results, values, section);
}

void add_roi_test_findings(const Results& results, ReportSection& section) {
  const std::vector<Effect> effects = list_effects(results.config);
  const Rows tests = omit_circular<RoiTestRow>(results.load_table("rois/tests.tsv"));
  std::vector<Finding> findings_of_means;
  for (const Effect& effect : effects) {
    for (const Rows& rows :
         tests.filter_rows(&RoiTestRow::effect, effect.get_name()).split_by_column(&RoiTestRow::test)) {
      const Rows best = rows.sort_by_column(&RoiTestRow::p).take_first_rows(1);
      const auto* entry = find_entry(results.config.group.tests, rows.get_text(&RoiTestRow::test));
      if (!(best.get_number(&RoiTestRow::p_corrected) < roi::finding_alpha)) continue;
      if (entry == nullptr && !is_of_interest(results.config, effect)) continue;
      const bool is_t = best.has_values(&RoiTestRow::estimate);
      (entry == nullptr ? findings_of_means : section.findings)
          .push_back({fmt::format("{} ({}) in {}.", effect.get_name(), rows.get_text(&RoiTestRow::test),
                                  describe_best_row<RoiTestRow>(
                                      rows, is_t ? &RoiTestRow::estimate : &RoiTestRow::statistic,
                                      is_t ? "estimate" : "F", "")),
                      {"rois", effect.design}});
    }
  }
  section.findings.insert(section.findings.end(), findings_of_means.begin(), findings_of_means.end());
}

}  // namespace deltabold::pipeline
