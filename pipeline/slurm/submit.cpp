#include "pipeline/slurm/submit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <fstream>

#include "deltabold/core/text.hpp"
#include "deltabold/io/file.hpp"
#include "pipeline/plan/analysis.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/slurm/failures.hpp"
#include "pipeline/slurm/queue.hpp"
#include "pipeline/slurm/resources.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int default_threads = 2;
/// The name and the IDs of the last jobs that the user named, which may share that name with other studies.
constexpr const char* renamed_jobs_file = "renamed_jobs.txt";

/// Each submission keeps its scripts and logs in a numbered folder.
fs::path choose_submission_directory(const fs::path& output) {
  for (int number = 1;; ++number) {
    fs::path directory =
        fs::weakly_canonical(fs::absolute(output)) / ".deltabold/slurm" / std::to_string(number);
    if (!fs::exists(directory)) return directory;
  }
}

/// Slurm expands % in the name of a log, and drops backslashes.
std::string escape_log_pattern(const fs::path& file) {
  if (file.string().find('\\') != std::string::npos)
    throw InputError("unsupported", {file}, "Slurm cannot write a log whose path holds a backslash",
                     "choose another --output");
  return boost::replace_all_copy(file.string(), "%", "%%");
}

class Submission {
 public:
  Submission(const fs::path& config, const Study& study, const PendingSteps& pending_steps,
             const SubmitOptions& slurm)
      : config_(config),
        study_(study),
        slurm_(slurm),
        threads_(slurm.threads > 0 ? slurm.threads : default_threads),
        directory_(choose_submission_directory(study.config.output)),
        participants_(list_pending_participants(pending_steps, study)),
        per_task_((participants_.size() + slurm.max_task_count - 1) / slurm.max_task_count) {
    const StudyResources needed = estimate_resources(study, pending_steps, threads_);
    if (pending_steps.fit) jobs_.push_back(make_job("fit", needed.fit, "", make_command("fit")));
    if (!participants_.empty()) jobs_.push_back(make_array_job(needed.participant));
    // It runs however the others end, so that a failure is reported and nothing waits for ever.
    Words last = make_command("submit");
    last.push_back("--finish=" + directory_.string());
    for (const std::string& label : study.options.participant_labels)
      last.push_back("--participant-label=" + label);
    jobs_.push_back(make_job("group", needed.group, "afterany", last));
  }

  std::string describe_submission() const { return describe_jobs(jobs_, directory_); }

  void queue_submission() const {
    const Words running = find_queued_jobs();
    if (!running.empty()) {
      throw InputError("output_conflict", {config_}, "this study still has jobs in the queue",
                       "wait for them, or end them with: scancel " + join_strings(running, " "));
    }
    fs::create_directories(directory_);
    for (std::size_t i = 0; i < participants_.size(); ++i)
      fs::create_symlink(fmt::format("first-level-{}.log", i / per_task_),
                         directory_ / get_log_name(*participants_[i]));
    const Words ids = queue_jobs(jobs_, directory_);
    if (const std::optional<std::string> job_name = find_sbatch_option(slurm_.sbatch, "--job-name", "-J"))
      io::write_file(directory_.parent_path() / renamed_jobs_file,
                     fmt::format("{}\n{}\n", *job_name, join_strings(ids, " ")));
    for (std::size_t i = 0; i < jobs_.size(); ++i) fmt::print("{}\t{}\n", ids[i], jobs_[i].stage);
    log_info(fmt::format("the first level is queued for {} participants; {} will say how the study ended",
                         participants_.size(), (directory_ / "group.log").string()));
  }

 private:
  Words find_queued_jobs() const {
    const std::optional<std::string> clusters = find_sbatch_option(slurm_.sbatch, "--clusters", "-M");
    Words ids = list_queued_jobs({make_job_name("fit"), make_job_name("first-level"), make_job_name("group")},
                                 clusters);
    std::ifstream renamed(directory_.parent_path() / renamed_jobs_file);
    if (std::string job_name; std::getline(renamed, job_name)) {
      const Words same_name_ids = list_queued_jobs({job_name}, clusters);
      for (std::string id; renamed >> id;) {
        if (std::ranges::count(same_name_ids, id) > 0) ids.push_back(id);
      }
    }
    return ids;
  }

  /// It tells the jobs of one output folder from those of another.
  std::string make_job_name(const std::string& stage) const {
    return fmt::format("deltabold-{}-{}", stage,
                       Fingerprint().add_text(directory_.parent_path().string()).get_digest().substr(0, 8));
  }

