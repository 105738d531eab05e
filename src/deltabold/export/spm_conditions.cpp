#include "deltabold/export/spm_conditions.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/export/event_regressors.hpp"

namespace deltabold::exports {
namespace {

using design::Hrf;
using Eigen::Index;

/// SPM's convolution takes time with the square of the resolution.
constexpr int max_resolution = 1024;

/// Adds a condition whose columns start at `first_column`, if SPM would build all of its fitted columns.
void add_condition(SpmSession& session, const design::Condition& condition, Index first_column,
                   const design::RunDesign& run, const design::Convolution& convolution,
                   const SpmModel& model) {
  const auto basis_count = Index(convolution.basis.get_suffixes().size());
  // SPM refuses an empty condition, and mislabels the columns after one that it finds redundant.
  design::Condition passed{
      condition.name, condition.onsets, condition.durations, {}, condition.orthogonalise};
  std::vector<Index> columns;
  for (std::size_t term = 0; term <= condition.modulators.size(); ++term) {
    const Index first = first_column + Index(term) * basis_count;
    const std::size_t previous_count = columns.size();
    for (Index column = first; column < first + basis_count; ++column) {
      if (run.is_fitted(column)) columns.push_back(column);
    }
    if (term > 0 && columns.size() == previous_count) continue;
    if (Index(columns.size() - previous_count) < basis_count) return;
    if (term == 0) continue;
    design::Modulator& modulator = passed.modulators.emplace_back(condition.modulators[term - 1]);
    if (condition.orthogonalise) design::centre_values(modulator.values);
  }

  const design::Sampling sampling{run.sampling.tr, run.sampling.scan_count,
                                  run.sampling.tr * (model.onset - 1) / model.resolution};
  const Eigen::MatrixXd predicted =
      design::build_regressors(passed, sampling, {convolution.basis, model.resolution});
  const double scale = design::get_unit_area_scale(convolution);
  for (Index i = 0; i < predicted.cols(); ++i) {
    // On SPM's own grid the maps are to be equal, so nothing but rounding may differ.
    const bool is_reproduced =
        convolution.microtime > 0
            ? predicted.col(i).tail(run.matrix.rows()).isApprox(run.matrix.col(columns[i]), 1e-8)
            : reproduces_column(predicted.col(i), run, columns[i], scale);
    if (!is_reproduced) return;
  }
  session.conditions.push_back(std::move(passed));
  std::ranges::copy(columns, std::back_inserter(session.condition_columns));
}

SpmModel plan_at_resolution(const design::ParticipantDesign& design, int resolution) {
  const design::Convolution& convolution = design.convolution;
  // SPM has no Glover response, and its FIR bins are orthogonalised and scaled by the resolution.
  const bool has_basis = convolution.basis.hrf != Hrf::glover &&
                         (convolution.basis.hrf != Hrf::fir || convolution.microtime > 0);
  SpmModel model{resolution};
  for (const std::size_t index : design.get_used_runs()) {
    const design::RunDesign& run = design.runs[index];
    if (model.sessions.empty())
      model.onset = std::clamp(int(std::lround(run.sampling.start_time / run.sampling.tr * resolution)) + 1,
                               1, resolution);
    SpmSession& session = model.sessions.emplace_back();
    Index column = 0;
    for (const design::Condition& condition : run.conditions) {
      if (has_basis) add_condition(session, condition, column, run, convolution, model);
      column += Index((condition.modulators.size() + 1) * convolution.basis.get_suffixes().size());
    }
    std::ranges::set_difference(run.fitted_columns, session.condition_columns,
                                std::back_inserter(session.regressor_columns));
  }
  return model;
}

std::size_t count_convolved_columns(const SpmModel& model, const design::ParticipantDesign& design) {
  const auto first_continuous = Index(design.columns.size() - design.runs[0].continuous_columns);
  std::size_t count = 0;
  for (const SpmSession& session : model.sessions)
    count += std::ranges::count_if(session.regressor_columns,
                                   [&](Index column) { return column < first_continuous; });
  return count;
}

}  // namespace

SpmModel plan_spm_model(const design::ParticipantDesign& design, int resolution) {
  if (design.convolution.microtime > 0) return plan_at_resolution(design, design.convolution.microtime);
  SpmModel best = plan_at_resolution(design, resolution);
  for (int finer = 4 * resolution; finer <= max_resolution && count_convolved_columns(best, design) > 0;
       finer *= 4) {
    SpmModel candidate = plan_at_resolution(design, finer);
    if (count_convolved_columns(candidate, design) < count_convolved_columns(best, design))
      best = std::move(candidate);
  }
  return best;
}

}  // namespace deltabold::exports
