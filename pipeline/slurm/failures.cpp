#include "pipeline/slurm/failures.hpp"

#include <fmt/core.h>

#include <fstream>
#include <stdexcept>

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

/// A log's last error, ours or Slurm's.
std::string find_last_error(const fs::path& log) {
  std::ifstream in(log);
  if (!in) return "its job was cancelled before it started, or its inputs changed after the submission";
  std::string reason = "no error was logged, so its inputs may have changed since";
  for (std::string line; std::getline(in, line);) {
    if (const std::size_t at = line.find("error: "); at != std::string::npos) reason = line.substr(at + 7);
  }
  return fmt::format("{} ({})", reason, log.string());
}

}  // namespace

std::string get_log_name(const Subject& participant) { return participant.get_directory_name() + ".log"; }

void require_finished_jobs(const Study& study, const PendingSteps& pending_steps, const fs::path& directory) {
  const std::string remedy = "`deltabold submit` again runs only what is missing";
  if (pending_steps.fit)
    throw std::runtime_error(
        fmt::format("the fit did not finish: {}\n{}", find_last_error(directory / "fit.log"), remedy));
  const std::vector<const Subject*> participants = list_pending_participants(pending_steps, study);
  if (participants.empty()) return;
  std::string summary = "the group stage was not run, since the first level is missing for:\n";
  for (const Subject* participant : participants)
    summary += fmt::format("  {}: {}\n", participant->get_id(),
                           find_last_error(directory / get_log_name(*participant)));
  throw std::runtime_error(
      fmt::format("{}Mend the cause, or list them under dataset.exclude. {}", summary, remedy));
}

}  // namespace deltabold::pipeline
