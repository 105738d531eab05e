// The learning models' comparison and parameters.
#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/fit/model_comparison.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/learning/model.hpp"
#include "pipeline/config/model_declaration.hpp"
#include "pipeline/fit/flags.hpp"
#include "pipeline/fit/parameter_table.hpp"
#include "pipeline/report/sections.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::FitDiagnosticsRow;
using analysis::FitMeasuresRow;
using analysis::GroupDifferenceRow;
using analysis::GroupPopulationRow;
using analysis::ModelComparisonRow;
using analysis::ParameterSummaryRow;
using analysis::PopulationRow;
using figures::draw_plot;

constexpr int max_expanded_count = 3;

Rows read_model_table(const Results& results, const std::string& model, const std::string& name) {
  return results.load_table(get_model_directory(model) / (name + ".tsv"));
}

void add_candidates(const Results& results, const Rows& candidates, ReportSection& section) {
  const std::vector<std::string> names = candidates.get_texts(&ModelComparisonRow::model);
  const Rows best = candidates.sort_by_column(&ModelComparisonRow::bic);
  const std::string winner = best.get_text(&ModelComparisonRow::model);
  const Rows winner_parameters = read_model_table(results, winner, "parameters");
  Figure figure{
      {"comparison", candidates.get_text(&ModelComparisonRow::set)},
      fmt::format("Model comparison. Each dot is a participant's BIC under a model less that under {0}, so "
                  "that dots right of 0 favour {0}; black marks the mean and its 95% interval. The "
                  "exceedance probabilities are from random-effects selection on the BIC.",
                  quote_name(winner))};
  for (const char* id : {"participant_id", "session"}) {
    if (winner_parameters.has_values(id)) figure.data.set_column(id, winner_parameters.get_texts(id));
  }
  std::vector<figures::Sample> differences;
  for (std::size_t i = 0; i < names.size(); ++i) {
    figures::Sample sample = make_plot_sample(read_model_table(results, names[i], "parameters"),
                                              &FitMeasuresRow::bic, names[i], i);
    figure.data.set_column(names[i] + ".bic", sample.values);
    for (std::size_t row = 0; row < winner_parameters.size(); ++row)
      sample.values[row] -= winner_parameters.get_number(&FitMeasuresRow::bic, row);
    if (names[i] != winner) differences.push_back(std::move(sample));
  }
  figure.panels = {
      draw_plot(figures::make_dot_plot("Evidence against each other model",
                                       {"BIC less that of " + winner, {}, {0}, 0}, differences)),
      draw_plot(figures::make_bar_plot("Best model by BIC",
                                       {"Participants", {}, {candidates.get_number(&ModelComparisonRow::n)}},
                                       names, candidates.get_numbers(&ModelComparisonRow::wins_bic))),
      draw_plot(figures::make_bar_plot("Most frequent model", {"Protected exceedance probability", {}, {1}},
                                       names,
                                       candidates.get_numbers(&ModelComparisonRow::protected_exceedance)))};
  const Rows tied = best.filter_rows([&](std::size_t row) {
    return best.get_number(&ModelComparisonRow::bic, row) - best.get_number(&ModelComparisonRow::bic) <
           analysis::tie_tolerance;
  });
  std::vector<std::string> leaders = tied.get_texts(&ModelComparisonRow::model);
  std::ranges::transform(leaders, leaders.begin(), quote_name);
  section.findings.push_back(
      {leaders.size() > 1
           ? fmt::format("Of {} models, {} tie for the best BIC.", names.size(),
                         join_strings(leaders, " and "))
           : fmt::format("The best of {} models by BIC is {}, which wins in {} of {} participants ({}).",
                         names.size(), quote_name(winner), best.get_text(&ModelComparisonRow::wins_bic),
                         best.get_text(&ModelComparisonRow::n),
                         format_statistic("protected exceedance probability",
                                          best.get_number(&ModelComparisonRow::protected_exceedance))),
       figure.name});
  section.blocks.emplace_back(std::move(figure));
}

