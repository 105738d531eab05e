#include <fmt/core.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "deltabold/core/parallel.hpp"
#include "pipeline/cli/demo.hpp"
#include "pipeline/config/config.hpp"
#include "pipeline/config/reference.hpp"
#include "pipeline/fingerprint/version.hpp"
#include "pipeline/fit/fit.hpp"
#include "pipeline/init/init.hpp"
#include "pipeline/plan/analysis.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/runtime/memory.hpp"
#include "pipeline/simulate/simulate.hpp"
#include "pipeline/slurm/submit.hpp"

namespace deltabold::pipeline {
namespace {

constexpr int input_error_status = 2;
constexpr int failure_status = 1;

// As it is loaded, OpenBLAS starts a worker with a 128 MB buffer for each further CPU, and retries without
// end where that exceeds `ulimit -v`. The workers are never used, and OPENBLAS_NUM_THREADS cannot be set so
// early, so the process is confined to one CPU until main() starts.
cpu_set_t initial_cpus;

void confine_to_one_cpu(int /*count*/, char** /*arguments*/, char** /*environment*/) {
  cpu_set_t cpus{};
  unsigned cpu = 0;
  if (syscall(SYS_getcpu, &cpu, nullptr, nullptr) != 0 ||
      syscall(SYS_sched_getaffinity, 0, sizeof initial_cpus, &initial_cpus) < 0)
    return;
  CPU_SET(cpu, &cpus);
  syscall(SYS_sched_setaffinity, 0, sizeof cpus, &cpus);
}

/// The loader calls this before the constructors of shared libraries.
[[gnu::used, gnu::section(".preinit_array")]] void (*preinit_entry)(int, char**, char**) = confine_to_one_cpu;

void restore_cpus() {
  if (CPU_COUNT(&initial_cpus) > 0) sched_setaffinity(0, sizeof initial_cpus, &initial_cpus);
}

/// The commands and their options. Parsing leaves the chosen command in `action_`.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", fmt::format("deltabold {}", get_version()));
    app_.require_subcommand(1);
    app_.footer("As a BIDS App: deltabold BIDS_DIR OUT_DIR participant|group --config study.yaml");
    add_stage("run", "Run every stage", std::nullopt);
    add_stage("fit", "Fit the learning models", Stage::fit);
    add_stage("regressors", "Write trial signals, design matrices and exports", Stage::regressors);
    add_stage("first-level", "Fit each participant's images", Stage::first_level);
    add_stage("group", "Run group tests, ROIs and correlations", Stage::rois);
    add_stage("report", "Write the report", Stage::report);
    add_on_config("check", "List every problem in the config, tables, headers and designs", check_study);
    add_on_config("simulate", "Write a simulated BIDS study", run_simulate_command);
    add_on_config("recover", "Measure parameter and model recovery", run_recover_command);
    CLI::App& demo_command =
        add_command("demo", "Simulate Li and Daw's study into a directory, and analyse it",
                    [this] { run_demo(argument_, options_); });
    demo_command.add_option("DIR", argument_, "The folder for the study and its results")->required();
    add_study_options(demo_command);
    add_bids_app();
    add_submit();
    CLI::App& init = add_command("init", "Print a commented config that fits a BIDS directory",
                                 [this] { fmt::print("{}", make_initial_config(argument_, task_)); });
    init.add_option("BIDS_DIR", argument_, "The folder with the sub-* folders")->required();
    init.add_option("--task", task_, "Which task, if there are several");
    add_command("schema", "Print the config's JSON Schema, for editors", [this] {
      print_schema();
    }).add_flag("--markdown", markdown_, "Print the reference tables instead");
    add_command("models", "List the learning models, or describe one", [this] {
      fmt::print("{}", describe_models(argument_));
    }).add_option("NAME", argument_, "A built-in model, a rules file, or all");
  }

