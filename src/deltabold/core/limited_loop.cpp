#include "deltabold/core/limited_loop.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "deltabold/core/parallel.hpp"

namespace deltabold {

void run_limited_parallel_loop(std::size_t count, std::size_t max_concurrency,
                               const std::function<void(std::size_t)>& body) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  run_parallel_loop(std::clamp<std::size_t>(max_concurrency, 1, get_thread_count()), [&](std::size_t) {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        body(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace deltabold
