#include "deltabold/analysis/fit/statistics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "deltabold/core/text.hpp"
#include "deltabold/inference/participant_test.hpp"
#include "deltabold/roi/association.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

using expr::Expression;
using inference::Terms;

/// One measure, with a value for each participant of the cohort.
struct Sample {
  std::string name;
  Cohort cohort;
  std::vector<double> values;
  /// False where a test against 0 would reject whatever the true value is.
  bool is_testable = true;
};

Sample make_sample(const StatisticSpec& spec, const MeasureSource& source, const Expression& measure,
                   Diagnostics& diagnostics) {
  NamedValues tested = source.measures;
  const expr::Scope scope = source.make_scope(source.measures);
  const std::vector<std::size_t> rows = expr::select_rows(spec.where, scope, scope.list_all_rows());
  Sample sample{measure.get_source()};
  // The bias from bounds and priors cancels between groups and sessions, but not against 0.
  if (spec.is_against_zero) {
    sample.is_testable = !is_bounded_at_zero(source, measure, rows);
    if (sample.is_testable && is_biased_by_prior(source, measure, rows)) {
      tested.insert(tested.begin(), source.ml_estimates.begin(), source.ml_estimates.end());
      sample.name += " (ml)";
    }
  }
  const std::vector<double> by_row = expr::evaluate_numbers(measure, source.make_scope(tested), rows);
  std::vector<double> by_subject(scope.row_count, not_available);
  for (std::size_t i = 0; i < rows.size(); ++i) by_subject[rows[i]] = by_row[i];

  sample.cohort = spec.select_cohort([&](std::size_t subject) { return !std::isnan(by_subject[subject]); },
                                     sample.name + " is n/a");
  if (sample.cohort.get_component_count() > 1) {
    throw InputError("invalid_config", spec.within_location,
                     "within compares two sessions here, but there are " + join_strings(sample.cohort.levels),
                     "name two, as in within: {session: [a, b]}");
  }
  if (sample.cohort.participants.size() < 2) {
    throw InputError("insufficient_data", spec.location,
                     fmt::format("fewer than two participants have {}", sample.name),
                     "check `where`, and the columns for n/a");
  }
  for (const Participant& participant : sample.cohort.participants) {
    sample.values.push_back(
        participant.combine_sessions([&](std::size_t subject) { return std::vector{by_subject[subject]}; })
            .front());
  }
  for (const Diagnostic& warning : sample.cohort.warnings) diagnostics.add_warning(warning);
  if (!sample.is_testable) {
    diagnostics.add_warning(
        {"bounded_measure",
         spec.location,
         fmt::format(
             "the bounds of the parameters keep every estimate on one side of 0, so the statistic {} has "
             "no test against 0 of",
             spec.name),
         "add a model that fixes the parameter under parameters, and compare the two in "
         "models/comparison.tsv",
         {sample.name}});
  }
  return sample;
}

/// The participants of the groups `first` and `second`.
Sample select_two_groups(const Sample& all, int first, int second) {
  Sample sample = all;
  const Terms& before = all.cohort.terms;
  const auto keep = [&](auto& column) {
    const auto all_values = std::exchange(column, {});
    for (std::size_t participant = 0; participant < all_values.size(); ++participant) {
      if (before.groups[participant] == first || before.groups[participant] == second)
        column.push_back(all_values[participant]);
    }
  };
  Terms& terms = sample.cohort.terms;
  keep(sample.values);
  keep(sample.cohort.participants);
  keep(terms.groups);
  if (terms.covariate) keep(terms.covariate->values);
  for (inference::Regressor& regressor : terms.adjust) keep(regressor.values);
  for (int& group : terms.groups) group = group == first ? 0 : 1;
  terms.group_names = {before.group_names[first], before.group_names[second]};
  return sample;
}

std::string describe_comparison(const Cohort& cohort) {
  std::vector<std::string> parts;
  const std::vector<std::string>& groups = cohort.terms.group_names;
  if (!groups.empty())
    parts.push_back(groups.size() > 2 ? "among " + join_strings(groups) : join_strings(groups, " minus "));
  if (!cohort.levels.empty()) parts.push_back(join_strings(cohort.levels, " minus "));
  if (cohort.terms.covariate) parts.push_back("with " + cohort.terms.covariate->name);
  return parts.empty() ? "against 0" : join_strings(parts, "; ");
}

void add_descriptive_rows(const std::string& name, const Sample& sample, StatisticsResult& result) {
  const Terms& terms = sample.cohort.terms;
  const std::vector<std::string> groups =
      terms.group_names.empty() ? std::vector<std::string>{"all"} : terms.group_names;
  std::vector<std::vector<double>> by_group(groups.size());
  for (std::size_t participant = 0; participant < sample.values.size(); ++participant) {
    by_group[terms.groups[participant]].push_back(sample.values[participant]);
    result.values.push_back({name, sample.name, sample.cohort.participants[participant].id,
                             groups[terms.groups[participant]], sample.values[participant],
                             terms.covariate ? terms.covariate->values[participant] : not_available});
  }
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const stats::Summary summary = stats::summarise_values(by_group[group]);
    result.means.push_back(
        {name, sample.name, groups[group], summary.n, summary.mean, summary.sem, summary.sd});
  }
}

