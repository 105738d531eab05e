#include "deltabold/simulate/tasks.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace deltabold::simulate {
namespace {

using learning::Response;
using Plan = std::vector<PlannedTrial>;

expr::Value make_number(double value) { return {value}; }
expr::Value make_text(std::string value) { return {not_available, std::move(value)}; }

/// 0, ..., kinds - 1 over and over, each round in its own order.
std::vector<int> interleave_kinds(int kinds, int count, Random& random) {
  std::vector<int> order;
  for (int done = 0; done < count; done += kinds) {
    for (int kind = 0; kind < kinds; ++kind) order.push_back(kind);
    std::span<int> round = std::span(order).last(kinds);
    random.shuffle_values(round);
  }
  order.resize(count);
  return order;
}

/// Li & Daw (2011): two machines whose chances of paying walk between 0.25 and 0.75.
Plan plan_bandit(TaskSize size, Random& random) {
  Plan plan;
  std::array probability{random.draw_uniform(0.25, 0.75), random.draw_uniform(0.25, 0.75)};
  for (int index = 0; index < size.runs * size.trials; ++index) {
    const std::array paid{random.chance(probability[0]) ? 1.0 : 0.0,
                          random.chance(probability[1]) ? 1.0 : 0.0};
    const auto round_value = [](double value) { return make_number(std::round(1000 * value) / 1000); };
    plan.push_back({index / size.trials,
                    {1, 2},
                    {{"p_left", round_value(probability[0])}, {"p_right", round_value(probability[1])}},
                    [paid](double choice) {
                      return Fields{{"reward", make_number(paid[choice == 0 ? 0 : 1])},
                                    {"foregone", make_number(paid[choice == 0 ? 1 : 0])}};
                    }});
    for (double& p : probability) {
      p += random.chance(0.5) ? 0.05 : -0.05;
      p = 2 * std::clamp(p, 0.25, 0.75) - p;  // reflects at the limits
    }
  }
  return plan;
}

/// Gives `better` with this chance, and otherwise 1 less. Stimuli 1 and 2 are a pair, and so on.
struct Stimulus {
  double reward_probability = 0;
  double better = 1;
};

class Selection {
 public:
  Selection(std::vector<Stimulus> stimuli, Random& random) : stimuli_(std::move(stimuli)), random_(random) {}

  /// Learning runs, then one run of every pairing without feedback.
  Plan plan_trials(TaskSize size, int trained_repeats, int new_repeats) {
    Plan plan;
    const int count = static_cast<int>(stimuli_.size());
    for (const int pair : interleave_kinds(count / 2, size.runs * size.trials, random_)) {
      const auto index = static_cast<int>(plan.size());
      plan.push_back(make_trial(index / size.trials, {2 * pair, 2 * pair + 1}, 1 + index / (count / 2)));
    }
    Plan transfer;
    for (int first = 0; first < count; ++first) {
      for (int second = first + 1; second < count; ++second) {
        const int repeats = first / 2 == second / 2 ? trained_repeats : new_repeats;
        for (int repeat = 0; repeat < repeats; ++repeat)
          transfer.push_back(make_trial(size.runs, {first, second}, 0));
      }
    }
    random_.shuffle_values(transfer);
    plan.insert(plan.end(), transfer.begin(), transfer.end());
    return plan;
  }

 private:
  /// `presentation` is 0 in transfer.
  PlannedTrial make_trial(int run, std::array<int, 2> shown, int presentation) {
    const std::string pairing{static_cast<char>('A' + shown[0]), static_cast<char>('A' + shown[1])};
    random_.shuffle_values(shown);
    std::array<double, 2> paid{};
    std::array<double, 2> expected{};
    for (const int side : {0, 1}) {
      const Stimulus& stimulus = stimuli_[shown[side]];
      paid[side] = presentation == 0
                       ? not_available
                       : stimulus.better - (random_.chance(stimulus.reward_probability) ? 0 : 1);
      expected[side] = stimulus.better + stimulus.reward_probability;
    }
    return {run,
            {shown[0] + 1, shown[1] + 1},
            {{"phase", make_text(presentation == 0 ? "transfer" : "learn")},
             {"pairing", make_text(pairing)},
             {"presentation", make_number(presentation == 0 ? not_available : presentation)},
             {"option1", make_number(shown[0] + 1)},
             {"option2", make_number(shown[1] + 1)},
             {"correct_choice", make_number(expected[0] > expected[1] ? 1 : 2)}},
            [paid](double choice) {
              return Fields{{"reward", make_number(paid[choice == 0 ? 0 : 1])}};
            }};
  }

