#pragma once

#include <cstddef>
#include <functional>

namespace deltabold {

/// Runs `work` with `count` threads for its parallel loops; 0 means one per available core.
void run_with_threads(int count, const std::function<void()>& work);
int get_thread_count();
int count_available_cores();

/// Calls `body(0)` ... `body(count - 1)` on all threads. Loops may nest. If several calls throw,
/// the one with the lowest index wins, so that errors do not depend on timing.
void run_parallel_loop(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace deltabold
