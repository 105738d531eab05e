#pragma once

#include <vector>

namespace deltabold::learning {

/// A value per model.
struct ModelSelection {
  /// The expected fraction of participants whom the model describes.
  std::vector<double> frequency;
  /// The probability that it is the most frequent.
  std::vector<double> exceedance;
  /// The same, allowing that the models may differ only by chance.
  std::vector<double> protected_exceedance;
  /// The probability that they do: the Bayesian omnibus risk.
  double omnibus_risk = 0;
};

/// Random-effects Bayesian model selection (Stephan et al., 2009; Rigoux et al., 2014), from the log
/// evidence by participant and then by model, under a flat Dirichlet prior.
ModelSelection select_models(const std::vector<std::vector<double>>& log_evidence);

}  // namespace deltabold::learning
