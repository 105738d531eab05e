#include "pipeline/regressors/designs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/design/collinearity.hpp"
#include "deltabold/core/parallel.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/figures/text.hpp"
#include "pipeline/report/sections.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::high_inflation;
using analysis::RegressorRow;
using figures::Plot;

constexpr std::size_t max_regressor_count = 30;

class DesignRenderer {
 public:
  /// `run` is the first that `design` has.
  DesignRenderer(const Results& results, const ParticipantDesign& design, const Run& run,
                 std::size_t dummy_volumes)
      : results_(results), design_(design), run_(run), dummy_volumes_(dummy_volumes) {}

  ReportSection make_section(bool open) const {
    const Rows diagnostics = stack_subject_tables("diagnostics");
    const Rows worst = diagnostics.select_max_rows(&RegressorRow::vif);
    std::string note = format_count(design_.columns.size(), "regressor");
    if (!worst.empty())
      note += ", highest VIF " + figures::format_rounded_number(worst.get_number(&RegressorRow::vif));
    ReportSection part;
    part.blocks.emplace_back(CollapsibleBlock{
        design_.name,
        note,
        open,
        {make_matrix_figure(), make_modulator_figure(), make_collinearity_figure(diagnostics)}});
    for (const Rows& participant : diagnostics.split_by_column("participant_id"))
      add_run_warnings(participant, part.quality_warnings);
    return part;
  }

 private:
  Rows stack_subject_tables(const std::string& table) const {
    return results_.stack_tables([&](const Subject& subject) {
      return get_design_directory(design_.name) / subject.get_directory_name() /
             fmt::format("{}_{}.tsv", results_.study.get_stem(subject), table);
    });
  }

  Figure make_matrix_figure() const {
    const Rows table = results_.load_table(get_design_directory(design_.name) /
                                           results_.study.subjects[results_.example].get_directory_name() /
                                           (run_.get_stem() + "_design.tsv"));
    if (table.empty()) return {};
    figures::Matrix matrix{"Design matrix", {}, table.get_names()};
    for (const std::string& name : table.get_names())
      std::ranges::copy(table.get_numbers(name), std::back_inserter(matrix.values));
    return {{"design", design_.name, "matrix"},
            fmt::format("The design {} for {}, before filtering. Each column runs from its lowest value in "
                        "black to its highest in white.",
                        quote_name(design_.name), run_.get_stem()),
            {figures::draw_design_matrix(matrix)},
            table.to_table()};
  }

  Figure make_modulator_figure() const {
    Figure figure{{"design", design_.name, "modulators"},
                  fmt::format("Each modulator of {} at its events (grey), and its regressor after "
                              "convolution and any orthogonalisation (blue).",
                              run_.get_stem()),
                  {},
                  io::Table({"modulator", "stage", "time", "value"})};
    const std::string suffix = results_.config.first_level.get_basis().get_suffixes().front();
    for (const design::Condition& condition : design_.runs[0].conditions) {
      for (const design::Modulator& modulator : condition.modulators) {
        const auto column = std::ranges::find(design_.columns, modulator.name + suffix);
        if (column == design_.columns.end() || figure.panels.size() == max_regressor_count) continue;
        figures::Series events{.mark = figures::Mark::segments, .pen = {figures::grey, 1.2, 0.7}};
        for (std::size_t i = 0; i < condition.onsets.size(); ++i) {
          events.add_point(condition.onsets[i], 0);
          events.add_point(condition.onsets[i], modulator.values[i]);
          figure.data.add_row({modulator.name, "event", condition.onsets[i], modulator.values[i]});
        }
        figures::Series regressor{.mark = figures::Mark::line, .pen = {figures::get_category_colour(0), 1.3}};
        for (const double value : design_.runs[0].matrix.col(column - design_.columns.begin())) {
          regressor.add_point(run_.start_time + run_.tr * double(dummy_volumes_ + regressor.x.size()), value);
          figure.data.add_row({modulator.name, "convolved", regressor.x.back(), value});
        }
        figure.panels.push_back(figures::draw_plot({.title = modulator.name,
                                                    .x = {"Time (s)"},
                                                    .y = {"Value"},
                                                    .series = {events, regressor},
                                                    .width = 480,
                                                    .height = 90}));
      }
    }
    return figure;
  }

