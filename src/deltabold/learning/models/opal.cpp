#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

class Opal : public Agent {
 public:
  Opal(std::span<const Real> values, double v0)
      : alpha_critic_(values[0]),
        alpha_go_(values[1]),
        alpha_nogo_(values[2]),
        beta_(values[3]),
        rho_(values[4]),
        stimuli_({v0, 1, 1}) {}

  Prediction predict(const Trial& trial) override { return {.values = compute_activations(trial)}; }

  std::vector<Real> learn(const Trial& trial) override {
    const std::vector<Real> act = compute_activations(trial);
    Stimulus& chosen = stimuli_[trial.get_chosen_option()];
    const Real error = trial.inputs[0] - chosen.v;
    std::vector<Real> signals{
        chosen.v, error, chosen.go, chosen.nogo, act[trial.choice()], compute_unchosen_value(act, trial)};
    if (std::isnan(trial.inputs[0])) return signals;
    chosen.v += alpha_critic_ * error;
    chosen.go = max(0, chosen.go * (1 + alpha_go_ * error));
    chosen.nogo = max(0, chosen.nogo * (1 - alpha_nogo_ * error));
    return signals;
  }

 private:
  struct Stimulus {
    Real v, go, nogo;
  };

  std::vector<Real> compute_activations(const Trial& trial) {
    return map_options(trial, [&](int option) {
      return beta_ * (1 + rho_) * stimuli_[option].go - beta_ * (1 - rho_) * stimuli_[option].nogo;
    });
  }

  Real alpha_critic_, alpha_go_, alpha_nogo_, beta_, rho_;
  StateTable<Stimulus> stimuli_;
};

}  // namespace

Model make_opal(Settings& settings) {
  constexpr double default_v0 = 0.5;
  const double v0 =
      settings.declare_number("v0", "The critic's starting value; 0 suits gains and losses", default_v0);
  return {
      .summary = "Opponent actor learning: Go and NoGo weights that grow and shrink by the critic's error",
      .source = "Collins & Frank (2014)",
      .inputs = {declare_selection_reward()},
      .parameters = {make_learning_rate("alpha_critic", "Learning rate of the critic"),
                     set_outcome_power(-1, make_learning_rate("alpha_go", "Learning rate of the Go weights")),
                     set_outcome_power(-1,
                                       make_learning_rate("alpha_nogo", "Learning rate of the NoGo weights")),
                     make_inverse_temperature(),
                     allow_bounds(make_weight("rho", "Balance of Go against NoGo at choice", 1, 0.5))},
      .signals = {{"v_chosen", "The critic's value of the chosen option"},
                  {"pe_critic", "reward - v_chosen"},
                  {"go_chosen", "Go weight of the chosen option"},
                  {"nogo_chosen", "NoGo weight of the chosen option"},
                  {"act_chosen", "beta ((1 + rho) go_chosen - (1 - rho) nogo_chosen)"},
                  {"act_unchosen", "The same for the other option, or the mean of the others"}},
      .surface = Surface::rough,
      .start = [=](auto values, const Trials&) { return std::make_unique<Opal>(values, v0); },
      .assumes_unit_outcomes = v0 == default_v0,
  };
}

}  // namespace deltabold::learning
