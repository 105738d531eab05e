#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <sstream>

#include "deltabold/core/random.hpp"
#include "tests/end_to_end/slurm/cluster.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

/// Five people who choose at random, in a folder whose name a shell or Slurm would act on.
class Submit : public testing::Test {
 protected:
  Submit() {
    Random random(1, "choices");
    for (int subject = 1; subject <= 5; ++subject) {
      std::string events = "onset\tduration\tchoice\treward\n";
      for (int trial = 0; trial < 16; ++trial)
        events += fmt::format("{}\t0\t{}\t{}\n", 7 * trial, 1 + random.draw_index(2), random.draw_index(2));
      study.write_file(fmt::format("{}/sub-{}.tsv", directory, subject), events);
      study.write_bold(fmt::format("{}/sub-{}.nii.gz", directory, subject), 60);
    }
    study.write_file(directory + "/study.yaml", R"(
output: out
dataset: {events: 'sub-{subject}.tsv', bold: 'sub-{subject}.nii.gz', start_time: 1}
models: {q: {type: q_learning}}
designs: {d: {events: {outcome: {modulators: {error: q.pe_q}, standardise: true}}}}
)");
  }

  fs::path get_path(const std::string& relative) const { return study / directory / relative; }

  Words make_command(const std::string& name, Words options = {}) const {
    options.insert(options.begin(), {name, get_path("study.yaml")});
    return options;
  }

  std::string plan_jobs(Words options = {}) const {
    options.emplace_back("--dry-run");
    return run_expecting_success(make_command("submit", options)).out;
  }

  /// The IDs of the jobs, by stage.
  std::map<std::string, std::string> submit_jobs(const Words& options = {}) const {
    std::istringstream printed(run_expecting_success(make_command("submit", options)).out);
    std::map<std::string, std::string> ids;
    for (std::string id, stage; printed >> id >> stage;) ids[stage] = id;
    return ids;
  }

  std::map<fs::path, std::string> read_results(const std::string& output) const {
    std::map<fs::path, std::string> files;
    for (const fs::path& file : fs::recursive_directory_iterator(get_path(output))) {
      const fs::path relative = file.lexically_relative(get_path(output));
      if (fs::is_regular_file(file) && *relative.begin() != ".deltabold") files[relative] = read_file(file);
    }
    return files;
  }

  Workspace study;
  const std::string directory = "it's 100%j a $(exit 1) \"study\"";
};

TEST_F(Submit, MemoryOptionOfUserReplacesEstimate) {
  EXPECT_THAT(plan_jobs(), contains_substrings({" --mem=", "--memory="}));
  EXPECT_THAT(
      plan_jobs({"--sbatch=--mem-per-cpu=2G"}),
      testing::AllOf(HasSubstr("--mem-per-cpu=2G"), Not(HasSubstr(" --mem=")), Not(HasSubstr("--memory="))));
}

TEST_F(Submit, DependencyOfUserKeepsJobsInOrder) {
  EXPECT_THAT(plan_jobs({"--sbatch=--dependency=afterok:7"}),
              HasSubstr("--dependency=afterok:7 --dependency=afterok:ID_OF_fit"));
}

TEST_F(Submit, SecondSubmissionToHiddenPartitionIsRejected) {
  // Mocks of Slurm's commands, where squeue shows the job only under --all.
  for (const auto& [name, script] : std::map<std::string, std::string>{
           {"sbatch", "echo 101 | tee \"$0.id\""},
           {"squeue", "case \"$*\" in *--all*) cat \"${0%/*}/sbatch.id\" 2>/dev/null;; esac; true"}}) {
    fs::permissions(study.write_file("bin/" + name, "#!/bin/sh\n" + script + "\n"), fs::perms::owner_all);
  }
  const char* variable = std::getenv("PATH");
  const std::string search_path = variable == nullptr ? "" : variable;
  setenv("PATH", ((study / "bin").string() + ":" + search_path).c_str(), 1);
  const ProcessResult first = run_program(make_command("submit")),
                      second = run_program(make_command("submit"));
  setenv("PATH", search_path.c_str(), 1);
  EXPECT_EQ(first.status, 0) << first.log;
  EXPECT_THAT(second.log, contains_substrings({"still has jobs in the queue", "scancel 101"}));
}

TEST_F(Submit, DryRunShowsThreeJobsInOrderAndWritesNothing) {
  EXPECT_THAT(
      plan_jobs({"--partition", "short", "--account", "a; b", "--throttle", "2", "--sbatch=--qos=long"}),
      contains_substrings({"--array=0-4%2", "--partition=short", "'--account=a; b'", "--qos=long",
                           "--dependency=afterok:ID_OF_fit --kill-on-invalid-dep=yes",
                           "--dependency=afterany:ID_OF_first-level",
                           "4) set -- --participant-label=sub-5 ;;"}));
  EXPECT_FALSE(fs::exists(get_path("out")));
}

