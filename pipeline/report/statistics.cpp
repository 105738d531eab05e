// The tests of parameters and behaviour.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "deltabold/analysis/fit/statistics.hpp"
#include "deltabold/figures/text.hpp"
#include "pipeline/report/sections.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::StatisticTestRow;
using analysis::StatisticValueRow;

constexpr std::size_t max_findings_per_test = 2;

std::string describe_test_result(const Rows& test) {
  if (!test.has_values(&StatisticTestRow::p)) {
    return test.get_number(&StatisticTestRow::se) > 0 && !test.has_values(&StatisticTestRow::df)
               ? "not tested, because the bounds keep it on one side of 0"
               : "too little variation for a test";
  }
  const std::string df = figures::format_tenths(test.get_number(&StatisticTestRow::df));
  std::string text = test.has_values(&StatisticTestRow::r)
                         ? format_statistic("r", test.get_number(&StatisticTestRow::r))
                     : test.has_values(&StatisticTestRow::f)
                         ? fmt::format("F({}, {}) = {}", test.get_text(&StatisticTestRow::df1), df,
                                       figures::format_rounded_number(test.get_number(&StatisticTestRow::f)))
                         : fmt::format("t({}) = {}", df,
                                       figures::format_rounded_number(test.get_number(&StatisticTestRow::t)));
  text += ", " + format_statistic("p", test.get_number(&StatisticTestRow::p), Column::p);
  if (test.get_number(&StatisticTestRow::p_corrected) > test.get_number(&StatisticTestRow::p))
    text +=
        ", " + format_statistic("corrected p", test.get_number(&StatisticTestRow::p_corrected), Column::p);
  if (test.has_values(&StatisticTestRow::decisive_participant))
    text += "; this rests on one participant, " + test.get_text(&StatisticTestRow::decisive_participant);
  return text;
}

figures::Drawing draw_statistic(const Groups& groups, const Rows& values, const Rows& tests,
                                const StatisticConfig& config) {
  const std::string measure = values.get_text(&StatisticValueRow::measure);
  std::vector<figures::Sample> samples;
  figures::Plot plot{.title = measure, .x = {config.covariate.get_source()}, .y = {measure}};
  for (const Rows& group : values.split_by_column(&StatisticValueRow::group)) {
    const std::string name =
        group.get_text(&StatisticValueRow::group) == "all" ? "" : group.get_text(&StatisticValueRow::group);
    // A group keeps the colour that it has in the other figures.
    const std::size_t known = std::ranges::find(groups.names, name) - groups.names.begin();
    const std::size_t colour = known < groups.names.size() ? known : samples.size();
    const figures::Sample& sample =
        samples.emplace_back(make_plot_sample(group, &StatisticValueRow::value, name, colour));
    if (config.adjust.empty())
      figures::add_regression(plot, group.get_numbers(&StatisticValueRow::covariate), sample.values,
                              sample.colour);
    plot.series.push_back({figures::Mark::dots,
                           group.get_numbers(&StatisticValueRow::covariate),
                           sample.values,
                           {sample.colour, 6, 0.7},
                           name,
                           sample.ids});
  }
  if (!values.has_values(&StatisticValueRow::covariate))
    plot = figures::make_dot_plot(
        measure, {.label = config.within ? "Difference between sessions" : "Value", .reference = 0}, samples);
  const Rows omnibus = tests.filter_rows(
      [&](std::size_t row) { return !std::isnan(tests.get_number(&StatisticTestRow::f, row)); });
  if (tests.size() == 1 || !omnibus.empty())
    plot.notes = {describe_test_result(omnibus.empty() ? tests : omnibus)};
  return figures::draw_plot(plot);
}

}  // namespace

void add_statistics(const Results& results, ReportSection& section) {
  const Rows tests = results.load_table("statistics/tests.tsv");
  if (tests.empty()) return;
  const Rows values = results.load_table("statistics/values.tsv");
  section.blocks.emplace_back(Heading{"Tests of parameters and behaviour"});
  section.blocks.emplace_back(TableBlock{
      "Two-sided tests across participants. Groups may differ in variance (Welch), and the corrected "
      "p is Holm's, within each test. A parameter whose bounds keep it on one side of 0 is not "
      "tested against 0.",
      tests,
      {{&StatisticTestRow::name, "Test", Column::text},
       {&StatisticTestRow::measure, "Of", Column::text},
       {&StatisticTestRow::comparison, "Comparison", Column::text},
       {&StatisticTestRow::n, "n", Column::count},
       {&StatisticTestRow::estimate, "Estimate"},
       {&StatisticTestRow::ci_low, ci_low_column.heading},
       {&StatisticTestRow::ci_high, ci_high_column.heading},
       {&StatisticTestRow::r, "r"},
       {&StatisticTestRow::t, "t"},
       {&StatisticTestRow::f, "F"},
       {&StatisticTestRow::df1, "Numerator df", Column::count},
       {&StatisticTestRow::df, "df", Column::count},
       {&StatisticTestRow::p, "p", Column::p},
       {&StatisticTestRow::p_corrected, "Corrected p", Column::p},
       {&StatisticTestRow::decisive_participant, "Rests on", Column::text}}});
  for (const auto& entry : results.config.statistics) {
    const Rows entry_values = values.filter_rows(&StatisticValueRow::name, entry.name);
    Figure figure{
        {"statistics", entry.name},
        fmt::format(
            "The test {}. Each dot is a participant; means and fitted lines have their 95% intervals.{}",
            quote_name(entry.name) + format_where_clause(entry.value.where),
            entry.value.adjust.empty() ? "" : " The test is adjusted for covariates, but the dots are not."),
        {},
        entry_values.to_table()};
    const Rows entry_tests = tests.filter_rows(&StatisticTestRow::name, entry.name);
    for (const Rows& measure : entry_values.split_by_column(&StatisticValueRow::measure))
      figure.panels.push_back(draw_statistic(
          results.groups, measure,
          entry_tests.filter_rows(&StatisticTestRow::measure, measure.get_text(&StatisticValueRow::measure)),
          entry.value));
    const Rows minimum =
        entry_tests.sort_by_column(&StatisticTestRow::p).take_first_rows(max_findings_per_test);
    for (std::size_t row = 0; row < minimum.size(); ++row) {
      const Rows test = minimum.filter_rows([&](std::size_t other) { return other == row; });
      if (!test.has_values(&StatisticTestRow::p)) continue;
      const std::string rank = entry_tests.size() > minimum.size()
                                   ? fmt::format(" (among the lowest p of {})", entry_tests.size())
                                   : "";
      section.findings.push_back(
          {fmt::format("{}, {}: {}{}.", test.get_text(&StatisticTestRow::measure),
                       test.get_text(&StatisticTestRow::comparison) + format_where_clause(entry.value.where),
                       describe_test_result(test), rank),
           figure.name});
    }
    section.blocks.emplace_back(std::move(figure));
  }
}

}  // namespace deltabold::pipeline
