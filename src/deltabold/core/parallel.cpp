#include "deltabold/core/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <mutex>

#ifdef DELTABOLD_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace deltabold {
namespace {

/// Tells ThreadSanitizer that what precedes `release_turn` is done before what follows `wait_for_turn`.
struct TurnSignal {
#ifdef DELTABOLD_THREAD_SANITIZER
  void release_turn() { __tsan_release(this); }
  void wait_for_turn() { __tsan_acquire(this); }
#else
  void release_turn() {}
  void wait_for_turn() {}
#endif
};

}  // namespace

void run_with_threads(int count, const std::function<void()>& work) {
  if (count == 0) count = count_available_cores();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, count);
  tbb::task_arena(count).execute(work);
}

int count_available_cores() { return tbb::info::default_concurrency(); }

int get_thread_count() { return tbb::this_task_arena::max_concurrency(); }

void run_parallel_loop(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<std::size_t> failed_at = count;
  TurnSignal fork, join;
  const auto run_guarded = [&](std::size_t index) {
    if (index > failed_at) return;
    fork.wait_for_turn();
    try {
      body(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index < failed_at) {
        failed_at = index;
        failure = std::current_exception();
      }
    }
    join.release_turn();
  };
  fork.release_turn();
  // Isolated, or a thread that waits here could start another pass of an outer loop, and its memory.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, run_guarded); });
  join.wait_for_turn();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace deltabold