void add_comparison(const Results& results, ReportSection& section) {
  const Rows comparison = results.load_table("models/comparison.tsv");
  const std::vector<Rows> sets = comparison.split_by_column(&ModelComparisonRow::set);
  TableBlock listing{
      "How well each model fits, as means over participants. Lower NLL, AIC and BIC are better.",
      comparison,
      {{&ModelComparisonRow::model, "Model", Column::text},
       {sets.size() > 1 ? ColumnName(&ModelComparisonRow::set) : ColumnName(), "Set", Column::count},
       {&ModelComparisonRow::n_parameters, "Parameters", Column::count},
       {&ModelComparisonRow::n_trials, "Trials", Column::count},
       {&ModelComparisonRow::nll, "NLL", Column::count},
       {&ModelComparisonRow::pseudo_r2, "Pseudo-R²"},
       {&ModelComparisonRow::aic, "AIC", Column::count},
       {&ModelComparisonRow::bic, "BIC", Column::count},
       {&ModelComparisonRow::wins_bic, "Wins by BIC", Column::count},
       {&ModelComparisonRow::frequency, "Frequency"},
       {&ModelComparisonRow::protected_exceedance, "PXP"}}};
  if (sets.size() < comparison.size()) listing.caption += " PXP is the protected exceedance probability.";
  if (sets.size() > 1)
    listing.caption +=
        " Only models of one set can be compared: they are scored on the same trials, and their estimates "
        "are all imported or all fitted here.";
  section.blocks.emplace_back(Heading{"Model fit"});
  section.blocks.emplace_back(std::move(listing));
  for (const Rows& candidates : sets) {
    if (candidates.size() > 1) add_candidates(results, candidates, section);
    if (candidates.size() == 1 && candidates.has_values(&ModelComparisonRow::pseudo_r2))
      section.findings.push_back({fmt::format(
          "The model {} predicts choices with {} on average, where chance is 0.",
          quote_name(candidates.get_text(&ModelComparisonRow::model)),
          format_statistic("pseudo-R²", candidates.get_number(&ModelComparisonRow::pseudo_r2)))});
  }
}

void add_flag_warnings(const Results& results, const std::string& model, const Rows& participants,
                       ReportSection& section) {
  for (std::size_t row = 0; row < participants.size(); ++row) {
    const std::vector<analysis::FitFlag> flags = select_relevant_flags(
        analysis::parse_flags(participants.get_text(&FitDiagnosticsRow::flags, row)), model, results.config);
    std::vector<std::string> phrases(flags.size());
    std::ranges::transform(flags, phrases.begin(), analysis::describe_flag);
    if (!phrases.empty())
      section.quality_warnings.push_back({results.find_row_subject(participants, row).get_name(),
                                          QualityWarning::fit,
                                          fmt::format("{} ({})", model, join_strings(phrases, "; "))});
  }
}

