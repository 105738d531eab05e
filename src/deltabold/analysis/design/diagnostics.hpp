#pragma once

#include <functional>
#include <span>

#include "deltabold/design/participant_design.hpp"
#include "deltabold/io/row_schema.hpp"

namespace deltabold::analysis {

/// The variance inflation factor above which a regressor is collinear.
inline constexpr double high_inflation = 20;

/// A row of *_diagnostics.tsv: one regressor in one run.
struct RegressorRow {
  std::string run;
  std::string regressor;
  double vif = not_available;
  double efficiency = not_available;
  double high_pass_removed = not_available;

  static std::span<const io::RowField<RegressorRow>> list_fields();
};

/// A row of a design's *_correlations.tsv: one pair of regressors in one run.
struct RegressorPairRow {
  std::string run;
  std::string regressor;
  std::string other;
  double r = not_available;

  static std::span<const io::RowField<RegressorPairRow>> list_fields();
};

struct DesignDiagnostics {
  std::vector<RegressorRow> regressors;
  std::vector<RegressorPairRow> correlations;
};

/// Whether any contrast weights that column.
bool is_tested(const design::ParticipantDesign& design, Eigen::Index column);

/// Also warns of collinear regressors, and of runs and participants that cannot estimate a contrast.
DesignDiagnostics diagnose_design(const design::ParticipantDesign& design,
                                  const std::string& participant_name, Diagnostics& diagnostics);

struct EstimabilitySpec {
  SourceLocation location;
  /// The contrasts to check.
  std::vector<std::string> contrasts;
  /// A participant is ignored if all runs have fewer residual degrees of freedom.
  Eigen::Index min_df = 0;
};

/// Builds participants' designs, by index into `participant_names`, until each contrast has been estimable
/// once. Warns of those that never are, and throws an InputError if no contrast is.
void check_study_estimability(const EstimabilitySpec& spec, std::span<const std::string> participant_names,
                              const std::function<design::ParticipantDesign(std::size_t)>& build_design,
                              Diagnostics& diagnostics);

}  // namespace deltabold::analysis
