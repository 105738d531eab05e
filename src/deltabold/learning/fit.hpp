#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "deltabold/learning/method.hpp"
#include "deltabold/learning/participant.hpp"

namespace deltabold::learning {

struct FitOptions {
  Method method = Method::map;
  std::uint64_t seed = 1;
  /// At least this many independent searches for each participant.
  int min_search_count = 0;
  bool intervals = true;
  /// Called from any thread as each participant's longest step ends.
  std::function<void()> on_participant;
};

struct Estimate {
  double value = not_available;
  bool is_free = false;
  /// 95% limits; NaN for a value that was given.
  double low = not_available;
  double high = not_available;
  /// False for a free parameter that does not change the likelihood, whose `value` is then arbitrary.
  bool has_effect = true;
  bool is_on_bound = false;
};

struct SessionFit {
  /// In the order of Model::parameters.
  std::vector<Estimate> parameters;
  /// Where the likelihood itself is greatest, whatever the method.
  std::vector<double> ml_values;
  /// At the estimates, and at the maximum of the likelihood. Not finite if the fit failed.
  double nll = not_available;
  double nll_ml = not_available;
  /// Of responding at random: evenly among the options, or normally about the mean response time.
  double nll_chance = not_available;
  std::vector<std::size_t> scored;
  /// A parameter that sessions share counts in each as 1 / the number of sessions.
  double free_parameters = 0;
  /// The most that the NLL moves when one estimate shrinks by a millionth.
  double sensitivity = 0;
  int searches = 0;
  int searches_at_best = 0;
  /// "no_effect:<parameter>", "bound:<parameter>", "needle", "unconfirmed", "chance" and "constant:<signal>".
  std::vector<std::string> flags;

  std::vector<double> get_values() const;
  double compute_aic() const { return 2 * nll_ml + 2 * free_parameters; }
  double compute_bic() const {
    return 2 * nll_ml + free_parameters * std::log(static_cast<double>(scored.size()));
  }
};

/// A parameter's distribution over participants, on the scale of to_logit().
struct Hyperparameter {
  std::size_t parameter = 0;
  double mean = not_available;
  double standard_error = not_available;
  double sd = not_available;
};

struct StudyFit {
  /// By participant, then by session.
  std::vector<std::vector<SessionFit>> people;
  /// Only from a hierarchical fit.
  std::vector<Hyperparameter> population;
  bool converged = true;
};

/// Fits all participants in parallel. A participant without free parameters is only scored.
StudyFit fit_study(const Model& model, const std::vector<Participant>& participants,
                   const FitOptions& options);

}  // namespace deltabold::learning
