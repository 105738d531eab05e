#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

class PolicyGradient : public Agent {
 public:
  explicit PolicyGradient(std::span<const Real> values)
      : eta_(values[0]), alpha_(values[1]), kappa_(values[2]), w_(values[3]) {}

  Prediction predict(const Trial& trial) override { return {.values = {w_[BanditTrial(trial).pair], 0}}; }

  std::vector<Real> learn(const Trial& trial) override {
    const BanditTrial now(trial);
    const Real w = w_[now.pair];
    const Real error = now.reward - kappa_ * now.get_foregone_or_zero();
    const Real step = alpha_ * error * compute_sigmoid_slope(w);
    w_[now.pair] = now.side > 0 ? eta_ * w + step : eta_ * w - step;
    return {w, error, step};
  }

 private:
  Real eta_, alpha_, kappa_;
  StateTable<Real> w_;
};

}  // namespace

Model make_policy_gradient() {
  return {
      .summary = "A direct actor, which follows the gradient of reward and keeps no values",
      .source = "Li & Daw (2011)",
      .response = Response::two_options,
      .inputs = BanditTrial::declare_inputs(),
      .parameters = {share("eta", "Fraction of w that is retained from trial to trial"),
                     set_outcome_power(
                         -1, {"alpha", "Step size", 0, 500, {Distribution::Family::lognormal, 10, 1.5}, 10}),
                     share("kappa", "Weight of the foregone reward"),
                     allow_bounds(make_weight("w0", "Starting value of w; weakly identifiable", 50, 2))},
      .signals = {{"w", "Log odds of choosing option 1"},
                  {"policy_error", "reward_chosen - kappa reward_unchosen; a hidden reward counts as 0"},
                  {"step", "alpha P(1) P(2) policy_error, the update of w toward the chosen option"}},
      .surface = Surface::rough,
      .start = [](auto values, const Trials&) { return std::make_unique<PolicyGradient>(values); },
  };
}

}  // namespace deltabold::learning