StatisticTestRow test_sample(const StatisticSpec& spec, const Sample& sample) {
  const Terms& terms = sample.cohort.terms;
  const bool has_groups = !terms.group_names.empty();
  const bool is_omnibus = terms.group_names.size() > 2;
  const inference::Model model =
      inference::make_model(terms, has_groups ? inference::Variance::welch : spec.slope_variance);
  const inference::ParticipantValues values{{sample.values}};
  inference::TestResult result = inference::test_participants(model, values);
  if (!sample.is_testable) result = {result.n, result.estimate, result.standard_error};
  const std::optional<std::size_t> decisive =
      sample.is_testable ? inference::find_decisive_participant(model, values) : std::nullopt;
  roi::Association association;
  if (terms.covariate && !has_groups && !std::isnan(result.p)) {
    roi::Observations data{sample.values, terms.covariate->values};
    for (const inference::Regressor& regressor : terms.adjust) data.adjust.push_back(regressor.values);
    association = roi::compute_association(data, 0, 0);
  }
  const char* of_means = is_omnibus ? "omnibus" : has_groups ? "difference" : "mean";
  const char* of_slopes = is_omnibus ? "slope_omnibus" : has_groups ? "slope_difference" : "slope";
  return {spec.name,
          sample.name,
          terms.covariate ? of_slopes : of_means,
          describe_comparison(sample.cohort),
          result.n,
          result.estimate,
          result.standard_error,
          result.ci_low,
          result.ci_high,
          is_omnibus ? not_available : result.statistic,
          result.df2,
          result.p,
          not_available,
          association.pearson.r,
          association.spearman.r,
          is_omnibus ? result.statistic : not_available,
          is_omnibus ? result.df1 : not_available,
          decisive ? sample.cohort.participants[*decisive].id : "n/a"};
}

/// Appends `family` to `tests`, with `p_corrected` by Holm's method.
void append_corrected_family(std::vector<StatisticTestRow> family, std::vector<StatisticTestRow>& tests) {
  std::vector<double> p(family.size());
  std::ranges::transform(family, p.begin(), &StatisticTestRow::p);
  const std::vector<double> corrected = stats::adjust_holm(p);
  for (std::size_t i = 0; i < family.size(); ++i) family[i].p_corrected = corrected[i];
  tests.insert(tests.end(), family.begin(), family.end());
}

}  // namespace

std::span<const io::RowField<StatisticTestRow>> StatisticTestRow::list_fields() {
  using Row = StatisticTestRow;
  static const io::RowField<Row> fields[]{{"name", &Row::name},
                                          {"measure", &Row::measure},
                                          {"test", &Row::test},
                                          {"comparison", &Row::comparison},
                                          {"n", &Row::n},
                                          {"estimate", &Row::estimate},
                                          {"se", &Row::se},
                                          {"ci_low", &Row::ci_low},
                                          {"ci_high", &Row::ci_high},
                                          {"t", &Row::t},
                                          {"df", &Row::df},
                                          {"p", &Row::p},
                                          {"p_corrected", &Row::p_corrected},
                                          {"r", &Row::r},
                                          {"rho", &Row::rho},
                                          {"f", &Row::f, true},
                                          {"df1", &Row::df1, true},
                                          {"decisive_participant", &Row::decisive_participant, true}};
  return fields;
}

std::span<const io::RowField<StatisticMeanRow>> StatisticMeanRow::list_fields() {
  using Row = StatisticMeanRow;
  static const io::RowField<Row> fields[]{
      {"name", &Row::name}, {"measure", &Row::measure}, {"group", &Row::group}, {"n", &Row::n},
      {"mean", &Row::mean}, {"sem", &Row::sem},         {"sd", &Row::sd}};
  return fields;
}

std::span<const io::RowField<StatisticValueRow>> StatisticValueRow::list_fields() {
  using Row = StatisticValueRow;
  static const io::RowField<Row> fields[]{
      {"name", &Row::name},   {"measure", &Row::measure}, {"participant_id", &Row::participant_id},
      {"group", &Row::group}, {"value", &Row::value},     {"with", &Row::covariate}};
  return fields;
}

std::vector<Expression> expand_measures(const std::vector<Expression>& expressions,
                                        const std::vector<std::string>& model_names,
                                        const NamedValues& measures) {
  std::vector<Expression> expanded;
  for (const Expression& expression : expressions) {
    if (std::ranges::count(model_names, expression.get_source()) == 0) {
      expanded.push_back(expression);
      continue;
    }
    const std::string prefix = expression.get_source() + ".";
    for (const auto& [name, column] : measures) {
      if (!name.starts_with(prefix) || is_fit_measure(name.substr(prefix.size()))) continue;
      if (stats::compute_quantile(column, 0) < stats::compute_quantile(column, 1))
        expanded.push_back(Expression::make_column_reference(name, expression.get_location()));
    }
  }
  return expanded;
}

StatisticsResult run_statistics(std::span<const StatisticSpec> specs, const MeasureSource& source,
                                Diagnostics& diagnostics) {
  StatisticsResult result;
  for (const StatisticSpec& spec : specs) {
    std::vector<StatisticTestRow> tests;
    std::vector<StatisticTestRow> omnibus_tests;
    for (const Expression& measure : spec.measures) {
      const Sample sample = make_sample(spec, source, measure, diagnostics);
      add_descriptive_rows(spec.name, sample, result);
      const auto group_count = static_cast<int>(sample.cohort.terms.group_names.size());
      if (group_count == 0) tests.push_back(test_sample(spec, sample));
      for (int a = 0; a < group_count; ++a) {
        for (int b = a + 1; b < group_count; ++b)
          tests.push_back(test_sample(spec, select_two_groups(sample, a, b)));
      }
      if (group_count > 2) omnibus_tests.push_back(test_sample(spec, sample));
    }
    append_corrected_family(std::move(tests), result.tests);
    append_corrected_family(std::move(omnibus_tests), result.tests);
  }
  return result;
}

}  // namespace deltabold::analysis
