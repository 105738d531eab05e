#pragma once

#include <filesystem>
#include <string>
#include <thread>

// Mutual exclusion without flock(), which some cluster file systems lack. A process creates a file with a
// unique name, and then lists the directory: of two that do so at once, at least one sees the other.
namespace deltabold::pipeline {

/// Registers this process as a user of an output directory, which it shares only with those that have the
/// same `config_hash`. A lease ends with its process; seen from another machine, with its heartbeat.
class DirectoryLease {
 public:
  /// Throws an InputError if a process with another `config_hash` is using the directory. An empty
  /// `config_hash` differs from every other.
  DirectoryLease(const std::filesystem::path& output_directory, const std::string& config_hash);
  ~DirectoryLease();
  DirectoryLease(const DirectoryLease&) = delete;
  DirectoryLease& operator=(const DirectoryLease&) = delete;

  std::string get_name() const { return file_.filename(); }
  /// Whether the lease of that name is held. One that has expired is revoked.
  bool is_held(const std::string& name) const;
  /// Throws if another process has revoked this lease.
  void require_held() const;

 private:
  std::filesystem::path file_;
  std::jthread heartbeat_;
};

/// Locks a step's directory against other processes and threads.
class StepLock {
 public:
  enum class Mode { blocking, non_blocking };

  StepLock(const std::filesystem::path& directory, const DirectoryLease& lease, Mode mode = Mode::blocking);
  ~StepLock();
  StepLock(const StepLock&) = delete;
  StepLock& operator=(const StepLock&) = delete;

  bool is_acquired() const { return is_acquired_; }

 private:
  std::filesystem::path file_;
  bool is_acquired_ = false;
};

/// Sets the modification time to the file system's current time. False on failure.
bool touch_file(const std::filesystem::path& file);

}  // namespace deltabold::pipeline
