#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltabold/core/missing.hpp"
#include "deltabold/learning/distribution.hpp"
#include "deltabold/learning/label_set.hpp"
#include "deltabold/learning/lanes/real.hpp"

namespace deltabold::learning {

struct Trial {
  /// The index of the chosen option among `options`, from 0, or a response time. NaN if missed.
  double response = not_available;
  /// The codes, from 1, of the labels of the options on offer.
  std::vector<int> options;
  /// In the order of Model::inputs.
  std::vector<double> inputs;
  /// The model's state is reset before this trial.
  bool reset = false;
  /// If false, the model learns from the trial but is not judged on it.
  bool scored = true;

  bool is_missed() const { return std::isnan(response); }
  std::size_t choice() const { return static_cast<std::size_t>(response); }
  int get_chosen_option() const { return options[choice()]; }
};

using Trials = std::vector<Trial>;

/// What a model expects of the response on one trial.
struct Prediction {
  enum class Form { logits, probabilities, normal };

  Form form = Form::logits;
  /// One per option, or the mean and the s.d.
  std::vector<Real> values;
  /// False where the model has nothing to go on yet. It must still be able to draw a response.
  bool scored = true;
};

/// One participant's state under a model. Missed trials never reach it.
class Agent {
 public:
  virtual ~Agent() = default;
  /// Must read neither the response nor an outcome: in a simulation they do not exist yet.
  virtual Prediction predict(const Trial& trial) = 0;
  /// Updates the state. Returns the signals as they were before, in the order of Model::signals.
  virtual std::vector<Real> learn(const Trial& trial) = 0;
};

enum class Response {
  two_options,  // `choice` between the same two options throughout
  any_options,  // `choice` or `get_chosen_option`, among options that may vary by trial
  go,           // `go`: 1 pressed, 0 withheld
  time,         // `rt_ms`
};

struct Input {
  enum class Kind {
    label,     // a whole number from 1 that says which stimulus, pair or block this is
    number,    // known before the response
    outcome,   // follows from the response
    foregone,  // what the other option would have given
  };

  std::string name;
  Kind kind = Kind::number;
  std::string description;
  /// Its value when the data lack it. Without one, the input is required.
  std::optional<double> fallback;
  bool may_be_missing = false;
  /// The model's equations make no sense outside this range.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool follows_response() const { return kind == Kind::outcome || kind == Kind::foregone; }
};

struct Parameter {
  std::string name;
  std::string description;
  double low = 0;
  double high = 1;
  Distribution prior;
  /// Searches space their candidates evenly below this magnitude and by ratio above it.
  /// 0 means evenly throughout.
  double fine = 0;
  /// Its value unless the user gives another or frees it.
  std::optional<double> fixed;
  /// Frees it, if any trial of the study passes.
  std::function<bool(const Trial&)> freed_by;
  /// If not empty, the only values that it takes.
  std::vector<double> levels;
  /// Where one search starts.
  std::optional<double> start;
  /// At each of its bounds the model is a simpler one, whose optimum searches must not miss.
  bool is_mixture_weight = false;
  /// Its unit is that of the outcomes to this power: 1 for a value, -1 for an inverse temperature.
  /// The bounds and prior are declared for outcomes of magnitude 1.
  int outcome_power = 0;
  /// Bounds at which an estimate is an ordinary result, such as a lapse rate of 0, and is not flagged.
  std::vector<double> regular_limits;
};

struct Signal {
  std::string name;
  std::string description;
};

struct Setting {
  std::string name;
  std::string description;
  std::string fallback;
  /// Empty for a number.
  std::vector<std::string> choices;
};

/// The shape of the likelihood, which decides how hard a search must work.
enum class Surface {
  linear,  // a normal response whose mean is linear in all parameters but the last, which is its s.d.
  convex,
  smooth,
  rough,
};

/// Makes an agent that has learned nothing, from values in the order of Model::parameters.
using AgentFactory =
    std::function<std::unique_ptr<Agent>(std::span<const Real> values, const Trials& trials)>;

/// Everything that is known about a model. Likelihood, signals, simulation, input checks and the
/// reference pages all come from it.
struct Model {
  std::string name;
  std::string summary;
  std::string source;
  Response response = Response::any_options;
  std::vector<Input> inputs;
  std::vector<Parameter> parameters;
  std::vector<Signal> signals;
  std::vector<Setting> settings;
  Surface surface = Surface::smooth;
  AgentFactory start;
  /// False if no trial depends on an earlier one, so that their order cannot matter.
  bool has_state = true;
  /// True if no choice of Parameter::outcome_power adapts the model to outcomes of another magnitude than 1.
  bool assumes_unit_outcomes = false;
  /// Set if the model's expressions can read labels. Returns `start` for a study whose options have the
  /// labels sets[0], and whose input i has sets[1 + i].
  std::function<AgentFactory(const std::vector<LabelSet>& sets, Diagnostics& diagnostics)> bind_labels;

  std::vector<std::string> list_parameter_names() const;
  /// The declared signals, then `loglik`.
  std::vector<std::string> list_signal_names() const;
  /// The input that holds the response: `choice`, `go` or `rt_ms`.
  std::string get_response_name() const;
  /// A trial's inputs that are labels. n/a is 0, so that they can be sorted.
  std::vector<double> get_labels(const Trial& trial) const;
};

/// A rate or a fraction: in [0, 1], with a Beta(1.1, 1.1) prior.
Parameter share(std::string name, std::string description);
/// A fraction that is often very small, and searched accordingly.
Parameter make_learning_rate(std::string name, std::string description);
/// The fraction of responses that are random.
Parameter make_lapse_rate();
/// In [0, 50], with a Gamma(1.2, 5) prior.
Parameter make_sensitivity(std::string name, std::string description);
Parameter make_inverse_temperature();
/// In [-limit, limit], with a normal prior about 0.
Parameter make_weight(std::string name, std::string description, double limit, double prior_sd);
Parameter fix_parameter(double value, Parameter parameter);
/// Sets Parameter::outcome_power.
Parameter set_outcome_power(int power, Parameter parameter);
/// Makes both bounds Parameter::regular_limits.
Parameter allow_bounds(Parameter parameter);

/// State that is kept per stimulus, pair or cue.
template <class Value, class Key = double>
class StateTable {
 public:
  explicit StateTable(Value initial = {}) : initial_(std::move(initial)) {}
  Value& operator[](const Key& key) { return values_.try_emplace(key, initial_).first->second; }
  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }

 private:
  Value initial_;
  std::map<Key, Value> values_;
};

std::vector<Real> compute_softmax(std::span<const Real> logits);
/// Mixes in random responding.
Prediction apply_lapse(std::vector<Real> probabilities, const Real& lapse);
/// With more than two options, the mean of those not chosen.
Real compute_unchosen_value(std::span<const Real> values, const Trial& trial);

/// A value for each option on offer.
template <class Function>
std::vector<Real> map_options(const Trial& trial, Function value_of) {
  std::vector<Real> values;
  values.reserve(trial.options.size());
  for (const int option : trial.options) values.push_back(value_of(option));
  return values;
}

/// A softmax of `beta` times the values.
Prediction make_softmax_choice(std::vector<Real> values, const Real& beta);

}  // namespace deltabold::learning
