#include <algorithm>

#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

constexpr double first_weight = 0.01;

/// With only the first four values it is the actor-critic.
class Hybrid : public Agent {
 public:
  Hybrid(std::span<const Real> values, bool plain_sum)
      : alpha_critic_(values[0]),
        alpha_actor_(values[1]),
        beta_(values[2]),
        loss_weight_(values[3]),
        alpha_q_(values.size() > 4 ? values[4] : 0),
        mix_(values.size() > 4 ? values[5] : 0),
        plain_sum_(plain_sum) {}

  Prediction predict(const Trial& trial) override {
    return make_softmax_choice(compute_mixed_values(trial), beta_);
  }

  std::vector<Real> learn(const Trial& trial) override {
    const std::vector<Real> w = map_options(trial, [&](int option) { return w_[option]; });
    const std::vector<Real> q = map_options(trial, [&](int option) { return q_[option]; });
    const std::vector<Real> h = compute_mixed_values(trial);
    const double reward = trial.inputs[0];
    const Real subjective_reward = (reward > 0 ? 1 - loss_weight_ : loss_weight_) * reward;
    std::vector<int> state = trial.options;
    std::ranges::sort(state);
    const Real v = std::isnan(reward) ? not_available : v_[state];
    const std::size_t c = trial.choice();
    const Real pe_critic = subjective_reward - v;
    const Real pe_q = subjective_reward - q[c];
    if (!std::isnan(reward)) {
      v_[state] += alpha_critic_ * pe_critic;
      q_[trial.get_chosen_option()] += alpha_q_ * pe_q;
      w_[trial.get_chosen_option()] += alpha_actor_ * pe_critic;
      normalise_weights(trial.options);
    }
    return {v,
            pe_critic,
            w[c],
            compute_unchosen_value(w, trial),
            q[c],
            compute_unchosen_value(q, trial),
            pe_q,
            h[c],
            compute_unchosen_value(h, trial)};
  }

 private:
  std::vector<Real> compute_mixed_values(const Trial& trial) {
    return map_options(trial, [&](int option) { return (1 - mix_) * w_[option] + mix_ * q_[option]; });
  }

  void normalise_weights(const std::vector<int>& options) {
    Real total;
    for (const int option : options) total += plain_sum_ ? w_[option] : abs(w_[option]);
    for (const int option : options) w_[option] = select_value(total, w_[option] / total, first_weight);
  }

  Real alpha_critic_, alpha_actor_, beta_, loss_weight_, alpha_q_, mix_;
  bool plain_sum_;
  StateTable<Real, std::vector<int>> v_;
  StateTable<Real> q_;
  StateTable<Real> w_{first_weight};
};

/// The first error takes a weight from 0.01 to nearly 1, so very small rates differ sharply.
Parameter make_actor_rate(std::string name, std::string description) {
  Parameter parameter = make_learning_rate(std::move(name), std::move(description));
  parameter.fine = 0.001;
  return parameter;
}

}  // namespace

Model make_actor_critic(Settings& settings) {
  const bool plain_sum =
      settings.declare_choice(
          "normalise", "Divide the weights on offer by the sum of their magnitudes, or their plain sum",
          {"absolute", "sum"}) == "sum";
  Parameter loss_weight = fix_parameter(
      0, share("loss_weight",
               "Weight of losses, with gains weighted by 1 - loss_weight; fitted if the study has losses"));
  loss_weight.freed_by = [](const Trial& trial) { return trial.inputs[0] < 0; };
  return {
      .summary = "A critic learns the value of each set of options, and its errors train the actor's weights",
      .source = "Gold et al. (2012); Albrecht, Waltz, Frank & Gold (2018)",
      .inputs = {declare_selection_reward()},
      .parameters = {make_actor_rate("alpha_critic", "Learning rate of the critic"),
                     set_outcome_power(-1, make_actor_rate("alpha_actor", "Learning rate of the actor")),
                     make_inverse_temperature(), loss_weight},
      .signals = {{"v", "The critic's value of the options on offer"},
                  {"pe_critic", "Weighted reward - v"},
                  {"w_chosen", "The actor's weight of the chosen option"},
                  {"w_unchosen", "The same for the other option, or the mean of the others"}},
      .surface = Surface::rough,
      .start = [=](auto values, const Trials&) { return std::make_unique<Hybrid>(values, plain_sum); },
  };
}

Model make_hybrid(Settings& settings) {
  Model model = make_actor_critic(settings);
  model.summary = "A mixture of the actor-critic and Q-learning";
  // The mixture adds normalised weights to values in the unit of the outcomes.
  model.assumes_unit_outcomes = true;
  for (Parameter& parameter : model.parameters) parameter.outcome_power = 0;
  model.parameters.push_back(make_learning_rate("alpha_q", "Learning rate of the Q values"));
  model.parameters.push_back(share("mix", "Weight of Q against the actor; trades off with beta and alpha_q"));
  model.parameters.back().is_mixture_weight = true;
  model.signals.insert(model.signals.end(),
                       {{"q_chosen", "Q value of the chosen option"},
                        {"q_unchosen", "The same for the other option, or the mean of the others"},
                        {"pe_q", "Weighted reward - q_chosen"},
                        {"h_chosen", "(1 - mix) w_chosen + mix q_chosen"},
                        {"h_unchosen", "(1 - mix) w_unchosen + mix q_unchosen"}});
  return model;
}

}  // namespace deltabold::learning
