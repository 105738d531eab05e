// Declares a learning model in C++, and fits it to one simulated person.

#include <fmt/core.h>

#include "deltabold/core/random.hpp"
#include "deltabold/learning/fit.hpp"

namespace {

using namespace deltabold::learning;

/// Repeats a rewarded choice with the chance `win_stay`, and leaves an unrewarded one with `lose_shift`.
/// Real carries the gradient, so a model is written once.
class WinStayLoseShift : public Agent {
 public:
  explicit WinStayLoseShift(std::span<const Real> values) : win_stay_(values[0]), lose_shift_(values[1]) {}

  Prediction predict(const Trial& /*trial*/) override {
    return {Prediction::Form::probabilities, {first_, 1 - first_}};
  }

  std::vector<Real> learn(const Trial& trial) override {
    const Real expected = trial.choice() == 0 ? first_ : 1 - first_;
    const Real stay = trial.inputs[0] > 0 ? win_stay_ : 1 - lose_shift_;
    first_ = trial.choice() == 0 ? stay : 1 - stay;
    return {expected};
  }

 private:
  Real win_stay_, lose_shift_;
  Real first_ = 0.5;  // the chance of the first option
};

Model win_stay_lose_shift() {
  return {.name = "win_stay_lose_shift",
          .response = Response::two_options,
          .inputs = {{"reward", Input::Kind::outcome, "1 for a win, 0 for a loss"}},
          .parameters = {share("win_stay", "The chance of staying after a win"),
                         share("lose_shift", "The chance of shifting after a loss")},
          .signals = {{"p_chosen", "The chance that the model gave to the choice"}},
          .start = [](auto values, const Trials&) { return std::make_unique<WinStayLoseShift>(values); }};
}

Trials simulate(double win_stay, double lose_shift) {
  deltabold::Random random(1, "person");
  Trials trials;
  for (double choice = 0; trials.size() < 5000;) {
    const bool won = random.chance(0.5);
    trials.push_back({.response = choice, .options = {1, 2}, .inputs = {won ? 1.0 : 0.0}});
    if (random.chance(won ? 1 - win_stay : lose_shift)) choice = 1 - choice;
  }
  return trials;
}

}  // namespace

int main() try {
  const Model model = win_stay_lose_shift();
  const Session session{simulate(0.9, 0.6), {deltabold::not_available, deltabold::not_available}};
  const SessionFit fit = fit_study(model, {{"sub-01", {session}}}, {.method = Method::ml}).people[0][0];
  for (std::size_t i = 0; i < model.parameters.size(); ++i) {
    const Estimate& estimate = fit.parameters[i];
    fmt::print("{} {:.1f} (95%: {:.3f} to {:.3f})\n", model.parameters[i].name, estimate.value, estimate.low,
               estimate.high);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
