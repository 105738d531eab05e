#pragma once

#include <cstddef>

#include "pipeline/runtime/options.hpp"

namespace deltabold::pipeline {

/// In bytes: --memory, or else the minimum of the machine's memory and the job's limits.
std::size_t get_memory_budget(const Options& options);

/// Under `ulimit -v` or `-d`, lowers `thread_count` (0 for all cores) to what fits, and maps those threads'
/// BLAS buffers. Returns the count to use. Call it before other threads start. Throws std::bad_alloc if not
/// even one fits.
int reserve_address_space(int thread_count);

/// The error for std::bad_alloc, with the limit that applies.
Diagnostic describe_out_of_memory();

}  // namespace deltabold::pipeline
