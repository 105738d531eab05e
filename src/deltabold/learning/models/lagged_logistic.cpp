#include <utility>

#include "deltabold/learning/models/families.hpp"

namespace deltabold::learning {
namespace {

class LaggedLogistic : public Agent {
 public:
  explicit LaggedLogistic(std::span<const Real> values)
      : intercept_(values[0]), b_chosen_(values[1]), b_unchosen_(values[2]), b_repeat_(values[3]) {}

  Prediction predict(const Trial& trial) override {
    const Real value = compute_logit(last_[BanditTrial(trial).pair]);
    if (value.is_missing()) return {.values = {intercept_, 0}, .scored = false};
    return {.values = {value, 0}};
  }

  std::vector<Real> learn(const Trial& trial) override {
    const BanditTrial now(trial);
    const Lagged x = std::exchange(last_[now.pair],
                                   {now.side * now.reward, -now.side * now.get_foregone_or_zero(), now.side});
    return {x.chosen, x.unchosen, x.repeat, compute_logit(x)};
  }

 private:
  struct Lagged {
    double chosen = not_available;
    double unchosen = not_available;
    double repeat = not_available;
  };

  Real compute_logit(const Lagged& x) const {
    return intercept_ + b_chosen_ * x.chosen + b_unchosen_ * x.unchosen + b_repeat_ * x.repeat;
  }

  Real intercept_, b_chosen_, b_unchosen_, b_repeat_;
  StateTable<Lagged> last_{Lagged()};
};

}  // namespace

Model make_lagged_logistic() {
  return {
      .summary =
          "Logistic regression of the choice on the last trial; each pair's first trial is excluded from the "
          "likelihood",
      .source = "Li & Daw (2011)",
      .response = Response::two_options,
      .inputs = BanditTrial::declare_inputs(),
      .parameters = {make_weight("intercept", "Bias toward option 1", 20, 2.5),
                     set_outcome_power(
                         -1, make_weight("b_chosen", "Weight of the last obtained reward", 20, 2.5)),
                     set_outcome_power(
                         -1, make_weight("b_unchosen", "Weight of the last foregone reward", 20, 2.5)),
                     make_weight("b_repeat", "Weight of the last choice", 20, 2.5)},
      .signals = {{"x_chosen", "The last obtained reward, negative if option 2 paid it"},
                  {"x_unchosen", "The last foregone reward, negative if option 2 showed it; 0 if hidden"},
                  {"x_repeat", "1 after choosing option 1, -1 after option 2"},
                  {"logit", "Log odds of choosing option 1"}},
      .surface = Surface::convex,
      .start = [](auto values, const Trials&) { return std::make_unique<LaggedLogistic>(values); },
  };
}

}  // namespace deltabold::learning
