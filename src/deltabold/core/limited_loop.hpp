#pragma once

#include <cstddef>
#include <functional>

namespace deltabold {

/// Like run_parallel_loop(), with at most `max_concurrency` concurrent calls, and at least 1. They start in
/// order of index.
void run_limited_parallel_loop(std::size_t count, std::size_t max_concurrency,
                               const std::function<void(std::size_t)>& body);

}  // namespace deltabold