TEST_F(Submit, ParticipantsShareTasksBeyondLimitOfArray) {
  EXPECT_THAT(plan_jobs({"--max-tasks", "2"}),
              contains_substrings(
                  {"--array=0-1 ", "1) set -- --participant-label=sub-4 --participant-label=sub-5 ;;"}));
}

TEST_F(Submit, PlansOnlyMissingOrStaleSteps) {
  run_expecting_success(make_command("first-level", {"--participant-label", "1,2,3,5"}));
  study.write_bold(directory + "/sub-2.nii.gz", 61);
  EXPECT_THAT(plan_jobs(), contains_substrings({"--array=0-1 ", "0) set -- --participant-label=sub-2 ;;",
                                                "1) set -- --participant-label=sub-4 ;;"}));
  EXPECT_THAT(plan_jobs(), Not(HasSubstr("fit.sh")));
  run_expecting_success(make_command("first-level"));
  EXPECT_THAT(plan_jobs(), Not(HasSubstr("--array")));
}

TEST_F(Submit, LongerRunRequestsMoreMemory) {
  const auto get_mebibytes = [&] {
    const std::string text = plan_jobs();
    return std::stoi(text.substr(text.find("--mem=", text.find("--array")) + 6));
  };
  const int before = get_mebibytes();
  study.write_bold(directory + "/sub-3.nii.gz", 6000);
  EXPECT_GT(get_mebibytes(), before);
  EXPECT_THAT(plan_jobs({"--memory", "3GB"}), HasSubstr("--mem=3072M"));
}

TEST_F(Submit, ResubmissionOnSlurmMatchesLocalRun) {
  if (const auto skip_reason = Cluster::get_skip_reason()) GTEST_SKIP() << *skip_reason;
  run_expecting_success(make_command("run", {"--output", get_path("local")}));
  const Cluster cluster;
  EXPECT_THAT(run_expecting_error(make_command("submit", {"--partition", "none"})),
              HasSubstr("Slurm refused"));

  // One task is cancelled, and another meets an image whose header is sound and whose voxels are not.
  const std::string image = read_file(get_path("sub-4.nii.gz"));
  const fs::file_time_type written = fs::last_write_time(get_path("sub-4.nii.gz"));
  study.write_file(directory + "/sub-4.nii.gz", std::string(image).replace(image.size() - 100, 4, "oops"));
  std::map<std::string, std::string> ids =
      submit_jobs({"--threads", "1", "--throttle", "3", "--sbatch=--hold"});
  EXPECT_THAT(run_expecting_error(make_command("submit")), HasSubstr("still has jobs in the queue"));
  cluster.run_command(fmt::format("scancel {1}_1 && scontrol release {0},{1},{2}", ids["fit"],
                                  ids["first-level"], ids["group"]));
  cluster.wait_for_jobs();
  const std::string summary = read_file(get_path("out/.deltabold/slurm/2/group.log"));
  EXPECT_THAT(summary, contains_substrings({"sub-2: its job was cancelled", "sub-4: ", "sub-4.nii.gz"}));
  EXPECT_THAT(summary, Not(HasSubstr("sub-3: ")));
  EXPECT_THAT(cluster.run_command("scontrol show job " + ids["group"]), HasSubstr("JobState=FAILED"));
  EXPECT_FALSE(fs::exists(get_path("out/designs/d/group")));

  study.write_file(directory + "/sub-4.nii.gz", image);
  fs::last_write_time(get_path("sub-4.nii.gz"), written);
  EXPECT_THAT(plan_jobs(), HasSubstr("--array=0-1 "));
  EXPECT_FALSE(submit_jobs().contains("fit"));
  cluster.wait_for_jobs();
  const std::map<fs::path, std::string> expected = read_results("local");
  std::map<fs::path, std::string> actual = read_results("out");
  EXPECT_EQ(actual.size(), expected.size()) << read_file(get_path("out/.deltabold/slurm/3/group.log"));
  for (const auto& [file, bytes] : expected) EXPECT_TRUE(actual[file] == bytes) << file;
}

TEST_F(Submit, FailedFitOnSlurmLeavesNoPendingJob) {
  if (const auto skip_reason = Cluster::get_skip_reason()) GTEST_SKIP() << *skip_reason;
  const Cluster cluster;
  std::map<std::string, std::string> ids = submit_jobs({"--sbatch=--hold"});
  cluster.run_command(
      fmt::format("scancel {} && scontrol release {},{}", ids["fit"], ids["first-level"], ids["group"]));
  cluster.wait_for_jobs();
  EXPECT_THAT(read_file(get_path("out/.deltabold/slurm/1/group.log")), HasSubstr("the fit did not finish"));
}

}  // namespace
}  // namespace deltabold::test
