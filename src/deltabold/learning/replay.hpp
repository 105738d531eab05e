#pragma once

#include <map>
#include <vector>

#include "deltabold/core/random.hpp"
#include "deltabold/learning/model.hpp"

namespace deltabold::learning {

/// Assigns outcomes to simulated responses from a participant's observed trials: the observed outcome for the
/// same response; the foregone outcome if it was shown; otherwise that of a nearby trial with that response
/// in the same context. An option never chosen in that context gets the participant's worst outcome. The
/// arguments must outlive it.
class Replay {
 public:
  Replay(const Model& model, const Trials& observed);

  /// Fills in the outcomes of the trial with this index. Clips a response time to the observed range.
  void assign_outcomes(std::size_t index, Trial& trial, Random& random) const;

 private:
  /// The options on offer, then the labels.
  using Context = std::vector<double>;
  /// Trials' indices, each after its position, in order. The position is the response time, or else the
  /// index.
  using TrialPool = std::vector<std::pair<double, std::size_t>>;
  /// The answered trials of one context that had an outcome.
  struct ContextTrials {
    std::size_t worst_trial = 0;
    bool outcomes_vary = false;
    /// By the option chosen; response times are all under 0.
    std::map<int, TrialPool> trials_by_option;
  };

  Context get_context(const Trial& trial) const;
  int get_option(const Trial& trial) const;
  double get_position(std::size_t index, const Trial& trial) const;
  void index_trial(std::size_t index);
  bool swap_with_foregone(Trial& trial) const;
  const Trial& sample_matching_trial(std::size_t index, const Trial& trial, Random& random) const;
  double get_outcome(std::size_t index) const { return observed_[index].inputs[outcomes_.front()]; }

  const Model& model_;
  const Trials& observed_;
  /// Indices of inputs, those of the chosen option first.
  std::vector<std::size_t> outcomes_;
  std::map<Context, ContextTrials> trials_by_context_;
  /// The trial with the worst outcome of all.
  std::size_t worst_trial_ = 0;
  double min_response_time_ = std::numeric_limits<double>::infinity();
  double max_response_time_ = 0;
};

}  // namespace deltabold::learning
