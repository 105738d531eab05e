#include "pipeline/slurm/queue.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <sstream>

#include "deltabold/core/error.hpp"
#include "deltabold/core/shell.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/io/file.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A user's defaults for squeue could hide jobs.
constexpr std::string_view reset_filters =
    "unset SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_PARTITION SQUEUE_QOS SQUEUE_STATES SQUEUE_USERS; ";

/// The words that a Slurm command prints. Its complaints go straight to the user.
Words run_slurm_command(const Words& command) {
  FILE* pipe = popen((std::string(reset_filters) + format_shell_command(command)).c_str(), "r");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), "cannot start " + command[0]);
  std::stringstream printed;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) printed.put(static_cast<char>(c));
  const int status = pclose(pipe);
  if (status == 0) return {std::istream_iterator<std::string>(printed), {}};
  constexpr int command_not_found_status = 127;
  if (WEXITSTATUS(status) == command_not_found_status) {
    throw InputError("scheduler_error", {command[0]}, "there is no such command here",
                     "submit from a login node of a Slurm cluster, or use `deltabold run`");
  }
  throw InputError(
      "scheduler_error", {command[0]}, "Slurm refused, for the reason above",
      "check --partition, --account, --threads, --memory and --max-tasks; --dry-run shows what is asked for");
}

Words make_sbatch_command(const Job& job, const std::string& previous, const fs::path& directory) {
  Words words{"sbatch", "--parsable", "--chdir=" + directory.string()};
  words.insert(words.end(), job.options.begin(), job.options.end());
  // Last, so that a user's --dependency holds back the first job without unchaining the others.
  if (!previous.empty())
    words.insert(words.end(),
                 {fmt::format("--dependency={}:{}", job.after, previous), "--kill-on-invalid-dep=yes"});
  words.push_back(directory / (job.stage + ".sh"));
  return words;
}

}  // namespace

std::string format_shell_command(const Words& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("%+,-./:=_").find(c) != std::string_view::npos;
  };
  Words quoted;
  for (const std::string& word : words)
    quoted.push_back(!word.empty() && std::ranges::all_of(word, is_plain) ? word : quote_shell_word(word));
  return join_strings(quoted, " ");
}

std::string describe_jobs(const std::vector<Job>& jobs, const fs::path& directory) {
  Words parts;
  std::string previous;
  for (const Job& job : jobs) {
    parts.push_back(fmt::format("{}\n{}", format_shell_command(make_sbatch_command(job, previous, directory)),
                                job.script));
    previous = "ID_OF_" + job.stage;
  }
  return join_strings(parts, "\n");
}

Words queue_jobs(const std::vector<Job>& jobs, const fs::path& directory) {
  Words ids;
  try {
    for (const Job& job : jobs) {
      io::write_file(directory / (job.stage + ".sh"), job.script);
      const Words printed =
          run_slurm_command(make_sbatch_command(job, ids.empty() ? "" : ids.back(), directory));
      if (printed.empty()) throw std::runtime_error("sbatch gave no job ID");
      ids.push_back(printed.back().substr(0, printed.back().find(';')));  // a cluster's name may follow
    }
  } catch (...) {
    for (const std::string& id : ids) run_slurm_command({"scancel", id});
    throw;
  }
  return ids;
}

std::optional<std::string> find_sbatch_option(const Words& options, const std::string& long_name,
                                              const std::string& short_name) {
  std::optional<std::string> value;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    if (option == long_name || option == short_name) {
      value = i + 1 < options.size() ? options[i + 1] : "";
    } else if (option.starts_with(long_name + "=")) {
      value = option.substr(long_name.size() + 1);
    } else if (!short_name.empty() && option.starts_with(short_name)) {
      value = option.substr(short_name.size());
    }
  }
  return value;
}

Words list_queued_jobs(const Words& names, const std::optional<std::string>& clusters) {
  // Without --all, the jobs of hidden partitions are left out.
  Words command{"squeue", "--all", "--noheader", "--format=%F", "--name=" + join_strings(names, ",")};
  if (clusters) command.push_back("--clusters=" + *clusters);
  Words ids = run_slurm_command(command);
  std::erase_if(ids, [](const std::string& word) { return !parse_number(word); });
  std::ranges::sort(ids, is_natural_less);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace deltabold::pipeline
