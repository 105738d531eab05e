// The results of `deltabold recover`.
#include <fmt/core.h>

#include "deltabold/analysis/fit/recovery.hpp"
#include "deltabold/core/text.hpp"
#include "pipeline/report/sections.hpp"

namespace deltabold::pipeline {
namespace {

using analysis::ModelConfusionRow;
using analysis::ParameterRecoveryRow;
using analysis::RecoveryEstimateRow;

/// Throws an InputError if a required column of `Row` is missing, or has text in place of a number.
template <class Row>
Rows read_recovery_table(const std::filesystem::path& file) {
  io::Table table = io::read_table(file);
  for (std::size_t i = 0; i < table.get_names().size(); ++i)
    table.rename_column(i, to_lower(table.get_names()[i]));
  for (const io::RowField<Row>& field : Row::list_fields()) {
    if (field.is_optional) continue;
    if (std::holds_alternative<std::string Row::*>(field.member)) {
      table.get_cells(field.name);
    } else {
      table.get_numbers(field.name);
    }
  }
  return Rows(std::move(table));
}

struct Recovery {
  Rows estimates;
  Rows accuracy;
  Rows confusion;

  explicit Recovery(const std::filesystem::path& directory)
      : estimates(read_recovery_table<RecoveryEstimateRow>(directory / "estimates.tsv")),
        accuracy(read_recovery_table<ParameterRecoveryRow>(directory / "parameter_recovery.tsv")),
        confusion(read_recovery_table<ModelConfusionRow>(directory / "confusion.tsv")) {}
};

Figure make_scatter_plots(const Rows& estimates) {
  const std::string model = estimates.get_text(&RecoveryEstimateRow::model);
  Figure figure{{"recovery", model},
                fmt::format("Parameter recovery for {}. Each dot is a simulated participant; on the dashed "
                            "line, the estimate is the true value.",
                            model),
                {},
                estimates.to_table()};
  for (const Rows& parameter : estimates.split_by_column(&RecoveryEstimateRow::parameter)) {
    const Rows sorted = parameter.sort_by_column(&RecoveryEstimateRow::true_value);
    const std::vector ends{sorted.get_number(&RecoveryEstimateRow::true_value),
                           sorted.get_number(&RecoveryEstimateRow::true_value, sorted.size() - 1)};
    figures::Plot plot{.title = parameter.get_text(&RecoveryEstimateRow::parameter),
                       .x = {"True value"},
                       .y = {"Estimate"},
                       .width = 230,
                       .height = 160};
    plot.series.push_back({figures::Mark::line, ends, ends, {figures::grey, 1, 1, true}});
    const std::vector<Rows> groups = parameter.split_by_column(&RecoveryEstimateRow::group);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      plot.series.push_back({figures::Mark::dots,
                             groups[i].get_numbers(&RecoveryEstimateRow::true_value),
                             groups[i].get_numbers(&RecoveryEstimateRow::estimate),
                             {figures::get_category_colour(i), 5, 0.6},
                             groups.size() > 1 ? groups[i].get_text(&RecoveryEstimateRow::group) : ""});
    }
    figure.panels.push_back(figures::draw_plot(plot));
  }
  return figure;
}

Figure draw_confusion_matrix(const Rows& confusion) {
  figures::Matrix matrix{"Best model by BIC"};
  for (const Rows& group : confusion.split_by_column(&ModelConfusionRow::group))
    matrix.rows.push_back(group.get_text(&ModelConfusionRow::group));
  for (const Rows& model : confusion.split_by_column(&ModelConfusionRow::model)) {
    matrix.columns.push_back(model.get_text(&ModelConfusionRow::model));
    for (const std::string& group : matrix.rows)
      matrix.values.push_back(
          model.filter_rows(&ModelConfusionRow::group, group).get_number(&ModelConfusionRow::best_bic));
  }
  if (matrix.columns.size() < 2) return {};
  return {{"confusion"},
          "Model recovery: the fraction of each group of simulated participants (rows) that each model "
          "(columns) fits best.",
          {figures::draw_heat_map(matrix, figures::make_sequential_ramp(), 0, 1, "Fraction")},
          confusion.to_table()};
}

}  // namespace

void check_recovery(const ReportConfig& config) {
  if (config.recovery.empty()) return;
  if (!std::filesystem::exists(config.recovery / "estimates.tsv")) {
    throw InputError("missing_file", config.get_location("recovery"),
                     fmt::format("{} holds no results of `deltabold recover`", config.recovery.string()),
                     "run that first, and name the directory `recovery` in its output");
  }
  const Recovery readable(config.recovery);
}

void add_recovery(const Results& results, ReportSection& section) {
  if (results.config.report.recovery.empty()) return;
  const Recovery recovery(results.config.report.recovery);
  section.blocks.emplace_back(Heading{"Recovery from simulated data"});
  section.blocks.emplace_back(
      TableBlock{"How well the estimates follow the true values. Coverage is the fraction of 95% intervals "
                 "that contain them.",
                 recovery.accuracy,
                 {{&ParameterRecoveryRow::group, "Agents", Column::text},
                  {&ParameterRecoveryRow::model, "Model", Column::text},
                  {&ParameterRecoveryRow::parameter, "Parameter", Column::text},
                  {&ParameterRecoveryRow::n, "n", Column::count},
                  {&ParameterRecoveryRow::r, "r"},
                  {&ParameterRecoveryRow::rho, "ρ"},
                  {&ParameterRecoveryRow::bias, "Bias"},
                  {&ParameterRecoveryRow::rmse, "RMSE"},
                  {&ParameterRecoveryRow::coverage, "Coverage"}}});
  for (const Rows& model : recovery.estimates.split_by_column(&RecoveryEstimateRow::model))
    section.blocks.emplace_back(make_scatter_plots(model));
  section.blocks.emplace_back(draw_confusion_matrix(recovery.confusion));
}

}  // namespace deltabold::pipeline
