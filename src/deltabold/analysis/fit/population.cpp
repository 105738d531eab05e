#include "deltabold/analysis/fit/population.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "deltabold/core/text.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/learning/prior_mode.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

using learning::Hyperparameter;
using learning::Parameter;

/// One value per participant of `fits`: the mean of the sessions in which the parameter has an effect.
std::vector<double> get_estimates(std::span<const SubjectId> subjects, const SubjectFits& fits,
                                  std::size_t parameter, bool use_ml = false) {
  std::vector<SubjectId> ids;
  std::vector<double> values;
  for (std::size_t i = 0; i < fits.fits.size(); ++i) {
    const learning::Estimate& estimate = fits.fits[i].parameters[parameter];
    const double value = use_ml ? fits.fits[i].ml_values[parameter] : estimate.value;
    ids.push_back(subjects[fits.subjects[i]]);
    values.push_back(estimate.has_effect ? value : not_available);
  }
  return average_sessions(ids, values);
}

/// A hierarchical fit of a subset of the subjects.
struct Population {
  std::vector<Hyperparameter> parameters;
  int participant_count = 0;
  /// For each of `parameters`, the participants' estimates on the logit scale, shifted and scaled to have
  /// the population's mean and standard error. As fitted, they are shrunk and vary too little for a test.
  std::vector<std::vector<double>> unshrunk_logits;

  Population(std::span<const SubjectId> subjects, const learning::Model& model, const SubjectFits& fits)
      : parameters(fits.population), participant_count(count_participants(subjects, fits.subjects)) {
    // The fit treats a participant's sessions as independent. The standard error allows for perfect
    // correlation.
    const double sessions_per_participant = double(fits.subjects.size()) / participant_count;
    unshrunk_logits.reserve(parameters.size());
    for (Hyperparameter& hyperparameter : parameters) {
      hyperparameter.standard_error *= std::sqrt(sessions_per_participant);
      const Parameter& parameter = model.parameters[hyperparameter.parameter];
      std::vector<double>& logits =
          unshrunk_logits.emplace_back(get_estimates(subjects, fits, hyperparameter.parameter));
      for (double& value : logits) value = learning::to_logit(value, parameter.low, parameter.high);
      const stats::Summary summary = stats::summarise_values(logits);
      for (double& value : logits)
        value = hyperparameter.mean + (value - summary.mean) * hyperparameter.standard_error / summary.sem;
    }
  }

  std::vector<PopulationRow> make_rows(const learning::Model& model) const {
    std::vector<PopulationRow> rows;
    rows.reserve(parameters.size());
    for (const Hyperparameter& hyperparameter : parameters) {
      const Parameter& parameter = model.parameters[hyperparameter.parameter];
      const auto to_parameter_scale = [&](double z) {
        return learning::invert_logit(z, parameter.low, parameter.high);
      };
      const stats::TTest mean = stats::run_t_test(hyperparameter.mean, hyperparameter.standard_error,
                                                  participant_count - 1, participant_count);
      rows.push_back({parameter.name, to_parameter_scale(hyperparameter.mean),
                      to_parameter_scale(mean.ci_low), to_parameter_scale(mean.ci_high), hyperparameter.mean,
                      hyperparameter.standard_error, hyperparameter.sd});
    }
    return rows;
  }
};

inference::TestResult test_against_zero(std::span<const SubjectId> subjects, const ModelSpec& spec,
                                        const SubjectFits& fits, const Population& population,
                                        std::size_t index) {
  const Parameter& parameter = spec.model.parameters[index];
  // Every estimate then lies on one side of 0, even if the true value is 0.
  if (parameter.low >= 0 || parameter.high <= 0) return {};
  const auto hyperparameter = std::ranges::find(population.parameters, index, &Hyperparameter::parameter);
  if (hyperparameter == population.parameters.end())
    return inference::test_mean(
        get_estimates(subjects, fits, index, learning::find_prior_mode(parameter) != 0));
  std::vector<double> logits = population.unshrunk_logits[hyperparameter - population.parameters.begin()];
  for (double& value : logits) value -= learning::to_logit(0, parameter.low, parameter.high);
  return inference::test_mean(logits);
}

std::vector<ParameterSummaryRow> summarise_parameters(std::span<const SubjectId> subjects,
                                                      const ModelSpec& spec, const SubjectFits& fits) {
  const Population population(subjects, spec.model, fits);
  std::vector<ParameterSummaryRow> rows;
  for (std::size_t index = 0; index < spec.model.parameters.size(); ++index) {
    const std::vector<double> values = get_estimates(subjects, fits, index);
    if (!spec.is_free(index) && std::ranges::min(values) == std::ranges::max(values)) continue;
    const inference::TestResult test = test_against_zero(subjects, spec, fits, population, index);
    const stats::Summary summary = stats::summarise_values(values);
    rows.push_back({spec.model.parameters[index].name, summary.n, summary.mean, summary.sem, summary.sd,
                    stats::compute_quantile(values, 0.5), stats::compute_quantile(values, 0.25),
                    stats::compute_quantile(values, 0.75), test.statistic, test.df2, test.p});
  }
  return rows;
}

