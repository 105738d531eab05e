#include "deltabold/learning/fitting/assess.hpp"

#include <algorithm>
#include <numbers>

#include "deltabold/learning/fitting/search.hpp"
#include "deltabold/learning/run.hpp"
#include "deltabold/stats/classical.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::learning {
namespace {

double compute_chance_nll(const Model& model, const Trials& trials, const std::vector<std::size_t>& scored) {
  double total = 0;
  std::vector<double> responses;
  for (const std::size_t index : scored) {
    total += std::log(static_cast<double>(trials[index].options.size()));
    responses.push_back(trials[index].response);
  }
  if (model.response != Response::time) return total;
  const auto n = static_cast<double>(responses.size());
  const double sd = stats::summarise_values(responses).sd;
  return n / 2 * (std::log(2 * std::numbers::pi * sd * sd * (n - 1) / n) + 1);
}

double measure_sensitivity(const Model& model, const Trials& trials, const SessionFit& fit) {
  double maximum = 0;
  for (std::size_t index = 0; index < fit.parameters.size(); ++index) {
    if (!fit.parameters[index].is_free || !model.parameters[index].levels.empty()) continue;
    std::vector<double> perturbed = fit.get_values();
    perturbed[index] *= 1 - 1e-6;
    maximum =
        std::max(maximum, std::abs(compute_negative_log_likelihood(model, perturbed, trials) - fit.nll));
  }
  return maximum;
}

/// A likelihood-ratio test does not reject random responding.
bool is_at_chance(const Model& model, const SessionFit& fit) {
  const double extra = fit.free_parameters - (model.response == Response::time ? 2 : 0);
  const double gain = 2 * (fit.nll_chance - fit.nll_ml);
  return gain <= (extra > 0 ? stats::compute_chi_squared_critical(0.05, extra) : 0);
}

bool is_constant(const std::vector<double>& signal) {
  const stats::Summary summary = stats::summarise_values(signal);
  return summary.n > 1 && summary.sd <= 1e-10 * std::max(1.0, std::abs(summary.mean));
}

}  // namespace

std::optional<double> find_nearby_bound(const Parameter& parameter, double value, Method method) {
  const double unit = std::min(parameter.high - parameter.low, parameter.prior.scale);
  for (const double bound : {parameter.low, parameter.high}) {
    if (parameter.levels.empty() && std::abs(value - bound) <= (method == Method::ml ? 1e-6 : 0.01) * unit &&
        std::ranges::count(parameter.regular_limits, bound) == 0)
      return bound;
  }
  return std::nullopt;
}

bool reaches_bound(const Parameter& parameter, double value, const Interval& interval, double bound) {
  const double gap = bound == parameter.low ? interval.low - bound : bound - interval.high;
  return gap <= 0.1 * std::abs(value - bound) + 1e-8 * (parameter.high - parameter.low);
}

void assess_fit(const Model& model, const Trials& trials, SessionFit& fit) {
  const std::vector<double> values = fit.get_values();
  fit.nll = 0;
  score_trials(model, std::vector<Real>(values.begin(), values.end()), trials,
               [&](std::size_t index, const Real& term) {
                 fit.scored.push_back(index);
                 fit.nll -= term.get_value();
               });
  fit.nll_chance = compute_chance_nll(model, trials, fit.scored);
  fit.sensitivity = measure_sensitivity(model, trials, fit);

  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!fit.parameters[index].has_effect) {
      fit.flags.push_back("no_effect:" + model.parameters[index].name);
    } else if (fit.parameters[index].is_on_bound) {
      fit.flags.push_back("bound:" + model.parameters[index].name);
    }
  }
  if (fit.sensitivity > optimum_tolerance) fit.flags.emplace_back("needle");
  if (may_have_local_optima(model.surface) && fit.searches_at_best == 1)
    fit.flags.emplace_back("unconfirmed");
  if (is_at_chance(model, fit)) fit.flags.emplace_back("chance");
  const Signals signals = compute_signals(model, values, trials);
  for (std::size_t index = 0; index < model.signals.size(); ++index) {
    if (is_constant(signals[index])) fit.flags.push_back("constant:" + model.signals[index].name);
  }
}

}  // namespace deltabold::learning