  int run_command_line(std::vector<std::string> words) {
    const bool no_words = words.empty();
    insert_bids_app_command(words);
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
    } catch (const CLI::ParseError& error) {
      if (no_words) fmt::print(stderr, "{}", app_.help());
      return app_.exit(error) == 0 ? 0 : input_error_status;
    }
    start_log(quiet_ ? Verbosity::quiet : verbose_ ? Verbosity::verbose : Verbosity::normal);
    try {
      run_with_threads(reserve_address_space(threads_), action_);
      log_new_warnings(*options_.diagnostics);
      return 0;
    } catch (const InputError& error) {
      log_new_warnings(*options_.diagnostics);
      report_error(error);
      return input_error_status;
    } catch (const std::bad_alloc&) {
      log_error(format_error(describe_out_of_memory()));
      return failure_status;
    } catch (const std::exception& error) {
      log_error(error.what());
      return failure_status;
    }
  }

 private:
  /// "BIDS_DIR OUT_DIR participant" becomes the command "bids-app" with those three arguments.
  void insert_bids_app_command(std::vector<std::string>& words) const {
    const auto is_named_first = [&](const CLI::App* command) { return command->get_name() == words[0]; };
    if (words.size() < 3 || !app_.get_subcommands(is_named_first).empty()) return;
    const auto is_config = [](const std::string& word) { return word.starts_with("--config"); };
    if (words[2] == "participant" || words[2] == "group" || std::ranges::any_of(words, is_config))
      words.insert(words.begin(), "bids-app");
  }

  void add_bids_app() {
    CLI::App& command = add_command("bids-app", "Run as a BIDS App", [this] {
      run_analysis(read_yaml(argument_), options_, level_ == "group" ? Stage::report : Stage::first_level);
    });
    command.group("");
    command.add_option("BIDS_DIR", options_.bids, "In place of dataset.bids")->required();
    command.add_option("OUT_DIR", options_.output, "In place of output")->required();
    command.add_option("LEVEL", level_, "Up to each participant's maps, or up to the report")
        ->required()
        ->check(CLI::IsMember({"participant", "group"}));
    command.add_option("--config", argument_, "The study's YAML file, which `deltabold init` drafts")
        ->required();
    command.add_option("--n_cpus", threads_, "The same as --threads")->check(CLI::Range(1, 1024));
    add_study_options(command);
  }

  void add_submit() {
    CLI::App& command = add_on_config("submit", "Run the study on Slurm",
                                      [this](const Node& document, const Options& options) {
                                        slurm_.threads = threads_;
                                        submit_study(argument_, document, options, slurm_);
                                      });
    command.get_option("--threads")->description("CPUs for each job; default: 2");
    command.get_option("--memory")
        ->description("For each job, such as 4GB; default: from the images' headers");
    command.get_option("--force")->group("");
    command.add_option("--partition", slurm_.partition, "Slurm's partition");
    command.add_option("--account", slurm_.account, "The account to charge");
    command.add_option("--throttle", slurm_.throttle, "The most array tasks that run at once")
        ->check(CLI::Range(1, 100'000));
    command
        .add_option("--max-tasks", slurm_.max_task_count,
                    "Participants beyond this many share array tasks; default: 1000")
        ->check(CLI::Range(1, 100'000));
    command.add_option("--sbatch", slurm_.sbatch, "One more option for sbatch, as in --sbatch=--qos=long")
        ->allow_extra_args(false);
    command.add_flag("--dry-run", slurm_.dry_run, "Print the jobs, and submit nothing");
    command.add_option("--finish", slurm_.submission_directory)->group("");
  }

  void print_schema() const {
    Config config;
    fmt::print("{}", markdown_ ? format_reference_tables(make_schema(config))
                               : format_json_schema(make_schema(config)));
  }

  void report_error(const InputError& error) const {
    const std::size_t shown = std::min<std::size_t>(error.get_errors().size(), verbose_ ? SIZE_MAX : 40);
    for (std::size_t i = 0; i < shown; ++i) log_error(format_error(error.get_errors()[i]));
    if (shown < error.get_errors().size()) {
      log_error(
          fmt::format("and {} more problems; --verbose lists them all", error.get_errors().size() - shown));
    }
  }

  CLI::App& add_command(const char* name, const char* help, std::function<void()> action) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.callback([this, action = std::move(action)] { action_ = action; });
    command.add_option("--threads", threads_, "Threads to use; default: all cores")
        ->check(CLI::Range(1, 1024));
    CLI::Option* quiet = command.add_flag("-q,--quiet", quiet_, "Show only warnings and errors");
    command.add_flag("-v,--verbose", verbose_, "Show details")->excludes(quiet);
    return command;
  }

  void add_study_options(CLI::App& command) {
    command
        .add_option("--participant-label,--participant_label", options_.participant_labels,
                    "Only these participants")
        ->delimiter(',');
    command.add_flag("--force", options_.force, "Redo what is up to date");
    command.add_option("--memory", options_.memory, "A budget such as 4GB; default: what the job may use")
        ->transform(CLI::AsSizeValue(false));
  }

  CLI::App& add_on_config(const char* name, const char* help,
                          std::function<void(const Node&, const Options&)> action) {
    CLI::App& command = add_command(
        name, help, [this, action = std::move(action)] { action(read_yaml(argument_), options_); });
    command.add_option("CONFIG", argument_, "A YAML file")->required();
    command.add_option("-o,--output", options_.output, "The output folder, in place of the config's");
    add_study_options(command);
    return command;
  }

  void add_stage(const char* name, const char* help, std::optional<Stage> last) {
    add_on_config(name, help, [last](const Node& document, const Options& options) {
      run_analysis(document, options, last);
    });
  }

  CLI::App app_{"Model-based fMRI, from choices to brain maps", "deltabold"};
  std::function<void()> action_;
  std::string argument_;
  std::string task_;
  std::string level_;
  Options options_;
  SubmitOptions slurm_;
  bool markdown_ = false;
  int threads_ = 0;
  bool quiet_ = false;
  bool verbose_ = false;
};

}  // namespace
}  // namespace deltabold::pipeline

int main(int count, char** arguments) try {
  deltabold::pipeline::restore_cpus();
  // A file size limit should end in a message, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return deltabold::pipeline::CommandLine().run_command_line({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return deltabold::pipeline::failure_status;
}
