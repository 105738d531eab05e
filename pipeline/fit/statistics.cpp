#include "pipeline/fit/statistics.hpp"

#include "deltabold/analysis/fit/statistics.hpp"
#include "pipeline/fit/cohorts.hpp"
#include "pipeline/fit/measures_scope.hpp"
#include "pipeline/fit/parameter_table.hpp"
#include "pipeline/store/text_files.hpp"

namespace deltabold::pipeline {
namespace {

using Statistic = Entry<StatisticConfig>;

/// `study`, `values` and `entry` must outlive the result.
analysis::StatisticSpec make_statistic_spec(const Study& study, const ModelValues& values,
                                            const Statistic& entry) {
  const StatisticConfig& config = entry.value;
  std::vector<std::string> model_names;
  model_names.reserve(study.config.models.size());
  for (const auto& model : study.config.models) model_names.push_back(model.name);
  const auto select = [&](const std::function<bool(std::size_t)>& has_data,
                          const std::string& missing_reason) {
    return select_cohort(study, values, entry.value, "the statistic " + entry.name, has_data, missing_reason);
  };
  return {.name = entry.name,
          .location = entry.location,
          .measures = analysis::expand_measures(config.of, model_names, values.measures),
          .where = config.where,
          .is_against_zero = !config.between && !config.within && config.covariate.empty(),
          .within_location = config.get_location("within"),
          .slope_variance = study.config.group.variance,
          .select_cohort = select};
}

/// The maximum-likelihood estimates of the models that are fitted under a prior.
NamedValues read_ml_estimates(std::span<const analysis::FittedModel> models, const Outputs& outputs) {
  NamedValues values;
  for (const analysis::FittedModel& model : models) {
    const analysis::ModelSpec& spec = *model.spec;
    if (spec.method == learning::Method::ml || spec.list_free_names().empty()) continue;
    const io::Table table = io::read_table(outputs / get_model_directory(spec.name) / "ml.tsv");
    for (const std::string& name : spec.list_free_names()) {
      values.emplace_back(spec.name + "." + name, table.get_numbers(name));
      model.clear_ineffective_estimates(name, values.back().second);
    }
  }
  return values;
}

bool are_all_subjects_selected(const Study& study) {
  return study.list_selected_subjects().size() == study.subjects.size();
}

}  // namespace

void check_statistics(const Study& study, const ModelValues& values) {
  ErrorCollector errors;
  for (const Statistic& entry : study.config.statistics) {
    errors.try_action([&] {
      check_columns(study, values, entry.value);
      for (const expr::Expression& measure : make_statistic_spec(study, values, entry).measures) {
        expr::evaluate_expression(measure, make_measures_scope(study, values), std::vector<std::size_t>());
      }
      if (are_all_subjects_selected(study) && !uses_placeholders(entry.value, values))
        select_cohort(study, values, entry.value, entry.name, [](std::size_t) { return true; });
    });
  }
  errors.throw_errors();
}

void write_statistics(const Study& study, const ModelValues& values,
                      std::span<const analysis::FittedModel> models, Outputs& outputs) {
  if (study.config.statistics.empty() || !are_all_subjects_selected(study)) return;
  std::vector<analysis::StatisticSpec> specs;
  specs.reserve(study.config.statistics.size());
  for (const Statistic& entry : study.config.statistics)
    specs.push_back(make_statistic_spec(study, values, entry));
  const analysis::MeasureSource source{models, values.measures, read_ml_estimates(models, outputs),
                                       make_measure_scope_factory(study)};
  Diagnostics diagnostics;
  const analysis::StatisticsResult result = analysis::run_statistics(specs, source, diagnostics);
  write_text_files({Stage::fit, "statistics"},
                   {{"statistics/tests.tsv", io::to_tsv(io::make_table(result.tests))},
                    {"statistics/means.tsv", io::to_tsv(io::make_table(result.means))},
                    {"statistics/values.tsv", io::to_tsv(io::make_table(result.values))}},
                   outputs, diagnostics.get_warnings());
}

}  // namespace deltabold::pipeline
