#pragma once

#include "tests/support/workspace.hpp"

namespace deltabold::test {

/// Eight participants' contrast maps, stored from right to left, with an effect at (-18, 12, 6) and a
/// negative one at (15, -9, 0). Returns a config for them, with an ROI named <b>x</b> and an empty one
/// named NA.
std::string write_map_study(const Workspace& workspace);

/// Simulated choices in `bids`, for two groups. With `bold`, coarse images too. Returns the config's start.
std::string write_bandit_study(const Workspace& workspace, int per_group, bool bold);

}  // namespace deltabold::test
