#include <array>

#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

/// Each variant adds one value to the one before.
class GoNoGo : public Agent {
 public:
  explicit GoNoGo(std::span<const Real> values)
      : alpha_(values[0]),
        lapse_(values[1]),
        rho_reward_(values[2]),
        go_bias_(values.size() > 3 ? values[3] : 0),
        pavlovian_(values.size() > 4 ? values[4] : 0),
        rho_punishment_(values.size() > 5 ? values[5] : values[2]) {}

  Prediction predict(const Trial& trial) override {
    return apply_lapse(compute_softmax(std::array<Real, 2>{0, compute_go_drive(cues_[trial.inputs[0]])}),
                       lapse_);
  }

  std::vector<Real> learn(const Trial& trial) override {
    Cue& cue = cues_[trial.inputs[0]];
    const double reward = trial.inputs[1];
    const Real subjective_reward = (reward >= 0 ? rho_reward_ : rho_punishment_) * reward;
    const Real pe_q = subjective_reward - cue.q[trial.choice()];
    const Real pe_v = subjective_reward - cue.v;
    std::vector<Real> signals{cue.q[1], cue.q[0], cue.v, compute_go_drive(cue), pe_q, pe_v};
    cue.q[trial.choice()] += alpha_ * pe_q;
    cue.v += alpha_ * pe_v;
    return signals;
  }

 private:
  struct Cue {
    std::array<Real, 2> q;
    Real v;
  };

  Real compute_go_drive(const Cue& cue) const { return cue.q[1] + go_bias_ + pavlovian_ * cue.v - cue.q[0]; }

  Real alpha_, lapse_, rho_reward_, go_bias_, pavlovian_, rho_punishment_;
  StateTable<Cue> cues_;
};

}  // namespace

Model make_gonogo(int variant) {
  std::vector<Parameter> parameters{
      make_learning_rate("alpha", "Learning rate"),
      make_lapse_rate(),
      set_outcome_power(
          -1, variant == 4 ? make_sensitivity("rho_reward", "Sensitivity to rewards")
                           : make_sensitivity("rho", "Sensitivity to outcomes; the unit of all signals")),
      make_weight("go_bias", "Bias toward pressing", 10, 1),
      make_weight("pavlovian", "Weight of the cue's value in the tendency to press", 10, 1),
      set_outcome_power(-1, make_sensitivity("rho_punishment", "Sensitivity to losses"))};
  parameters.resize(2 + variant);
  const std::array summaries{"Go/no-go learning by the delta rule", "gonogo_m1 with a bias toward pressing",
                             "gonogo_m2 with a Pavlovian bias that is proportional to the cue's value",
                             "gonogo_m3 with separate sensitivities to rewards and losses"};
  return {
      .summary = summaries[variant - 1],
      .source = "Guitart-Masip et al. (2012); Albrecht et al. (2016)",
      .response = Response::go,
      .inputs = {{"cue", Input::Kind::label, "The cue shown"},
                 {"reward", Input::Kind::outcome, "The outcome: 1, 0 or -1"}},
      .parameters = parameters,
      .signals = {{"q_go", "Value of pressing"},
                  {"q_nogo", "Value of withholding"},
                  {"v", "Value of the cue"},
                  {"go_drive", "q_go + go_bias + pavlovian v - q_nogo"},
                  {"pe_q", "Scaled reward - value of the action taken"},
                  {"pe_v", "Scaled reward - v"}},
      .start = [](auto values, const Trials&) { return std::make_unique<GoNoGo>(values); },
  };
}

}  // namespace deltabold::learning
