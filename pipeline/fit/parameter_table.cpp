#include "pipeline/fit/parameter_table.hpp"

#include <fmt/core.h>

#include "deltabold/core/text.hpp"
#include "pipeline/fit/cohorts.hpp"
#include "pipeline/fit/flags.hpp"
#include "pipeline/fit/result_tables.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

/// A row per subject, and a column per parameter.
io::Table make_value_table(const Study& study, const learning::Model& model, const ParameterValues& values) {
  io::Table table = make_subject_table(study, model.list_parameter_names());
  for (std::size_t subject = 0; subject < values.size(); ++subject)
    add_subject_row(table, study.subjects[subject], {values[subject].begin(), values[subject].end()});
  return table;
}

void write_fit(const Study& study, const ModelSetup& setup, const analysis::ModelFitResult& fit,
               StepWriter& writer) {
  const std::filesystem::path directory = get_model_directory(setup.name);
  io::Table parameters = make_value_table(study, setup.model, fit.values);
  append_columns(parameters, io::make_table(fit.measures));
  append_columns(parameters, io::make_table(fit.diagnostics));
  writer.write_table(directory / "parameters.tsv", parameters);
  const bool has_free_parameters = !setup.list_free_names().empty();
  if (has_free_parameters && setup.has_intervals)
    writer.write_table(directory / "intervals.tsv", make_subject_row_table(study, fit.intervals));
  if (has_free_parameters && setup.method != learning::Method::ml)
    writer.write_table(directory / "ml.tsv", make_value_table(study, setup.model, fit.ml_values));
  const analysis::PopulationResult& population = fit.population;
  writer.write_table(directory / "summary.tsv", io::make_table(population.summary));
  if (population.population.empty()) return;
  writer.write_table(directory / "population.tsv", io::make_table(population.population));
  if (setup.prior_groups.empty()) return;
  writer.write_table(directory / "groups.tsv", io::make_table(population.groups));
  writer.write_table(directory / "group_differences.tsv", io::make_table(population.group_differences));
}

analysis::FittedModel read_fit(const ModelSetup& setup, const std::filesystem::path& file) {
  const io::Table table = io::read_table(file);
  analysis::FittedModel fitted{&setup, ParameterValues(table.get_row_count()),
                               io::parse_rows<analysis::FitMeasuresRow>(table)};
  for (const learning::Parameter& parameter : setup.model.parameters) {
    const std::vector<double> column = table.get_numbers(parameter.name);
    for (std::size_t subject = 0; subject < column.size(); ++subject)
      fitted.values[subject].push_back(column[subject]);
  }
  for (const std::string& cell : table.get_cells(io::find_field(&analysis::FitDiagnosticsRow::flags).name))
    fitted.flags.push_back(analysis::parse_flags(cell));
  return fitted;
}

void log_plan(const ModelSetup& setup) {
  const ModelConfig& config = *setup.config;
  const std::vector<std::string> free = setup.list_free_names();
  const std::string fitted = free.empty()
                                 ? "all parameters are given"
                                 : fmt::format("fitting {} by {}", join_strings(free),
                                               config.get_resolved_node().find_child("method")->text);
  const std::string reset =
      config.reset == "never" ? "carries over from run to run" : "is reset with each " + config.reset;
  log_info(fmt::format("model {} ({}): {}; learning {}", setup.name, setup.model.name, fitted, reset));
  for (const std::string& note : setup.trials.notes) log_info(fmt::format("model {}: {}", setup.name, note));
}

}  // namespace

std::filesystem::path get_model_directory(const std::string& model_name) {
  return std::filesystem::path("models") / bids::make_file_label(model_name);
}

analysis::FittedModel run_model_step(const Study& study, const ModelSetup& setup, Outputs& outputs) {
  log_plan(setup);
  outputs.run_step(
      {Stage::fit, "model " + setup.name}, setup.compute_fingerprint(study), [&](StepWriter& writer) {
        Diagnostics diagnostics;
        write_fit(
            study, setup,
            analysis::fit_model(setup, list_subject_ids(study), diagnostics, setup.make_progress_factory()),
            writer);
        for (const Diagnostic& warning : diagnostics.get_warnings()) writer.add_warning(warning);
      });
  analysis::FittedModel fitted =
      read_fit(setup, outputs / get_model_directory(setup.name) / "parameters.tsv");
  for (std::size_t subject = 0; subject < study.subjects.size(); ++subject) {
    for (const analysis::FitFlag& flag :
         select_relevant_flags(fitted.flags[subject], setup.name, study.config))
      study.add_warning(analysis::make_flag_warning(flag, setup.name, study.subjects[subject].get_name()));
  }
  return fitted;
}

}  // namespace deltabold::pipeline
