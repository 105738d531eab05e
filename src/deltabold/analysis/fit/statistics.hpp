#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/estimate_bias.hpp"
#include "deltabold/inference/choices.hpp"
#include "deltabold/study/cohort.hpp"

namespace deltabold::analysis {

/// Tests of parameters or behaviour across participants, which are corrected together.
struct StatisticSpec {
  std::string name;
  SourceLocation location;
  std::vector<expr::Expression> measures;
  expr::Expression where;
  /// False if the test compares groups or sessions, or has a covariate.
  bool is_against_zero = true;
  SourceLocation within_location;
  /// The variance model of a test without groups. Tests between groups always use Welch's.
  inference::Variance slope_variance = inference::Variance::welch;
  /// Selects the participants among the subjects for which `has_data` is true. `missing_reason` describes the
  /// others.
  std::function<Cohort(const std::function<bool(std::size_t subject)>& has_data,
                       const std::string& missing_reason)>
      select_cohort;
};

/// A row of statistics/tests.tsv. An omnibus test has `f` and `df1` in place of `t`.
struct StatisticTestRow {
  std::string name;
  std::string measure;
  std::string test;
  std::string comparison;
  int n = 0;
  double estimate = not_available;
  double se = not_available;
  double ci_low = not_available;
  double ci_high = not_available;
  double t = not_available;
  double df = not_available;
  double p = not_available;
  double p_corrected = not_available;
  double r = not_available;
  double rho = not_available;
  double f = not_available;
  double df1 = not_available;
  std::string decisive_participant;

  static std::span<const io::RowField<StatisticTestRow>> list_fields();
};

/// A row of statistics/means.tsv.
struct StatisticMeanRow {
  std::string name;
  std::string measure;
  std::string group;
  int n = 0;
  double mean = not_available;
  double sem = not_available;
  double sd = not_available;

  static std::span<const io::RowField<StatisticMeanRow>> list_fields();
};

/// A row of statistics/values.tsv.
struct StatisticValueRow {
  std::string name;
  std::string measure;
  std::string participant_id;
  std::string group;
  double value = not_available;
  double covariate = not_available;

  static std::span<const io::RowField<StatisticValueRow>> list_fields();
};

struct StatisticsResult {
  std::vector<StatisticTestRow> tests;
  std::vector<StatisticMeanRow> means;
  std::vector<StatisticValueRow> values;
};

/// Replaces each expression that is one of `model_names` by that model's parameters that differ between
/// subjects.
std::vector<expr::Expression> expand_measures(const std::vector<expr::Expression>& expressions,
                                              const std::vector<std::string>& model_names,
                                              const NamedValues& measures);

/// Corrects the tests of each spec by Holm's method, with its omnibus tests as a separate family.
StatisticsResult run_statistics(std::span<const StatisticSpec> specs, const MeasureSource& source,
                                Diagnostics& diagnostics);

}  // namespace deltabold::analysis
