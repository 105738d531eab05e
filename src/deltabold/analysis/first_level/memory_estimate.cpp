#include "deltabold/analysis/first_level/memory_estimate.hpp"

#include <algorithm>
#include <new>

#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::analysis {

std::size_t PassMemory::estimate_bytes(std::size_t concurrent_run_count, std::size_t voxel_count) const {
  constexpr std::size_t program_bytes = 60'000'000;
  return program_bytes + glm::Series::compute_byte_count(
                             retained_row_count + concurrent_run_count * transient_row_count, voxel_count);
}

std::size_t PassMemory::choose_run_concurrency(std::size_t voxel_count, std::size_t budget_bytes) const {
  std::size_t count = run_count;
  while (count > 1 && estimate_bytes(count, voxel_count) > budget_bytes) --count;
  return count;
}

PassMemory estimate_pass_memory(const FirstLevelSpec& spec,
                                std::span<const design::ParticipantDesign> designs,
                                std::size_t other_row_count) {
  constexpr std::size_t noise_row_count = 30;
  const std::size_t copy_count = (spec.has_spm_noise() ? 0 : 1) + (spec.saves_residuals ? 1 : 0);
  PassMemory memory{designs.front().runs.size(), other_row_count};
  for (std::size_t run = 0; run < memory.run_count; ++run) {
    std::size_t max_trial_count = 0;
    for (const design::ParticipantDesign& design : designs) {
      memory.retained_row_count += design.columns.size() + 2;
      std::size_t trial_count = 0;
      for (const design::SingleTrials& event : design.runs[run].single_trials)
        trial_count += event.regressors.cols();
      max_trial_count = std::max(max_trial_count, trial_count);
    }
    const std::size_t scan_count = designs.front().runs[run].matrix.rows();
    if (spec.has_spm_noise()) memory.retained_row_count += scan_count;
    memory.transient_row_count =
        std::max(memory.transient_row_count, copy_count * scan_count + max_trial_count + noise_row_count);
  }
  return memory;
}

int reserve_thread_buffers(std::size_t free_bytes, int max_thread_count) {
  constexpr std::size_t stack_bytes = 16 << 20;
  constexpr std::size_t bytes_per_thread = stats::blas_buffer_size + stack_bytes;
  if (free_bytes < bytes_per_thread) throw std::bad_alloc();
  const auto thread_count =
      static_cast<int>(std::clamp<std::size_t>(free_bytes / 2 / bytes_per_thread, 1, max_thread_count));
  stats::reserve_blas_buffers(thread_count);
  return thread_count;
}

}  // namespace deltabold::analysis
