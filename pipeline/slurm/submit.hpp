#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/config/node.hpp"
#include "pipeline/runtime/options.hpp"

namespace deltabold::pipeline {

struct SubmitOptions {
  std::string partition;
  std::string account;
  /// The most array tasks that run at once; 0 for no limit.
  std::size_t throttle = 0;
  /// Slurm's own default limit on an array is 1001.
  std::size_t max_task_count = 1000;
  /// Further options for every call of sbatch, which win over ours.
  std::vector<std::string> sbatch;
  /// For each job; 0 for the default.
  int threads = 0;
  bool dry_run = false;
  /// Set in the last job: the folder of its submission.
  std::filesystem::path submission_directory;
};

/// Queues what the study still needs: the fit, an array over participants, and a last job that runs the
/// other stages or else names those who failed.
void submit_study(const std::filesystem::path& config, const Node& document, const Options& options,
                  const SubmitOptions& slurm);

}  // namespace deltabold::pipeline
