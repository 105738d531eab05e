#pragma once

#include "deltabold/core/random.hpp"
#include "deltabold/learning/fitting/objective.hpp"

namespace deltabold::learning {

struct EvolutionOptions {
  int population_size = lane_count;
  /// With none, the result is the best of a random sample.
  int generations = 100;
  /// Members move toward one of the best quarter (Zhang & Sanderson, 2009). Otherwise each starts
  /// from a random member (Storn & Price, 1997), which is slower but less easily misled.
  bool greedy = true;
  /// Rates start out evenly spread, whatever Parameter::fine says.
  bool has_uniform_start = false;
};

/// Differential evolution, a generation per pass through the lanes. Returns the best member.
Point run_differential_evolution(Objective& objective, const Box& box, const EvolutionOptions& plan,
                                 Random& random);

}  // namespace deltabold::learning
