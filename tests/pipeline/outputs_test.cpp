#include "pipeline/store/outputs.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using pipeline::Fingerprint;
using pipeline::Outputs;
using pipeline::Stage;
using pipeline::StepWriter;

class OutputDirectory : public testing::Test, protected TemporaryDirectory {
 protected:
  static void write_result(Outputs& outputs, const pipeline::StepId& id, const std::string& text) {
    outputs.run_step(id, Fingerprint().add_text(text),
                     [&](StepWriter& writer) { writer.write_text(id.name, text); });
  }
  void write_study(const Outputs::Options& options) const {
    Outputs outputs(get_path(), options);
    write_result(outputs, {Stage::first_level, "map", "sub-1"}, "old");
    write_result(outputs, {Stage::group, "group"}, "old");
    write_result(outputs, {Stage::report, "report"}, "old");
  }
  void open_directory(const std::string& config_hash) const {
    const Outputs outputs(get_path(), {.config_hash = config_hash});
  }
};

TEST_F(OutputDirectory, IsSharedOnlyWithTheSameConfig) {
  {
    const Outputs first(get_path(), {.config_hash = "a"});
    EXPECT_NO_THROW(open_directory("a"));
    EXPECT_THAT(capture_input_error([&] { open_directory("b"); }),
                contains_substrings({std::to_string(getpid()), "another config"}));
  }
  EXPECT_NO_THROW(open_directory("b"));
}

TEST_F(OutputDirectory, KilledProcessReleasesLease) {
  const pid_t child = fork();
  if (child == 0) {
    Outputs outputs(get_path(), {.config_hash = "a"});
    outputs.run_step({Stage::fit, "result"}, {}, [](StepWriter&) { _exit(0); });
  }
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  Outputs outputs(get_path(), {.config_hash = "b"});
  write_result(outputs, {Stage::fit, "result"}, "new");
  EXPECT_EQ(read_file(*this / "result"), "new");
}

TEST_F(OutputDirectory, LeaseOfAnotherMachineExpiresWithoutHeartbeat) {
  const fs::path lease = write_file(".deltabold/leases/config_machine_12_34_0", "node7\n");
  EXPECT_THAT(capture_input_error([&] { open_directory("b"); }),
              contains_substrings({"process 12 on node7"}));
  fs::last_write_time(lease, fs::last_write_time(lease) - std::chrono::minutes(3));
  EXPECT_NO_THROW(open_directory("b"));
}

TEST_F(OutputDirectory, RevokedLeasePreventsCommit) {
  Outputs outputs(get_path(), {});
  fs::remove_all(*this / ".deltabold/leases");
  EXPECT_THROW(write_result(outputs, {Stage::fit, "result"}, "new"), std::runtime_error);
  EXPECT_FALSE(fs::exists(*this / "result"));
}

TEST_F(OutputDirectory, ConcurrentTasksComputeSharedStepOnce) {
  constexpr int step_count = 20;
  std::atomic<int> work_count = 0;
  const auto run_task = [&] {
    Outputs outputs(get_path(), {.config_hash = "a"});
    for (int step = 0; step < step_count; ++step) {
      const std::string name = std::to_string(step);
      outputs.run_step({Stage::fit, name}, {}, [&](StepWriter& writer) {
        ++work_count;
        writer.write_text("models/" + name, name);
      });
      EXPECT_EQ(read_file(*this / ("models/" + name)), name);
    }
  };
  std::vector<std::jthread> tasks(6);
  for (std::jthread& task : tasks) task = std::jthread(run_task);
  tasks.clear();
  EXPECT_EQ(work_count, step_count);
}

TEST_F(OutputDirectory, ResultsOfOtherSettingsAreArchivedBeforeAnyWork) {
  write_study({});
  Outputs::Options options;
  options.settings.fill("changed");
  Outputs outputs(get_path(), options);
  for (const char* file : {"map", "group", "report"}) EXPECT_FALSE(fs::exists(*this / file)) << file;
  EXPECT_FALSE(outputs.run_step({Stage::group, "group"}, Fingerprint().add_text("old"), [](StepWriter&) {}));
  EXPECT_EQ(read_file(*this / "group"), "old");
}

TEST_F(OutputDirectory, SummariesAreArchivedWhenResultChanges) {
  write_study({});
  Outputs outputs(get_path(), {});
  write_result(outputs, {Stage::first_level, "map", "sub-1"}, "old");
  EXPECT_TRUE(fs::exists(*this / "report"));
  write_result(outputs, {Stage::first_level, "map", "sub-1"}, "new");
  EXPECT_FALSE(fs::exists(*this / "report") || fs::exists(*this / "group"));
}

TEST_F(OutputDirectory, InputIdenticalToResultIsNotOverwritten) {
  write_file("result", "text");
  Outputs outputs(get_path(), {.input_files = {"result"}});
  EXPECT_THAT(capture_input_error([&] {
                write_result(outputs, {Stage::fit, "result"}, "text");
              }),
              contains_substrings({"is an input"}));
}

}  // namespace
}  // namespace deltabold::test
