#include "deltabold/learning/replay.hpp"

#include <algorithm>
#include <iterator>

namespace deltabold::learning {

Replay::Replay(const Model& model, const Trials& observed) : model_(model), observed_(observed) {
  for (const Input::Kind kind : {Input::Kind::outcome, Input::Kind::foregone}) {
    for (std::size_t index = 0; index < model.inputs.size(); ++index) {
      if (model.inputs[index].kind == kind) outcomes_.push_back(index);
    }
  }
  for (std::size_t index = 0; index < observed.size(); ++index) {
    if (observed[index].is_missed()) continue;
    min_response_time_ = std::min(min_response_time_, observed[index].response);
    max_response_time_ = std::max(max_response_time_, observed[index].response);
    if (!outcomes_.empty() && !std::isnan(get_outcome(index))) index_trial(index);
  }
  for (auto& matching : trials_by_context_) {
    for (auto& source_trials : matching.second.trials_by_option) std::ranges::sort(source_trials.second);
  }
}

Replay::Context Replay::get_context(const Trial& trial) const {
  Context result(trial.options.begin(), trial.options.end());
  std::ranges::sort(result);
  std::ranges::copy(model_.get_labels(trial), std::back_inserter(result));
  return result;
}

int Replay::get_option(const Trial& trial) const {
  return model_.response == Response::time ? 0 : trial.get_chosen_option();
}

double Replay::get_position(std::size_t index, const Trial& trial) const {
  return model_.response == Response::time ? trial.response : static_cast<double>(index);
}

void Replay::index_trial(std::size_t index) {
  const Trial& trial = observed_[index];
  if (trials_by_context_.empty() || get_outcome(index) < get_outcome(worst_trial_)) worst_trial_ = index;
  ContextTrials& matching =
      trials_by_context_.try_emplace(get_context(trial), ContextTrials{index}).first->second;
  if (get_outcome(index) != get_outcome(matching.worst_trial)) matching.outcomes_vary = true;
  if (get_outcome(index) < get_outcome(matching.worst_trial)) matching.worst_trial = index;
  matching.trials_by_option[get_option(trial)].emplace_back(get_position(index, trial), index);
}

void Replay::assign_outcomes(std::size_t index, Trial& trial, Random& random) const {
  if (model_.response == Response::time)
    trial.response = std::clamp(trial.response, min_response_time_, max_response_time_);
  if (outcomes_.empty() || std::isnan(get_outcome(index)) || trial.response == observed_[index].response)
    return;
  if (swap_with_foregone(trial)) return;
  const Trial& other = sample_matching_trial(index, trial, random);
  for (const std::size_t input : outcomes_) {
    if (!std::isnan(trial.inputs[input])) trial.inputs[input] = other.inputs[input];
  }
}

bool Replay::swap_with_foregone(Trial& trial) const {
  double& foregone = trial.inputs[outcomes_.back()];
  const bool is_shown =
      model_.inputs[outcomes_.back()].kind == Input::Kind::foregone && !std::isnan(foregone);
  if (!is_shown || trial.options.size() != 2) return false;
  // Models that are simulated together may know the obtained reward under different names.
  const double obtained = trial.inputs[outcomes_.front()];
  for (const std::size_t input : outcomes_) {
    if (trial.inputs[input] == obtained) trial.inputs[input] = foregone;
  }
  foregone = obtained;
  return true;
}

const Trial& Replay::sample_matching_trial(std::size_t index, const Trial& trial, Random& random) const {
  // Few enough to follow a drifting payoff, and enough not to repeat one lucky outcome.
  constexpr std::ptrdiff_t neighbours = 8;
  const ContextTrials& matching = trials_by_context_.at(get_context(trial));
  const auto tried = matching.trials_by_option.find(get_option(trial));
  if (tried == matching.trials_by_option.end())
    return observed_[matching.outcomes_vary ? matching.worst_trial : worst_trial_];

  // The nearest are within that many indices on either side. Among equals, the earliest trial counts as
  // nearer.
  const TrialPool& source_trials = tried->second;
  const auto find_lower_bound = [&](double at) {
    return std::ranges::lower_bound(source_trials, at, {}, &TrialPool::value_type::first);
  };
  const double here = get_position(index, trial);
  const auto middle = find_lower_bound(here);
  const auto first = find_lower_bound(std::ranges::prev(middle, neighbours, source_trials.begin())->first);
  TrialPool by_distance(first, std::ranges::next(middle, neighbours, source_trials.end()));
  for (auto& other : by_distance) other.first = std::abs(other.first - here);
  const std::size_t rank = random.draw_index(std::min(neighbours, std::ssize(by_distance)));
  std::ranges::sort(by_distance);
  return observed_[by_distance[rank].second];
}

}  // namespace deltabold::learning