  std::vector<Stimulus> stimuli_;
  Random& random_;
};

Plan plan_selection(TaskSize size, Random& random) {
  return Selection({{0.8}, {0.2}, {0.7}, {0.3}, {0.6}, {0.4}}, random).plan_trials(size, 8, 8);
}

/// Gold et al. (2012): two pairs that can win and two that can lose.
Plan plan_gain_loss(TaskSize size, Random& random) {
  return Selection({{0.9}, {0.1}, {0.8}, {0.2}, {0.9, 0}, {0.1, 0}, {0.8, 0}, {0.2, 0}}, random)
      .plan_trials(size, 4, 2);
}

/// The chance of winning and the points, as in Frank's code.
std::pair<double, double> compute_clock_payoff(const std::string& condition, double rt) {
  const double f = 1 - (rt + 700) / 7000;
  const double g = 0.25 * std::sin(std::numbers::pi * rt / 5000);
  const double logarithmic = 10 * std::log(rt + 700);
  if (condition == "CEV") return {f, 37 / f};
  if (condition == "CEVR") return {37 / (200 * f), 200 * f};
  if (condition == "DEV") return {f * (1 - g), logarithmic};
  return {f * (1 + g), 74 / f - logarithmic};
}

Plan plan_clock(TaskSize size, Random& random) {
  constexpr std::array conditions{"CEV", "CEVR", "DEV", "IEV"};
  const std::vector<int> order = interleave_kinds(conditions.size(), size.runs, random);
  Plan plan;
  for (int index = 0; index < size.runs * size.trials; ++index) {
    const int run = index / size.trials;
    const std::string condition = conditions[order[run]];
    plan.push_back(
        {run,
         {},
         {{"block", make_number(run + 1)}, {"condition", make_text(condition)}},
         [condition, random_draw = random.draw_uniform()](double rt) {
           const auto [probability, points] = compute_clock_payoff(condition, rt);
           return Fields{{"reward", make_number(random_draw < probability ? std::round(points) : 0)}};
         }});
  }
  return plan;
}

/// Guitart-Masip et al. (2012). Cues 1 and 2 call for go; 1 and 3 can win, 2 and 4 can lose.
Plan plan_gonogo(TaskSize size, Random& random) {
  constexpr int cues = 4;
  Plan plan;
  for (const int cue : interleave_kinds(cues, size.runs * size.trials, random)) {
    const auto index = static_cast<int>(plan.size());
    const double right = cue < 2 ? 1 : 0;
    const double better = cue % 2 == 0 ? 1 : 0;
    const int presentation = 1 + index / cues;
    plan.push_back(
        {index / size.trials,
         {0, 1},
         {{"cue", make_number(cue + 1)},
          {"presentation", make_number(presentation)},
          {"can_win", make_number(better)},
          {"correct_go", make_number(right)}},
         [=, random_draw = random.draw_uniform()](double go) {
           return Fields{
               {"reward", make_number(random_draw < (go == right ? 0.8 : 0.2) ? better : better - 1)}};
         }});
  }
  return plan;
}

/// Collins et al. (2014): a block per run, each with 2 to 6 new stimuli and one right key for each.
Plan plan_rlwm(TaskSize size, Random& random) {
  const std::vector<int> sizes = interleave_kinds(5, size.runs, random);
  Plan plan;
  for (int run = 0; run < size.runs; ++run) {
    const int set_size = 2 + sizes[run];
    std::vector<double> keys(set_size);
    for (double& key : keys) key = static_cast<double>(random.draw_index(3));
    std::vector<int> order = interleave_kinds(set_size, set_size * size.trials, random);
    random.shuffle_values(order);
    std::vector<int> seen(set_size);
    for (const int stimulus : order) {
      plan.push_back({run,
                      {1, 2, 3},
                      {{"block", make_number(run + 1)},
                       {"set_size", make_number(set_size)},
                       {"stimulus", make_number(stimulus + 1)},
                       {"presentation", make_number(++seen[stimulus])},
                       {"correct_choice", make_number(keys[stimulus] + 1)}},
                      [key = keys[stimulus]](double choice) {
                        return Fields{{"reward", make_number(choice == key ? 1 : 0)}};
                      }});
    }
  }
  return plan;
}

}  // namespace

const std::vector<Task>& get_tasks() {
  constexpr Timing bandit{
      .deadline = 1.5, .median_response_time = 0.507, .delay = 3, .outcome = 2, .length = 6.5, .gap = {1, 3}};
  constexpr Timing selection{
      .deadline = 4, .median_response_time = 0.9, .delay = 0.1, .outcome = 1, .gap = {0.5, 2.5}};
  constexpr Timing clock{
      .deadline = 5, .median_response_time = 2, .delay = 0.05, .outcome = 0.85, .gap = {1, 5}};
  constexpr Timing gonogo{.wait = {1.25, 3},
                          .deadline = 1.5,
                          .median_response_time = 0.55,
                          .delay = 1,
                          .outcome = 1,
                          .gap = {0.75, 1.5}};
  constexpr Timing rlwm{.deadline = 1.5,
                        .median_response_time = 0.65,
                        .delay = 0.1,
                        .outcome = 0.5,
                        .length = 2.1,
                        .gap = {0.5, 2.5}};
  static const std::vector<Task> all{
      {"bandit",
       Response::two_options,
       {4, 60},
       bandit,
       plan_bandit,
       {{"reward_chosen", "reward"}, {"reward_unchosen", "foregone"}}},
      {"selection", Response::any_options, {3, 60}, selection, plan_selection},
      {"gain_loss", Response::any_options, {4, 40}, selection, plan_gain_loss},
      {"clock", Response::time, {8, 50}, clock, plan_clock},
      {"gonogo", Response::go, {4, 60}, gonogo, plan_gonogo},
      {"rlwm", Response::any_options, {13, 12}, rlwm, plan_rlwm},
  };
  return all;
}

}  // namespace deltabold::simulate
