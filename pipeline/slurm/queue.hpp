#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace deltabold::pipeline {

struct Job {
  /// Names the script and the log, and is part of the job's name.
  std::string stage;
  /// Options for sbatch.
  std::vector<std::string> options;
  std::string script;
  /// How it depends on the job before it, if there is one: "afterok" or "afterany".
  std::string after;
};

/// Words as a shell command, in which each stays text.
std::string format_shell_command(const std::vector<std::string>& words);

/// The calls of sbatch and their scripts, for people to read.
std::string describe_jobs(const std::vector<Job>& jobs, const std::filesystem::path& directory);

/// Writes the scripts into `directory`, queues the jobs and returns their IDs. If Slurm refuses one, those
/// before it are cancelled.
std::vector<std::string> queue_jobs(const std::vector<Job>& jobs, const std::filesystem::path& directory);

/// The last value that `options` give to an option of sbatch, such as "--job-name" with the short form "-J".
std::optional<std::string> find_sbatch_option(const std::vector<std::string>& options,
                                              const std::string& long_name,
                                              const std::string& short_name = "");

/// The IDs of the waiting or running jobs that have one of these names.
std::vector<std::string> list_queued_jobs(const std::vector<std::string>& names,
                                          const std::optional<std::string>& clusters);

}  // namespace deltabold::pipeline
