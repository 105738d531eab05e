#include "pipeline/runtime/memory.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "deltabold/analysis/first_level/memory_estimate.hpp"
#include "deltabold/core/parallel.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

/// A group is also bound by those above it. Where there is no limit, the file holds "max" or is absent.
std::size_t read_min_limit(const fs::path& root, fs::path group, const char* file) {
  std::size_t minimum = SIZE_MAX;
  for (;; group = group.parent_path()) {
    std::size_t limit = 0;
    if (std::ifstream(root / group / file) >> limit) minimum = std::min(minimum, limit);
    if (group.empty()) return minimum;
  }
}

std::size_t read_cgroup_limit() {
  std::size_t minimum = SIZE_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    const fs::path relative = fs::path(group).relative_path();
    if (controllers.empty())
      minimum = std::min(minimum, read_min_limit("/sys/fs/cgroup", relative, "memory.max"));
    if (controllers == "memory") {
      minimum = std::min(minimum, read_min_limit("/sys/fs/cgroup/memory", relative, "memory.limit_in_bytes"));
    }
  }
  return minimum;
}

/// What Slurm granted to this job, which not every cluster enforces with a cgroup.
std::size_t get_slurm_limit() {
  const auto read_variable = [](const char* name) -> std::size_t {
    const char* text = std::getenv(name);
    return text == nullptr ? 0 : std::strtoull(text, nullptr, 10);
  };
  std::size_t mebibytes = read_variable("SLURM_MEM_PER_NODE");
  if (mebibytes == 0) mebibytes = read_variable("SLURM_MEM_PER_CPU") * read_variable("SLURM_CPUS_ON_NODE");
  return mebibytes == 0 ? SIZE_MAX : mebibytes << 20;
}

std::size_t get_physical_limit() {
  const std::size_t machine = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min({machine, read_cgroup_limit(), get_slurm_limit()});
}

/// The lower of `ulimit -v` and `ulimit -d`; SIZE_MAX if there is neither.
std::size_t get_address_space_limit() {
  rlimit total{RLIM_INFINITY, RLIM_INFINITY}, data = total;
  getrlimit(RLIMIT_AS, &total);
  getrlimit(RLIMIT_DATA, &data);
  return std::min(total.rlim_cur, data.rlim_cur);
}

std::size_t get_free_address_space() {
  const std::size_t limit = get_address_space_limit();
  if (limit == SIZE_MAX) return limit;
  std::size_t page_count = 0;
  std::ifstream("/proc/self/statm") >> page_count;
  return limit - std::min<std::size_t>(limit, page_count * sysconf(_SC_PAGESIZE));
}

}  // namespace

std::size_t get_memory_budget(const Options& options) {
  return std::min(options.memory > 0 ? options.memory : get_physical_limit(), get_free_address_space());
}

int reserve_address_space(int thread_count) {
  if (get_address_space_limit() == SIZE_MAX) return thread_count;
  // glibc would map 64 MB for each thread's own heap.
  mallopt(M_ARENA_MAX, 1);
  const int requested_count = thread_count > 0 ? thread_count : count_available_cores();
  const int count = analysis::reserve_thread_buffers(get_free_address_space(), requested_count);
  if (count < requested_count) {
    log_info(fmt::format("using {} of {} threads, as the address space is limited to {} MB", count,
                         requested_count, get_address_space_limit() >> 20));
  }
  return count;
}

Diagnostic describe_out_of_memory() {
  const bool has_ulimit = get_address_space_limit() < get_physical_limit();
  return {"out_of_memory",
          {},
          fmt::format(
              "out of memory: this process may use {} MB{}",
              std::min(get_address_space_limit(), get_physical_limit()) >> 20,
              has_ulimit ? " of address space (ulimit -v or -d), of which libraries take about 250 MB" : ""),
          "raise the limit, or give --threads 1 or a smaller --memory; finished steps are kept"};
}

}  // namespace deltabold::pipeline