  Words make_command(const std::string& name) const {
    Words words{fs::read_symlink("/proc/self/exe"), name, config_, fmt::format("--threads={}", threads_)};
    if (!study_.options.output.empty()) words.push_back("--output=" + study_.options.output.string());
    return words;
  }

  /// `choose` is shell code that may set further arguments.
  Job make_job(const std::string& stage, const Resources& needed, const std::string& after, Words words,
               const std::string& choose = "") const {
    const double bytes =
        study_.options.memory > 0 ? static_cast<double>(study_.options.memory) : needed.bytes;
    const auto mebibytes = static_cast<long>(std::ceil(bytes / (1 << 20)));
    Words options{
        "--job-name=" + make_job_name(stage),
        fmt::format("--output={}{}.log", escape_log_pattern(directory_ / stage), choose.empty() ? "" : "-%a"),
        fmt::format("--cpus-per-task={}", threads_),
        fmt::format("--time={}", static_cast<long>(std::ceil(needed.seconds / 60)))};
    // sbatch refuses two of these together.
    const bool has_memory_option = std::ranges::any_of(
        Words{"--mem", "--mem-per-cpu", "--mem-per-gpu"},
        [&](const std::string& option) { return find_sbatch_option(slurm_.sbatch, option).has_value(); });
    if (!has_memory_option) options.insert(options.end() - 1, fmt::format("--mem={}M", mebibytes));
    if (!slurm_.partition.empty()) options.push_back("--partition=" + slurm_.partition);
    if (!slurm_.account.empty()) options.push_back("--account=" + slurm_.account);
    options.insert(options.end(), slurm_.sbatch.begin(), slurm_.sbatch.end());
    // Otherwise the job finds out what Slurm granted.
    if (!has_memory_option || study_.options.memory > 0)
      words.push_back(fmt::format("--memory={}MB", mebibytes));
    return {
        stage, options,
        fmt::format("#!/bin/sh\nset -e\n{}\n{}exec {}{}\n", format_shell_command({"cd", fs::current_path()}),
                    choose, format_shell_command(words), choose.empty() ? "" : " \"$@\""),
        after};
  }

  Job make_array_job(Resources needed) const {
    std::vector<Words> tasks((participants_.size() + per_task_ - 1) / per_task_);
    for (std::size_t i = 0; i < participants_.size(); ++i) {
      if (participants_[i]->label.find(',') != std::string::npos) {
        throw InputError("unsupported", {config_},
                         fmt::format("--participant-label cannot name \"{}\"", participants_[i]->get_id()),
                         "rename the participant without the comma");
      }
      tasks[i / per_task_].push_back("--participant-label=" + participants_[i]->get_id());
    }
    std::string choose = "case $SLURM_ARRAY_TASK_ID in\n";
    for (std::size_t i = 0; i < tasks.size(); ++i)
      choose += fmt::format("  {}) set -- {} ;;\n", i, format_shell_command(tasks[i]));
    needed.seconds *= static_cast<double>(per_task_);
    Job result = make_job("first-level", needed, "afterok", make_command("first-level"), choose + "esac\n");
    result.options.insert(result.options.begin(),
                          fmt::format("--array=0-{}{}", tasks.size() - 1,
                                      slurm_.throttle > 0 ? fmt::format("%{}", slurm_.throttle) : ""));
    return result;
  }

  const fs::path& config_;
  const Study& study_;
  const SubmitOptions& slurm_;
  int threads_;
  fs::path directory_;
  std::vector<const Subject*> participants_;
  std::size_t per_task_;
  std::vector<Job> jobs_;
};

}  // namespace

void submit_study(const fs::path& config, const Node& document, const Options& options,
                  const SubmitOptions& slurm) {
  if (options.force) {
    throw InputError("unsupported", {"--force"}, "submit runs only what is not up to date",
                     "give a new --output to redo everything");
  }

  {
    const Study study = load_checked_study(document, options);
    const PendingSteps pending_steps = find_pending_steps(study);
    if (slurm.submission_directory.empty()) {
      const Submission submission(config, study, pending_steps, slurm);
      return slurm.dry_run ? fmt::print("{}", submission.describe_submission())
                           : submission.queue_submission();
    }
    require_finished_jobs(study, pending_steps, slurm.submission_directory);
  }
  run_analysis(document, options, std::nullopt);
}

}  // namespace deltabold::pipeline
