#pragma once

#include <span>

#include "deltabold/analysis/first_level/spec.hpp"
#include "deltabold/design/participant_design.hpp"

namespace deltabold::analysis {

/// The memory that a pass over one participant's images needs, in rows of one value per voxel.
struct PassMemory {
  std::size_t run_count = 0;
  /// Held until the pass ends.
  std::size_t retained_row_count = 0;
  /// Held for each run while it is fitted.
  std::size_t transient_row_count = 0;

  std::size_t estimate_bytes(std::size_t concurrent_run_count, std::size_t voxel_count) const;
  /// The most concurrent runs that fit into `budget_bytes`, and at least 1.
  std::size_t choose_run_concurrency(std::size_t voxel_count, std::size_t budget_bytes) const;
};

/// `other_row_count` is what consumers other than the designs retain.
PassMemory estimate_pass_memory(const FirstLevelSpec& spec,
                                std::span<const design::ParticipantDesign> designs,
                                std::size_t other_row_count);

/// Maps the BLAS buffers of as many threads as fit into half of `free_bytes` of address space, from 1 to
/// `max_thread_count`, and returns that count. Throws std::bad_alloc if `free_bytes` is too small for 1.
int reserve_thread_buffers(std::size_t free_bytes, int max_thread_count);

}  // namespace deltabold::analysis
