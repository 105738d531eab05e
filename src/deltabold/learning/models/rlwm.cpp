#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

class Rlwm : public Agent {
 public:
  explicit Rlwm(std::span<const Real> values)
      : alpha_(values[0]),
        rho_(values[1]),
        capacity_(values[2]),
        decay_wm_(values[3]),
        lapse_(values[4]),
        negative_rate_(values[5]),
        sticky_(values[6]),
        beta_(values[7]),
        decay_rl_(values[8]) {}

  Prediction predict(const Trial& trial) override {
    if (trial.inputs[block] != block_) start_block(trial);
    wm_weight_ = rho_ * min(1, capacity_ / trial.inputs[set_size]);
    p_rl_ = compute_policy(q_, trial);
    p_wm_ = compute_policy(wm_, trial);
    std::vector<Real> mixed(trial.options.size());
    for (std::size_t key = 0; key < mixed.size(); ++key) {
      mixed[key] = wm_weight_ * p_wm_[key] + (1 - wm_weight_) * p_rl_[key];
    }
    return apply_lapse(std::move(mixed), lapse_);
  }

  std::vector<Real> learn(const Trial& trial) override {
    Real& q = q_[trial.inputs[stimulus]][trial.get_chosen_option()];
    Real& wm = wm_[trial.inputs[stimulus]][trial.get_chosen_option()];
    const Real q_before = q;
    const Real wm_before = wm;
    decay_values(q_, decay_rl_);
    decay_values(wm_, decay_wm_);
    const Real pe_rl = trial.inputs[reward] - q;
    const Real pe_wm = trial.inputs[reward] - wm;
    const Real gain = trial.inputs[reward] == 1 ? 1 : negative_rate_;
    q += gain * alpha_ * pe_rl;
    wm += gain * pe_wm;
    last_key_ = trial.get_chosen_option();
    return {q_before, wm_before, wm_weight_, p_rl_[trial.choice()], p_wm_[trial.choice()], pe_rl, pe_wm};
  }

 private:
  enum Column { block, set_size, stimulus, reward };
  using Values = StateTable<StateTable<Real>>;

  void start_block(const Trial& trial) {
    block_ = trial.inputs[block];
    uniform_probability_ = 1 / static_cast<double>(trial.options.size());
    q_ = wm_ = Values(StateTable<Real>(uniform_probability_));
    last_key_ = 0;
  }

  std::vector<Real> compute_policy(Values& values, const Trial& trial) const {
    StateTable<Real>& row = values[trial.inputs[stimulus]];
    return compute_softmax(map_options(
        trial, [&](int key) { return beta_ * (key == last_key_ ? row[key] + sticky_ : row[key]); }));
  }

  void decay_values(Values& values, const Real& rate) const {
    if (rate.has_known_value(0)) return;
    const Real kept = 1 - rate;
    const Real added = rate * uniform_probability_;
    for (auto& row : values) {
      for (auto& entry : row.second) {
        if (!entry.second.has_known_value(uniform_probability_)) entry.second = kept * entry.second + added;
      }
    }
  }

  Real alpha_, rho_, capacity_, decay_wm_, lapse_, negative_rate_, sticky_, beta_, decay_rl_;
  double block_ = not_available;
  double uniform_probability_ = 0;
  int last_key_ = 0;
  Values q_{StateTable<Real>()};
  Values wm_{StateTable<Real>()};
  Real wm_weight_;
  std::vector<Real> p_rl_, p_wm_;
};

}  // namespace

Model make_rlwm() {
  return {
      .summary =
          "A mixture of capacity-limited, decaying working memory and incremental reinforcement learning "
          "(RL)",
      .source = "Collins et al. (2014), in the form of Collins's code of 2024",
      .inputs = {{"block", Input::Kind::label, "The block; learning is reset when it changes"},
                 {.name = "set_size", .description = "Stimuli in the block", .low = 1},
                 {"stimulus", Input::Kind::label, "The stimulus shown"},
                 {"reward", Input::Kind::outcome, "1 correct, 0 not", {}, false, 0, 1}},
      .parameters = {make_learning_rate("alpha", "Learning rate of RL"),
                     share("rho", "Reliance on working memory"),
                     {.name = "capacity",
                      .description = "Number of stimuli that working memory holds",
                      .low = 2,
                      .high = 5,
                      .levels = {2, 3, 4, 5}},
                     share("decay_wm", "Forgetting per trial in working memory"),
                     make_lapse_rate(),
                     share("negative_rate",
                           "Learning rate after errors, relative to that after correct responses"),
                     make_weight("sticky", "Perseveration: bias toward the previous key", 1, 0.1),
                     fix_parameter(25, make_inverse_temperature()),
                     fix_parameter(
                         0, allow_bounds(make_learning_rate("decay_rl", "Forgetting per trial in RL")))},
      .signals = {{"q_chosen", "RL value of the chosen key"},
                  {"wm_chosen", "Its value in working memory"},
                  {"wm_weight", "rho min(1, capacity / set_size)"},
                  {"p_rl", "Probability of the chosen key under RL"},
                  {"p_wm", "Its probability under working memory"},
                  {"pe_rl", "reward - RL value, after this trial's forgetting"},
                  {"pe_wm", "reward - value in working memory, likewise"}},
      .start = [](auto values, const Trials&) { return std::make_unique<Rlwm>(values); },
  };
}

}  // namespace deltabold::learning
