#pragma once

#include <functional>
#include <span>
#include <vector>

#include "deltabold/core/random.hpp"
#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

/// A column per name of Model::list_signal_names(), a row per trial. NaN where there is no value.
using Signals = std::vector<std::vector<double>>;

Signals compute_signals(const Model& model, std::span<const double> values, const Trials& trials);

/// Passes each scored trial's index and log-likelihood to `score`.
void score_trials(const Model& model, std::span<const Real> values, const Trials& trials,
                  const std::function<void(std::size_t, const Real&)>& score);

double compute_negative_log_likelihood(const Model& model, std::span<const double> values,
                                       const Trials& trials);

/// Response minus predicted mean on each scored trial, for a model of response times.
std::vector<double> compute_residuals(const Model& model, std::span<const double> values,
                                      const Trials& trials);

/// Fills in the outcomes of the trial with this index, given its response. It may clip a response time.
using Environment = std::function<void(std::size_t index, Trial& trial)>;

/// Simulates the model's responses to `schedule`. Missed trials stay missed.
/// Throws std::domain_error if the model's prediction is not a distribution.
Trials simulate_trials(const Model& model, std::span<const double> values, const Trials& schedule,
                       const Environment& environment, Random& random);

}  // namespace deltabold::learning
