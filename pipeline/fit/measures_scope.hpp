#pragma once

#include <functional>
#include <vector>

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

/// `scope` with the names of `values`, which must outlive the result. `to_rows` converts an entry of `values`
/// to a column of `scope`.
expr::Scope add_model_values(const Config& config, const expr::Scope& scope, const NamedValues& values,
                             std::function<expr::Column(const std::vector<double>&)> to_rows);

/// Makes scopes as make_measures_scope() does. `study` must outlive the result.
analysis::MeasureScopeFactory make_measure_scope_factory(const Study& study);

/// Calls make_trial_scope(). `study` must outlive the result.
analysis::TrialScopeFactory make_trial_scope_factory(const Study& study);

/// A row per subject of the study, with the participants' columns and ModelValues::measures.
expr::Scope make_measures_scope(const Study& study, const ModelValues& values);

}  // namespace deltabold::pipeline
