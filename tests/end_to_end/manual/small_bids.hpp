#pragma once

#include "tests/support/workspace.hpp"

namespace deltabold::test {

/// Writes bids/ in `workspace`: four simulated people, with coarse preprocessed images.
inline void simulate_small_bids(const TemporaryDirectory& workspace) {
  run_expecting_success({"simulate", workspace.write_file("simulation.yaml", R"(
output: bids
task: {name: bandit, runs: 2, trials: 30}
agents: {people: {count: 4, type: q_learning}}
bold: {voxel_mm: 12}
)")});
}

}  // namespace deltabold::test
