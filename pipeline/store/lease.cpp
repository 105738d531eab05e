#include "pipeline/store/lease.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>

#include "deltabold/core/error.hpp"
#include "deltabold/io/file.hpp"
#include "pipeline/fingerprint/fingerprint.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::chrono::seconds heartbeat_interval = 10s;
constexpr std::chrono::seconds lease_timeout = 120s;
constexpr std::string_view lock_prefix = "lock.";

std::string read_first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// Equal for processes that see the same process IDs.
const std::string& get_pid_namespace() {
  static const std::string id = [] {
    std::error_code ignored;
    return Fingerprint()
        .add_text(read_first_line("/proc/sys/kernel/random/boot_id"))
        .add_text(fs::read_symlink("/proc/self/ns/pid", ignored).string())
        .get_digest()
        .substr(0, 12);
  }();
  return id;
}

std::string get_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// The time at which a process started, which tells it from a later one with its ID; see proc(5). Empty for a
/// zombie, and unset if /proc does not show the process.
std::optional<std::string> read_start_time(const std::string& pid) {
  const std::string status = read_first_line("/proc/" + pid + "/stat");
  if (status.empty()) return std::nullopt;
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string field;
  for (int index = 3; index <= 22 && fields >> field; ++index) {
    if (index == 3 && field == "Z") return "";
  }
  return field;
}

/// The parts of a lease's file name.
struct LeaseName {
  std::string config_hash, pid_namespace, pid, start_time;

  explicit LeaseName(const std::string& name) {
    std::istringstream parts(name);
    for (std::string* part : {&config_hash, &pid_namespace, &pid, &start_time})
      std::getline(parts, *part, '_');
  }

  bool is_local() const { return pid_namespace == get_pid_namespace(); }
  bool is_process_running() const {
    if (const std::optional<std::string> actual = read_start_time(pid)) return actual == start_time;
    // /proc may hide the processes of other users.
    return getpgid(static_cast<pid_t>(std::strtol(pid.c_str(), nullptr, 10))) >= 0;
  }
};

std::string make_lease_name(const std::string& config_hash) {
  static std::atomic<int> lease_count = 0;
  const std::string process = fmt::format("{}_{}_{}_{}", get_pid_namespace(), getpid(),
                                          read_start_time("self").value_or(""), lease_count++);
  return Fingerprint().add_text(config_hash.empty() ? process : config_hash).get_digest().substr(0, 16) +
         "_" + process;
}

/// "lock.<lease>.<serial number>".
std::string make_lock_name(const DirectoryLease& lease) {
  static std::atomic<std::size_t> lock_count = 0;
  return fmt::format("{}{}.{}", lock_prefix, lease.get_name(), lock_count++);
}

/// The first by name of the other lock files beside `lock_file`. Removes those whose lease has ended.
std::optional<fs::path> find_competitor(const fs::path& lock_file, const DirectoryLease& lease) {
  std::optional<fs::path> competitor;
  for (const fs::path& file : fs::directory_iterator(lock_file.parent_path())) {
    const std::string stem = file.stem();
    if (!stem.starts_with(lock_prefix) || file == lock_file) continue;
    if (lease.is_held(stem.substr(lock_prefix.size()))) {
      competitor = std::min(file, competitor.value_or(file));
    } else {
      fs::remove(file);
    }
  }
  return competitor;
}

}  // namespace

bool touch_file(const fs::path& file) { return utimensat(AT_FDCWD, file.c_str(), nullptr, 0) == 0; }

DirectoryLease::DirectoryLease(const fs::path& output_directory, const std::string& config_hash)
    : file_(output_directory / ".deltabold/leases" / make_lease_name(config_hash)) {
  io::make_directory(file_.parent_path());
  io::write_file(file_, get_host_name() + "\n");
  const LeaseName self(get_name());
  for (const fs::path& file : fs::directory_iterator(file_.parent_path())) {
    const LeaseName other(file.filename());
    const bool is_compatible = other.config_hash == self.config_hash;
    // A compatible job that is suspended on another machine keeps its lease.
    if (other.start_time.empty() || (is_compatible && !other.is_local())) continue;
    if (!is_held(file.filename()) || is_compatible) continue;
    fs::remove(file_);
    throw InputError(
        "output_conflict", {output_directory},
        fmt::format("process {} on {} is writing results here from another config, other input "
                    "tables or another build of deltabold",
                    other.pid, read_first_line(file)),
        fmt::format(
            "wait until it ends{}, or choose another --output",
            other.is_local() ? "" : fmt::format(" (or {} s after it was killed)", lease_timeout.count())));
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, heartbeat_interval, [&] { return stop.stop_requested(); }))
      touch_file(file_);
  });
}

DirectoryLease::~DirectoryLease() {
  std::error_code ignored;
  fs::remove(file_, ignored);
}

bool DirectoryLease::is_held(const std::string& name) const {
  const fs::path file = file_.parent_path() / name;
  // Opening the file also refreshes NFS's cache of its attributes.
  if (!std::ifstream(file) && errno == ENOENT) return false;
  const LeaseName holder(name);
  std::error_code error;
  // Both times are the file server's, so the machines' clocks need not agree.
  const auto has_heartbeat = [&] {
    require_held();
    return fs::last_write_time(file, error) + lease_timeout > fs::last_write_time(file_) && !error;
  };
  if (holder.is_local() ? holder.is_process_running() : has_heartbeat()) return true;
  fs::remove(file, error);
  return false;
}

void DirectoryLease::require_held() const {
  if (touch_file(file_)) return;
  throw std::runtime_error(fmt::format(
      "the lease {} was removed, probably by another run while this one was suspended; run the command again",
      file_.string()));
}

StepLock::StepLock(const fs::path& directory, const DirectoryLease& lease, Mode mode)
    : file_(directory / make_lock_name(lease)) {
  io::make_directory(directory);
  bool is_registered = false;
  for (std::chrono::milliseconds delay = 2ms;; delay = std::min(2 * delay, 500ms)) {
    std::optional<fs::path> competitor = find_competitor(file_, lease);
    if (!competitor && !is_registered) {
      io::write_file(file_, "");
      is_registered = true;
      competitor = find_competitor(file_, lease);
    }
    is_acquired_ = !competitor;
    if (is_acquired_) return;
    // Of processes that registered at once, only the one with the least name stays.
    if (is_registered && (mode == Mode::non_blocking || *competitor < file_)) {
      fs::remove(file_);
      is_registered = false;
    }
    if (mode == Mode::non_blocking) return;
    std::this_thread::sleep_for(delay);
  }
}

StepLock::~StepLock() {
  if (is_acquired_) unlink(file_.c_str());
}

}  // namespace deltabold::pipeline