  Figure make_collinearity_figure(const Rows& diagnostics) const {
    const std::vector<std::string> names(
        design_.columns.begin(),
        design_.columns.begin() + std::ptrdiff_t(std::min(design_.columns.size(), max_regressor_count)));
    Figure figure{{"design", design_.name, "collinearity"},
                  fmt::format("Collinearity of {}. Correlations are after filtering, as means "
                              "over all runs. Each dot is a participant's "
                              "highest variance inflation factor (VIF) in any run, given the other "
                              "regressors and the confounds; black marks the median and quartiles.",
                              names.size() < design_.columns.size()
                                  ? fmt::format("the first {} regressors", names.size())
                                  : "the regressors"),
                  {},
                  io::Table({"regressor", "other", "r", "participant_id", "vif"})};
    const std::size_t count = names.size();
    if (count < 2) return {};
    figures::Matrix matrix{"Correlations", names, names, std::vector(count * count, not_available)};
    const auto find_index = [&](const std::string& name) {
      return std::size_t(std::ranges::find(names, name) - names.begin());
    };
    const Rows correlations = stack_subject_tables("correlations");
    const auto pairs = correlations.empty()
                           ? std::vector<analysis::RegressorPairRow>()
                           : io::parse_rows<analysis::RegressorPairRow>(correlations.to_table());
    for (const analysis::RegressorPairRow& pair : analysis::average_correlations(pairs)) {
      const std::size_t i = find_index(pair.regressor), j = find_index(pair.other);
      if (i == count || j == count) continue;
      matrix.values[i * count + j] = matrix.values[j * count + i] = pair.r;
      figure.data.add_row({names[i], names[j], pair.r, "n/a", "n/a"});
    }
    std::vector<figures::Sample> samples;
    for (std::size_t i = 0; i < count; ++i) {
      matrix.values[i * count + i] = 1;
      figures::Sample& sample = samples.emplace_back(figures::Sample{names[i]});
      for (const Rows& participant :
           diagnostics.filter_rows(&RegressorRow::regressor, names[i]).split_by_column("participant_id")) {
        const double maximum =
            analysis::summarise_inflation(names[i], participant.get_numbers(&RegressorRow::vif)).max_vif;
        sample.values.push_back(maximum);
        figure.data.add_row({names[i], "n/a", "n/a",
                             sample.ids.emplace_back(participant.get_text("participant_id")), maximum});
      }
    }
    figure.panels.push_back(figures::draw_heat_map(matrix, figures::make_diverging_ramp(), -1, 1, "r"));
    Plot plot =
        figures::make_dot_plot("Variance inflation", {"VIF (logarithmic)", {}, {1, 5}, high_inflation, true},
                               samples, figures::Centre::median_and_quartiles);
    plot.width = 400;
    figure.panels.push_back(figures::draw_plot(plot));
    return figure;
  }

  void add_run_warnings(const Rows& participant, std::vector<QualityWarning>& quality_warnings) const {
    for (const Rows& regressor : participant.split_by_column(&RegressorRow::regressor)) {
      const std::string name = regressor.get_text(&RegressorRow::regressor);
      const auto column = std::ranges::find(design_.columns, name);
      if (column == design_.columns.end() || !analysis::is_tested(design_, column - design_.columns.begin()))
        continue;
      const auto add_warning = [&](const std::string& description, std::size_t run_count) {
        if (run_count == 0) return;
        quality_warnings.push_back({participant.get_text("participant_id"), QualityWarning::design,
                                    fmt::format("{}.{} ({} in {} of {})", design_.name, name, description,
                                                run_count, format_count(regressor.size(), "run"))});
      };
      const analysis::InflationSummary summary =
          analysis::summarise_inflation(name, regressor.get_numbers(&RegressorRow::vif));
      add_warning("not estimable", summary.inestimable_run_count);
      add_warning(fmt::format("VIF over {}", high_inflation), summary.collinear_run_count);
    }
  }

  const Results& results_;
  const ParticipantDesign& design_;
  const Run& run_;
  std::size_t dummy_volumes_;
};

}  // namespace

void add_designs(const Results& results, ReportSection& section) {
  if (!results.config.has_regressors()) return;
  const SubjectDesigns all = build_designs(results.study, results.values, results.example);
  if (all.runs.empty()) return;
  const Run& run = results.study.subjects[results.example].runs[all.runs[0].run];
  std::vector<ReportSection> parts(all.designs.size());
  run_parallel_loop(parts.size(), [&](std::size_t i) {
    parts[i] = DesignRenderer(results, all.designs[i], run, all.runs[0].dummy_volumes).make_section(i == 0);
  });
  for (ReportSection& part : parts) {
    std::ranges::move(part.blocks, std::back_inserter(section.blocks));
    std::ranges::move(part.quality_warnings, std::back_inserter(section.quality_warnings));
  }
}

}  // namespace deltabold::pipeline
