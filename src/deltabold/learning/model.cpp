#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

using Family = Distribution::Family;

std::vector<std::string> Model::list_parameter_names() const {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  return names;
}

std::vector<std::string> Model::list_signal_names() const {
  std::vector<std::string> names;
  names.reserve(signals.size() + 1);
  for (const Signal& signal : signals) names.push_back(signal.name);
  names.emplace_back("loglik");
  return names;
}

std::string Model::get_response_name() const {
  if (response == Response::go) return "go";
  return response == Response::time ? "rt_ms" : "choice";
}

std::vector<double> Model::get_labels(const Trial& trial) const {
  std::vector<double> result;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].kind != Input::Kind::label) continue;
    result.push_back(std::isnan(trial.inputs[index]) ? 0 : trial.inputs[index]);
  }
  return result;
}

Parameter share(std::string name, std::string description) {
  return allow_bounds({std::move(name), std::move(description), 0, 1, {Family::beta, 1.1, 1.1}});
}

Parameter make_learning_rate(std::string name, std::string description) {
  Parameter parameter = share(std::move(name), std::move(description));
  parameter.fine = 0.01;
  parameter.regular_limits.clear();
  return parameter;
}

Parameter make_lapse_rate() {
  return allow_bounds({"lapse", "Fraction of random responses", 0, 1, {Family::beta, 1.1, 9}, 0.05});
}

Parameter make_sensitivity(std::string name, std::string description) {
  return {std::move(name), std::move(description), 0, 50, {Family::gamma, 1.2, 5}, 0.5};
}

Parameter make_inverse_temperature() { return make_sensitivity("beta", "Inverse temperature"); }

Parameter make_weight(std::string name, std::string description, double limit, double prior_sd) {
  return {std::move(name), std::move(description), -limit, limit, {Family::normal, 0, prior_sd}, prior_sd};
}

Parameter fix_parameter(double value, Parameter parameter) {
  parameter.fixed = value;
  return parameter;
}

Parameter set_outcome_power(int power, Parameter parameter) {
  parameter.outcome_power = power;
  return parameter;
}

Parameter allow_bounds(Parameter parameter) {
  parameter.regular_limits = {parameter.low, parameter.high};
  return parameter;
}

std::vector<Real> compute_softmax(std::span<const Real> logits) {
  if (logits.size() == 2)
    return {compute_sigmoid(logits[0] - logits[1]), compute_sigmoid(logits[1] - logits[0])};
  Real maximum = logits[0];
  for (const Real& logit : logits.subspan(1)) maximum = max(maximum, logit);
  std::vector<Real> probabilities;
  Real total;
  for (const Real& logit : logits) total += probabilities.emplace_back(exp(logit - maximum));
  for (Real& probability : probabilities) probability = probability / total;
  return probabilities;
}

Prediction apply_lapse(std::vector<Real> probabilities, const Real& lapse) {
  const auto count = static_cast<double>(probabilities.size());
  for (Real& probability : probabilities) probability = (1 - lapse) * probability + lapse / count;
  return {Prediction::Form::probabilities, std::move(probabilities)};
}

Real compute_unchosen_value(std::span<const Real> values, const Trial& trial) {
  Real total;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (index != trial.choice()) total += values[index];
  }
  return total / static_cast<double>(values.size() - 1);
}

Prediction make_softmax_choice(std::vector<Real> values, const Real& beta) {
  if (values.size() == 2) return {.values = {beta * (values[0] - values[1]), 0}};
  for (Real& value : values) value = beta * value;
  return {.values = std::move(values)};
}

}  // namespace deltabold::learning
