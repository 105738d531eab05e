#pragma once

#include <vector>

#include "deltabold/analysis/fit/subject_fits.hpp"
#include "pipeline/fingerprint/fingerprint.hpp"
#include "pipeline/fit/inputs.hpp"

namespace deltabold::pipeline {

using analysis::ParameterValues;

/// One entry of `models`, resolved against the study. Subjects are as in Study::subjects.
struct ModelSetup : analysis::ModelSpec {
  const ModelConfig* config = nullptr;
  /// The scale that default priors and bounds of free parameters were adapted to.
  double outcome_scale = 1;

  /// Covers every input of a fit.
  Fingerprint compute_fingerprint(const Study& study) const;
  /// Logs the progress of each fit of this model.
  analysis::FitProgressFactory make_progress_factory() const;
};

/// Resolves every entry of `models`. Throws one InputError that lists the errors of all of them.
/// `readers` are further models that may read the inputs under `trials`.
std::vector<ModelSetup> prepare_models(const Study& study, std::vector<learning::Model> readers = {});

}  // namespace deltabold::pipeline
