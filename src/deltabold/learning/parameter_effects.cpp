#include "deltabold/learning/parameter_effects.hpp"

#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/learning/fitting/objective.hpp"
#include "deltabold/learning/run.hpp"

namespace deltabold::learning {

std::vector<std::size_t> find_ineffective_parameters(const Model& model, const Trials& trials,
                                                     std::span<const double> given,
                                                     std::vector<std::size_t> candidates) {
  constexpr int point_count = 8;
  constexpr double relative_tolerance = 1e-12;
  Random random(0, "parameter effects");
  for (int point = 0; point < point_count && !candidates.empty(); ++point) {
    std::vector<double> values(given.begin(), given.end());
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (std::isnan(values[index]))
        values[index] = Axis(model, index).to_value(random.draw_uniform(0.1, 0.9));
    }
    const double nll = compute_negative_log_likelihood(model, values, trials);
    std::erase_if(candidates, [&](std::size_t index) {
      std::vector<double> moved = values;
      moved[index] = Axis(model, index).to_value(point % 2 == 0 ? 0.001 : 0.999);
      // A likelihood that is not finite counts as a change.
      return !std::isfinite(nll) || !(std::abs(compute_negative_log_likelihood(model, moved, trials) - nll) <=
                                      relative_tolerance * std::abs(nll));
    });
  }
  return candidates;
}

}  // namespace deltabold::learning
