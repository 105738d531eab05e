#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

class QLearning : public Agent {
 public:
  /// The values are one or two rates, then beta and q0. A single rate is both the first and the third from
  /// last.
  explicit QLearning(std::span<const Real> values)
      : alpha_gain_(values[0]),
        alpha_loss_(values.last(3)[0]),
        beta_(values.last(2)[0]),
        q_(StateTable<Real>(values.back())) {}

  Prediction predict(const Trial& trial) override {
    return make_softmax_choice(get_option_values(trial), beta_);
  }

  std::vector<Real> learn(const Trial& trial) override {
    const double reward = trial.inputs[0];
    const std::vector<Real> q = get_option_values(trial);
    const Real error = reward - q[trial.choice()];
    if (!std::isnan(reward))
      get_table(trial)[trial.get_chosen_option()] += (reward > 0 ? alpha_gain_ : alpha_loss_) * error;
    return {q[trial.choice()], compute_unchosen_value(q, trial), error};
  }

 private:
  StateTable<Real>& get_table(const Trial& trial) { return q_[trial.inputs[1]]; }

  std::vector<Real> get_option_values(const Trial& trial) {
    return map_options(trial, [&](int option) { return get_table(trial)[option]; });
  }

  Real alpha_gain_, alpha_loss_, beta_;
  StateTable<StateTable<Real>> q_;
};

}  // namespace

Model make_q_learning(Settings& settings) {
  std::vector<Parameter> parameters{make_learning_rate("alpha", "Learning rate")};
  if (settings.declare_choice("rates", "With separate, alpha_gain (reward > 0) and alpha_loss replace alpha",
                              {"single", "separate"}) == "separate") {
    parameters = {make_learning_rate("alpha_gain", "Learning rate after a reward above 0"),
                  make_learning_rate("alpha_loss", "Learning rate after any other outcome")};
  }
  parameters.push_back(set_outcome_power(-1, make_inverse_temperature()));
  parameters.push_back(
      set_outcome_power(1, fix_parameter(0, {"q0", "Starting value of every option", -100, 100, {}, 1})));
  return {
      .summary = "The delta rule with a softmax over the options on offer",
      .source = "Albrecht, Waltz, Frank & Gold (2018)",
      .inputs = {declare_selection_reward(),
                 {"state", Input::Kind::label, "Each state keeps its own table of values", 1}},
      .parameters = parameters,
      .signals = {{"q_chosen", "Value of the chosen option"},
                  {"q_unchosen", "Value of the other option, or the mean of the others"},
                  {"pe_q", "reward - q_chosen"}},
      .start = [](auto values, const Trials&) { return std::make_unique<QLearning>(values); },
  };
}

}  // namespace deltabold::learning