void add_parameters(const Results& results, const Entry<ModelConfig>& entry, ReportSection& section) {
  const learning::Model model = declare_model(entry.value);
  const Rows participants = read_model_table(results, entry.name, "parameters");
  add_flag_warnings(results, entry.name, participants, section);

  Figure figure{{"parameters", entry.name},
                fmt::format("The parameters of {}. {}", quote_name(entry.name), dot_plot_caption),
                {},
                participants.to_table()};
  std::vector<Column> columns;
  std::vector<std::string> fixed;
  for (const learning::Parameter& parameter : model.parameters) {
    columns.push_back({parameter.name, parameter.name});
    if (participants.split_by_column(parameter.name).size() == 1) {
      fixed.push_back(format_statistic(parameter.name, participants.get_number(parameter.name)));
      continue;
    }
    figures::Plot plot = figures::make_dot_plot(parameter.name, {.label = "Estimate", .reference = 0},
                                                results.make_group_samples(participants, parameter.name));
    if (!parameter.description.empty()) plot.notes = {parameter.description};
    figure.panels.push_back(draw_plot(plot));
  }
  columns.insert(columns.end(), {{&FitMeasuresRow::nll, "NLL", Column::count},
                                 {&FitMeasuresRow::bic, "BIC", Column::count},
                                 {&FitMeasuresRow::pseudo_r2, "Pseudo-R²"},
                                 {&FitMeasuresRow::n_trials, "Trials", Column::count},
                                 {&FitDiagnosticsRow::flags, "Flags", Column::text}});

  CollapsibleBlock block{entry.name, model.summary.empty() ? model.name : model.summary,
                         &entry - results.config.models.data() < max_expanded_count};
  block.blocks.emplace_back(
      TableBlock{fmt::format("The parameters of {} over participants.", quote_name(entry.name)),
                 read_model_table(results, entry.name, "summary"),
                 {{&ParameterSummaryRow::parameter, "Parameter", Column::text},
                  {&ParameterSummaryRow::n, "n", Column::count},
                  {&ParameterSummaryRow::mean, "Mean"},
                  {&ParameterSummaryRow::sem, "s.e.m."},
                  {&ParameterSummaryRow::sd, "s.d."},
                  {&ParameterSummaryRow::q1, "Lower quartile"},
                  {&ParameterSummaryRow::median, "Median"},
                  {&ParameterSummaryRow::q3, "Upper quartile"}}});
  if (!fixed.empty())
    block.blocks.emplace_back(Paragraph{(participants.size() > 1 ? "Equal in all participants: " : "") +
                                        join_strings(fixed) + "."});
  block.blocks.emplace_back(std::move(figure));

  for (const bool has_groups : {false, true}) {
    block.blocks.emplace_back(TableBlock{
        "The population's medians in the hierarchical model.",
        read_model_table(results, entry.name, has_groups ? "groups" : "population"),
        {{has_groups ? ColumnName(&GroupPopulationRow::group) : ColumnName(), "Group", Column::text},
         {&PopulationRow::parameter, "Parameter", Column::text},
         {&PopulationRow::median, "Median"},
         {&PopulationRow::ci_low, ci_low_column.heading},
         {&PopulationRow::ci_high, ci_high_column.heading}}});
  }
  block.blocks.emplace_back(TableBlock{"Group differences in the hierarchical model, on the logit scale.",
                                       read_model_table(results, entry.name, "group_differences"),
                                       {{&GroupDifferenceRow::parameter, "Parameter", Column::text},
                                        {&GroupDifferenceRow::comparison, "Comparison", Column::text},
                                        {&GroupDifferenceRow::logit_difference, "Difference"},
                                        {&GroupDifferenceRow::ci_low, ci_low_column.heading},
                                        {&GroupDifferenceRow::ci_high, ci_high_column.heading},
                                        {&GroupDifferenceRow::t, "t"},
                                        {&GroupDifferenceRow::f, "F"},
                                        {&GroupDifferenceRow::df1, "Numerator df", Column::count},
                                        {&GroupDifferenceRow::df, "df", Column::count},
                                        {&GroupDifferenceRow::p, "p", Column::p}}});
  block.blocks.emplace_back(
      CollapsibleBlock{"Each participant",
                       "",
                       false,
                       {TableBlock{fmt::format("Each participant's fit of {}.", quote_name(entry.name)),
                                   participants, prepend_participant_columns(columns)}}});
  section.blocks.emplace_back(std::move(block));
}

}  // namespace

void add_models(const Results& results, ReportSection& section) {
  if (results.config.models.empty()) return;
  add_comparison(results, section);
  section.blocks.emplace_back(Heading{"Parameters"});
  for (const auto& entry : results.config.models) add_parameters(results, entry, section);
}

}  // namespace deltabold::pipeline
