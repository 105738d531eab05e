#include <algorithm>

#include "deltabold/learning/models/families.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::learning {
namespace {

struct Variant {
  double mean_rt = not_available;
  double critic_rate = 0;
  bool split_at_median = false;
  bool always_explore = false;
  bool best_above_earlier = false;
  bool learn_from_last = false;
};

/// A beta distribution over the chance that a response in one half of the clock beats expectation.
struct Belief {
  double a = 1.01;
  double b = 1.01;

  double get_mean() const { return a / (a + b); }
  double get_sd() const { return std::sqrt(a * b / ((a + b) * (a + b) * (a + b + 1))); }
};

class TimeConflict : public Agent {
 public:
  TimeConflict(std::span<const Real> values, const Variant& variant, const Trials& trials)
      : k_(values[0]),
        lambda_(values[1]),
        alpha_go_(values[2]),
        alpha_nogo_(values[3]),
        rho_(values[4]),
        nu_(values[5]),
        epsilon_(values[6]),
        sigma_(values[7]),
        variant_(variant) {
    std::vector<double> times;
    for (const Trial& trial : trials) times.push_back(trial.response);
    mean_rt_ = std::isnan(variant.mean_rt) ? stats::summarise_values(times).mean : variant.mean_rt;
    median_rt_ = stats::compute_quantile(times, 0.5);
  }

  Prediction predict(const Trial& trial) override {
    // The critic learns one trial late, since Frank's code skips the last outcome of each block.
    const bool same_block = trial.inputs[0] == block_.label;
    if (same_block || variant_.learn_from_last) v_ += variant_.critic_rate * last_error_;
    if (!same_block) block_ = {.label = trial.inputs[0], .local = mean_rt_, .best = mean_rt_};
    return {Prediction::Form::normal, {same_block ? predict_response_time() : mean_rt_, sigma_}, same_block};
  }

  std::vector<Real> learn(const Trial& trial) override {
    Block& b = block_;
    const double rt = trial.response;
    const double reward = trial.inputs[1];
    const double error = last_error_ = reward - v_;
    std::vector<Real> signals{v_,
                              error,
                              b.go,
                              b.nogo,
                              b.fast.get_mean(),
                              b.slow.get_mean(),
                              b.fast.get_sd(),
                              b.slow.get_sd(),
                              b.best,
                              compute_exploration(),
                              predict_response_time()};
    Belief& half = rt > (variant_.split_at_median ? median_rt_ : b.local) ? b.slow : b.fast;
    b.local += 0.1 * (rt - b.local);
    b.rewards.push_back(reward);
    if (error > 0) {
      b.go += alpha_go_ * error;
      half.a += 1;
      if (is_among_best()) b.best = rt;
    } else {
      b.nogo -= alpha_nogo_ * error;
      half.b += 1;
    }
    b.last_move = rt - b.last_rt;
    b.last_rt = rt;
    return signals;
  }

 private:
  struct Block {
    double label = not_available;
    double local = 0;
    double best = 0;
    double last_rt = not_available;
    double last_move = not_available;
    Real go, nogo;
    Belief fast, slow;
    std::vector<double> rewards;
  };

  Real compute_exploration() const {
    const double uncertainty = block_.slow.get_sd() - block_.fast.get_sd();
    const bool has_moved_in_direction = uncertainty * block_.last_move > 0;
    return has_moved_in_direction && !variant_.always_explore ? 0 : epsilon_ * uncertainty;
  }

  Real predict_response_time() const {
    return k_ + lambda_ * block_.last_rt - block_.go + block_.nogo +
           rho_ * (block_.slow.get_mean() - block_.fast.get_mean()) + nu_ * (block_.best - mean_rt_) +
           compute_exploration();
  }

  bool is_among_best() const {
    const std::span<const double> rewards = block_.rewards;
    if (rewards.size() == 1) return true;
    if (!variant_.best_above_earlier) {
      return rewards.back() >= std::ranges::max(rewards) - stats::summarise_values(rewards).sd;
    }
    const stats::Summary earlier = stats::summarise_values(rewards.first(rewards.size() - 1));
    return rewards.back() >= earlier.mean + (earlier.n > 1 ? earlier.sd : 0);
  }

  Real k_, lambda_, alpha_go_, alpha_nogo_, rho_, nu_, epsilon_, sigma_;
  Variant variant_;
  double mean_rt_ = 0;
  double median_rt_ = 0;
  double v_ = 0;
  double last_error_ = 0;
  Block block_ = Block();
};

Variant read_variant(Settings& settings) {
  return {
      settings.declare_number("mean_rt", "The participant's mean response time, in ms", not_available),
      settings.declare_number("critic_rate", "Learning rate of v", 0.1),
      settings.declare_choice("split",
                              "Fast and slow are split at a running mean, or at the participant's median",
                              {"running", "median"}) == "median",
      settings.declare_choice(
          "explore", "Whether exploration is 0 after the response time has already shifted in its direction",
          {"unless_moved", "always"}) == "always",
      settings.declare_choice(
          "best", "A best reward is within 1 s.d. of the block's largest, or 1 s.d. above its mean so far",
          {"near_largest", "above_mean"}) == "above_mean",
      settings.declare_choice("last_outcome", "Whether v learns from a block's last outcome",
                              {"skip", "learn"}) == "learn",
  };
}

}  // namespace

Model make_time_conflict(Settings& settings) {
  const Variant variant = read_variant(settings);
  Model model{
      .summary = "Response times in the clock task; each block's first trial is excluded from the likelihood",
      .source = "Frank et al. (2009), in the form of Frank's code",
      .response = Response::time,
      .inputs = {{"block", Input::Kind::label, "The block; all state except v is reset when it changes"},
                 {"reward", Input::Kind::outcome, "Points won"}},
      .parameters =
          {{"k", "Baseline, in ms", 0.1, 5000},
           {"lambda", "Weight of the previous response time", 0, 1},
           {"alpha_go", "Speeding per point of positive error, in ms", 0.01, 5, {}, 0.5},
           {"alpha_nogo", "Slowing per point of negative error, in ms", 0.01, 5, {}, 0.5},
           {"rho",
            "Weight of the shift toward the response class (fast or slow) with the higher expected reward",
            0,
            10000,
            {},
            1000},
           {"nu", "Weight of the shift toward the response time of the best reward", 0, 5000, {}, 0.5},
           {"epsilon",
            "Exploration: weight of the shift toward the more uncertain response class",
            0,
            100000,
            {},
            3000},
           {"sigma", "Residual s.d., in ms", 1, 5000, {}, 100}},
      .signals = {{"v", "Expected reward"},
                  {"pe", "reward - v"},
                  {"go", "Speeding so far in the block"},
                  {"nogo", "Slowing so far in the block"},
                  {"mean_fast", "Estimated probability that a fast response yields more than v"},
                  {"mean_slow", "The same for a slow response"},
                  {"sd_fast", "Uncertainty of mean_fast"},
                  {"sd_slow", "Uncertainty of mean_slow"},
                  {"rt_best", "The response time of the last best reward"},
                  {"explore", "epsilon (sd_slow - sd_fast), or 0 after a shift in that direction"},
                  {"rt_predicted", "The predicted response time"}},
      .surface = Surface::linear,
      .start = [=](auto values,
                   const Trials& trials) { return std::make_unique<TimeConflict>(values, variant, trials); },
  };
  // Many participants show no sign of one of the terms between the baseline and the residual s.d.
  for (std::size_t index = 1; index + 1 < model.parameters.size(); ++index)
    model.parameters[index].regular_limits = {model.parameters[index].low};
  return model;
}

}  // namespace deltabold::learning
