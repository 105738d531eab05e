#pragma once

#include <span>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/subject_fits.hpp"
#include "deltabold/io/row_schema.hpp"

namespace deltabold::analysis {

/// A row of summary.tsv: a parameter's estimates over participants.
struct ParameterSummaryRow {
  std::string parameter;
  int n = 0;
  double mean = not_available;
  double sem = not_available;
  double sd = not_available;
  double median = not_available;
  double q1 = not_available;
  double q3 = not_available;
  /// The test against 0. NaN unless 0 is strictly within the bounds.
  double t = not_available;
  double df = not_available;
  double p = not_available;

  static std::span<const io::RowField<ParameterSummaryRow>> list_fields();
};

/// A row of population.tsv: a parameter's distribution in a hierarchical fit.
struct PopulationRow {
  std::string parameter;
  double median = not_available;
  double ci_low = not_available;
  double ci_high = not_available;
  double logit_mean = not_available;
  double logit_se = not_available;
  double logit_sd = not_available;

  static std::span<const io::RowField<PopulationRow>> list_fields();
};

/// A row of groups.tsv: the same for one level of `prior_by`.
struct GroupPopulationRow : PopulationRow {
  std::string group;
  int n = 0;

  static std::span<const io::RowField<GroupPopulationRow>> list_fields();
};

/// A row of group_differences.tsv. An omnibus test has `f` and `df1` in place of `t`.
struct GroupDifferenceRow {
  std::string parameter;
  std::string comparison;
  double logit_difference = not_available;
  double se = not_available;
  double ci_low = not_available;
  double ci_high = not_available;
  double t = not_available;
  double df = not_available;
  double p = not_available;
  double f = not_available;
  double df1 = not_available;

  static std::span<const io::RowField<GroupDifferenceRow>> list_fields();
};

struct PopulationResult {
  std::vector<ParameterSummaryRow> summary;
  /// Empty unless the fit is hierarchical.
  std::vector<PopulationRow> population;
  /// Both are empty unless the fit is hierarchical and has `prior_groups`.
  std::vector<GroupPopulationRow> groups;
  std::vector<GroupDifferenceRow> group_differences;
};

/// Summarises `fits` over participants. Fits each of `spec.prior_groups` separately to compare the groups.
PopulationResult summarise_population(const ModelSpec& spec, std::span<const SubjectId> subjects,
                                      const SubjectFits& fits, Diagnostics& diagnostics,
                                      const FitProgressFactory& start_progress = {});

}  // namespace deltabold::analysis
