#pragma once

#include "pipeline/slurm/pending_steps.hpp"

namespace deltabold::pipeline {

/// In a submission's folder, the link to the log of that participant's task.
std::string get_log_name(const Subject& participant);

/// Throws unless the earlier jobs of a submission did all their work. The message has each log's last error.
void require_finished_jobs(const Study& study, const PendingSteps& pending_steps,
                           const std::filesystem::path& directory);

}  // namespace deltabold::pipeline
