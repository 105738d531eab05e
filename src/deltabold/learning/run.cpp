#include "deltabold/learning/run.hpp"

#include <numbers>
#include <stdexcept>

namespace deltabold::learning {
namespace {

using Form = Prediction::Form;

Real compute_log_probability(const Prediction& prediction, const Trial& trial) {
  const std::vector<Real>& values = prediction.values;
  if (prediction.form == Form::normal) {
    const Real z = (trial.response - values[0]) / values[1];
    return -0.5 * z * z - (log(values[1]) + 0.5 * std::log(2 * std::numbers::pi));
  }
  const Real& chosen = values[trial.choice()];
  if (prediction.form == Form::probabilities) return log(chosen);
  if (values.size() == 2) return compute_log_sigmoid(chosen - values[1 - trial.choice()]);
  Real maximum = chosen;
  for (const Real& value : values) maximum = max(maximum, value);
  Real total;
  for (const Real& value : values) total += exp(value - maximum);
  return chosen - maximum - log(total);
}

double draw_response(const Prediction& prediction, Random& random) {
  const std::vector<Real> values =
      prediction.form == Form::logits ? compute_softmax(prediction.values) : prediction.values;
  for (const Real& value : values) {
    if (!std::isfinite(value.get_value())) throw std::domain_error("the model predicts no response");
  }
  if (prediction.form == Form::normal)
    return random.draw_normal(values[0].get_value(), values[1].get_value());
  double left = random.draw_uniform();
  std::size_t index = 0;
  while (index + 1 < values.size() && (left -= values[index].get_value()) >= 0) ++index;
  return static_cast<double>(index);
}

/// The only loop over trials. `step` gets each answered trial's index, the agent and its prediction.
template <class Step>
void run_trials(const Model& model, std::span<const Real> values, const Trials& trials, Step step) {
  std::unique_ptr<Agent> agent;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    if (!agent || trials[index].reset) agent = model.start(values, trials);
    if (trials[index].is_missed()) continue;
    Prediction prediction = agent->predict(trials[index]);
    prediction.scored = prediction.scored && trials[index].scored;
    step(index, *agent, prediction);
  }
}

std::vector<Real> to_reals(std::span<const double> values) { return {values.begin(), values.end()}; }

}  // namespace

Signals compute_signals(const Model& model, std::span<const double> values, const Trials& trials) {
  Signals signals(model.signals.size() + 1, std::vector<double>(trials.size(), not_available));
  run_trials(model, to_reals(values), trials,
             [&](std::size_t index, Agent& agent, const Prediction& expected) {
               if (expected.scored)
                 signals.back()[index] = compute_log_probability(expected, trials[index]).get_value();
               const std::vector<Real> row = agent.learn(trials[index]);
               for (std::size_t signal = 0; signal < model.signals.size(); ++signal) {
                 signals[signal][index] = row[signal].get_value() + 0.0;  // Adding 0 turns -0 into 0.
               }
             });
  return signals;
}

void score_trials(const Model& model, std::span<const Real> values, const Trials& trials,
                  const std::function<void(std::size_t, const Real&)>& score) {
  run_trials(model, values, trials, [&](std::size_t index, Agent& agent, const Prediction& expected) {
    if (expected.scored) score(index, compute_log_probability(expected, trials[index]));
    agent.learn(trials[index]);
  });
}

double compute_negative_log_likelihood(const Model& model, std::span<const double> values,
                                       const Trials& trials) {
  double total = 0;
  score_trials(model, to_reals(values), trials,
               [&](std::size_t, const Real& term) { total -= term.get_value(); });
  return total;
}

std::vector<double> compute_residuals(const Model& model, std::span<const double> values,
                                      const Trials& trials) {
  std::vector<double> result;
  run_trials(model, to_reals(values), trials,
             [&](std::size_t index, Agent& agent, const Prediction& expected) {
               if (expected.scored) result.push_back(trials[index].response - expected.values[0].get_value());
               agent.learn(trials[index]);
             });
  return result;
}

Trials simulate_trials(const Model& model, std::span<const double> values, const Trials& schedule,
                       const Environment& environment, Random& random) {
  Trials trials = schedule;
  run_trials(model, to_reals(values), schedule,
             [&](std::size_t index, Agent& agent, const Prediction& expected) {
               trials[index].response = draw_response(expected, random);
               environment(index, trials[index]);
               agent.learn(trials[index]);
             });
  return trials;
}

}  // namespace deltabold::learning
