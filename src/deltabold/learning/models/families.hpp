#pragma once

#include "deltabold/learning/catalogue.hpp"
#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

Model make_lagged_logistic();
Model make_counterfactual_q();
Model make_policy_gradient();
Model make_q_learning(Settings& settings);
Model make_actor_critic(Settings& settings);
Model make_hybrid(Settings& settings);
Model make_opal(Settings& settings);
Model make_time_conflict(Settings& settings);
Model make_gonogo(int variant);
Model make_rlwm();

/// A trial of the bandit with counterfactual feedback, which three models share.
struct BanditTrial {
  static std::vector<Input> declare_inputs() {
    return {{"reward_chosen", Input::Kind::outcome, "Reward of the chosen option"},
            {"reward_unchosen", Input::Kind::foregone, "Foregone reward of the other option", {}, true},
            {"pair", Input::Kind::label, "Which pair of options this is; each keeps its own state", 1}};
  }

  explicit BanditTrial(const Trial& trial)
      : reward(trial.inputs[0]),
        foregone(trial.inputs[1]),
        pair(trial.inputs[2]),
        side(trial.response == 0 ? 1 : -1) {}

  double get_foregone_or_zero() const { return std::isnan(foregone) ? 0 : foregone; }

  double reward;
  double foregone;
  double pair;
  /// +1 for the first option and -1 for the second.
  double side;
};

/// The outcome in a selection task, where transfer trials have none.
inline Input declare_selection_reward() {
  return {"reward",
          Input::Kind::outcome,
          "The outcome; a trial without one enters the likelihood but causes no learning",
          {},
          true};
}

}  // namespace deltabold::learning
