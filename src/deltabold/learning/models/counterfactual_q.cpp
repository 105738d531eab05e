#include <array>

#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

class CounterfactualQ : public Agent {
 public:
  explicit CounterfactualQ(std::span<const Real> values)
      : alpha_(values[0]), alpha_unchosen_(values[1]), beta_(values[2]), q_({values[3], values[4]}) {}

  Prediction predict(const Trial& trial) override {
    const auto& q = q_[BanditTrial(trial).pair];
    return make_softmax_choice({q[0], q[1]}, beta_);
  }

  std::vector<Real> learn(const Trial& trial) override {
    const BanditTrial now(trial);
    Real& chosen = q_[now.pair][trial.choice()];
    Real& other = q_[now.pair][1 - trial.choice()];
    const Real pe_chosen = now.reward - chosen;
    const Real pe_unchosen = now.foregone - other;
    std::vector<Real> signals{chosen, other, pe_chosen, pe_unchosen};
    chosen += alpha_ * pe_chosen;
    if (!std::isnan(now.foregone)) other += alpha_unchosen_ * pe_unchosen;
    return signals;
  }

 private:
  Real alpha_, alpha_unchosen_, beta_;
  StateTable<std::array<Real, 2>> q_;
};

}  // namespace

Model make_counterfactual_q() {
  return {
      .summary = "Q-learning from obtained and foregone rewards, each at its own rate",
      .source = "Li & Daw (2011)",
      .response = Response::two_options,
      .inputs = BanditTrial::declare_inputs(),
      .parameters = {make_learning_rate("alpha", "Learning rate of the chosen option"),
                     make_learning_rate("alpha_unchosen", "Learning rate of the other option"),
                     set_outcome_power(-1, make_inverse_temperature()),
                     set_outcome_power(1, share("q0_1", "Starting value of option 1")),
                     set_outcome_power(1, share("q0_2", "Starting value of option 2"))},
      .signals = {{"q_chosen", "Value of the chosen option"},
                  {"q_unchosen", "Value of the other option"},
                  {"pe_chosen", "reward_chosen - q_chosen"},
                  {"pe_unchosen", "reward_unchosen - q_unchosen"}},
      .start = [](auto values, const Trials&) { return std::make_unique<CounterfactualQ>(values); },
  };
}

}  // namespace deltabold::learning
