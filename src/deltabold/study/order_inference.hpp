#pragma once

#include <vector>

#include "deltabold/io/table.hpp"

namespace deltabold {

/// The indices of one run's trials in time order, from its trial, block and onset columns. `events` has the
/// opening row of each trial. In a BIDS events file all onsets share one clock.
std::vector<std::size_t> infer_trial_order(io::Table events, std::vector<bool> missed, bool has_one_clock);

}  // namespace deltabold