/// Compares the populations at `indices`: the first minus the second, or three or more by an omnibus test.
void add_differences(const ModelSpec& spec, const std::vector<Population>& populations,
                     const std::vector<std::size_t>& indices, std::vector<GroupDifferenceRow>& rows) {
  const std::vector<Hyperparameter>& parameters = populations.front().parameters;
  const bool is_omnibus = indices.size() > 2;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    inference::Terms terms;
    std::vector<double> values;
    for (const std::size_t index : indices) {
      std::ranges::copy(populations[index].unshrunk_logits[k], std::back_inserter(values));
      terms.groups.resize(values.size(), int(terms.group_names.size()));
      terms.group_names.push_back(spec.prior_groups[index].first);
    }
    const inference::TestResult test =
        inference::test_participants(inference::make_model(terms, inference::Variance::welch), {{values}});
    rows.push_back(
        {spec.model.parameters[parameters[k].parameter].name,
         is_omnibus ? "among " + join_strings(terms.group_names) : join_strings(terms.group_names, " minus "),
         test.estimate, test.standard_error, test.ci_low, test.ci_high,
         is_omnibus ? not_available : test.statistic, test.df2, test.p,
         is_omnibus ? test.statistic : not_available, is_omnibus ? test.df1 : not_available});
  }
}

void warn_unless_converged(const SubjectFits& fits, const std::string& description,
                           Diagnostics& diagnostics) {
  if (fits.converged) return;
  diagnostics.add_warning(
      {"fit_not_converged",
       {},
       fmt::format(
           "model {}: the population's mean and s.d. had not converged when the hierarchical fit ended",
           description),
       "give a value to a parameter whose intervals are wide, or use method: map"});
}

void compare_groups(const ModelSpec& spec, std::span<const SubjectId> subjects, Diagnostics& diagnostics,
                    const FitProgressFactory& start_progress, PopulationResult& result) {
  std::vector<Population> populations;
  for (const auto& [name, members] : spec.prior_groups) {
    const SubjectFits fits = fit_subjects(spec, subjects, members, false, start_progress);
    warn_unless_converged(fits, fmt::format("{}, group {}", spec.name, name), diagnostics);
    const Population& population = populations.emplace_back(subjects, spec.model, fits);
    for (const PopulationRow& row : population.make_rows(spec.model))
      result.groups.push_back({row, name, population.participant_count});
    for (std::size_t earlier = 0; earlier + 1 < populations.size(); ++earlier)
      add_differences(spec, populations, {earlier, populations.size() - 1}, result.group_differences);
  }
  std::vector<std::size_t> indices(populations.size());
  std::iota(indices.begin(), indices.end(), 0);
  if (indices.size() > 2) add_differences(spec, populations, indices, result.group_differences);
}

}  // namespace

std::span<const io::RowField<ParameterSummaryRow>> ParameterSummaryRow::list_fields() {
  using Row = ParameterSummaryRow;
  static const io::RowField<Row> fields[]{{"parameter", &Row::parameter},
                                          {"n", &Row::n},
                                          {"mean", &Row::mean},
                                          {"sem", &Row::sem},
                                          {"sd", &Row::sd},
                                          {"median", &Row::median},
                                          {"q1", &Row::q1},
                                          {"q3", &Row::q3},
                                          {"t", &Row::t},
                                          {"df", &Row::df},
                                          {"p", &Row::p}};
  return fields;
}

std::span<const io::RowField<PopulationRow>> PopulationRow::list_fields() {
  using Row = PopulationRow;
  static const io::RowField<Row> fields[]{{"parameter", &Row::parameter},   {"median", &Row::median},
                                          {"ci_low", &Row::ci_low},         {"ci_high", &Row::ci_high},
                                          {"logit_mean", &Row::logit_mean}, {"logit_se", &Row::logit_se},
                                          {"logit_sd", &Row::logit_sd}};
  return fields;
}

std::span<const io::RowField<GroupPopulationRow>> GroupPopulationRow::list_fields() {
  using Row = GroupPopulationRow;
  static const std::vector<io::RowField<Row>> fields = [] {
    std::vector<io::RowField<Row>> all{{"group", &Row::group}, {"n", &Row::n}};
    for (const io::RowField<PopulationRow>& field : PopulationRow::list_fields())
      std::visit([&](auto member) { all.push_back({field.name, member}); }, field.member);
    return all;
  }();
  return fields;
}

std::span<const io::RowField<GroupDifferenceRow>> GroupDifferenceRow::list_fields() {
  using Row = GroupDifferenceRow;
  static const io::RowField<Row> fields[]{{"parameter", &Row::parameter},
                                          {"comparison", &Row::comparison},
                                          {"logit_difference", &Row::logit_difference},
                                          {"se", &Row::se},
                                          {"ci_low", &Row::ci_low},
                                          {"ci_high", &Row::ci_high},
                                          {"t", &Row::t},
                                          {"df", &Row::df},
                                          {"p", &Row::p},
                                          {"f", &Row::f, true},
                                          {"df1", &Row::df1, true}};
  return fields;
}

PopulationResult summarise_population(const ModelSpec& spec, std::span<const SubjectId> subjects,
                                      const SubjectFits& fits, Diagnostics& diagnostics,
                                      const FitProgressFactory& start_progress) {
  PopulationResult result{summarise_parameters(subjects, spec, fits)};
  if (fits.population.empty()) return result;
  result.population = Population(subjects, spec.model, fits).make_rows(spec.model);
  warn_unless_converged(fits, spec.name, diagnostics);
  compare_groups(spec, subjects, diagnostics, start_progress, result);
  return result;
}

}  // namespace deltabold::analysis
