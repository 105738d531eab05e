#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace deltabold::test {

/// A one-node Slurm on loopback, with a key, ports and state of its own. While it lives, Slurm's
/// commands in this process and its children reach it and no other.
class Cluster {
 public:
  /// Why there can be none on this machine, if so.
  static std::optional<std::string> get_skip_reason();

  Cluster();
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// What a shell command prints.
  std::string run_command(const std::string& command) const;
  /// Throws, with the daemons' logs, unless the command prints `text` within five minutes.
  void wait_for_output(const std::string& command, const std::string& text) const;
  void wait_for_jobs() const { wait_for_output("squeue --noheader && echo none", "none\n"); }

 private:
  void start_daemon(const std::string& daemon);
  void stop_daemons();

  TemporaryDirectory directory_;
  std::vector<pid_t> daemons_;
};

}  // namespace deltabold::test
