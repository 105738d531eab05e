#include <sys/wait.h>

#include <cstdlib>
#include <map>

#include "deltabold/core/shell.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using Contents = std::map<std::string, std::string>;

Contents read_contents(const fs::path& directory) {
  Contents contents;
  for (const fs::path& file : fs::recursive_directory_iterator(directory)) {
    const std::string name = file.lexically_relative(directory);
    if (fs::is_regular_file(file) && !name.starts_with(".deltabold")) contents[name] = read_file(file);
  }
  return contents;
}

std::vector<std::string> list_differing_files(const Contents& a, const Contents& b) {
  std::vector<std::string> names;
  for (const Contents* side : {&a, &b}) {
    for (const auto& entry : *side) {
      const std::string& name = entry.first;
      if (!a.contains(name) || !b.contains(name) || a.at(name) != b.at(name)) names.push_back(name);
    }
  }
  return names;
}

/// Three participants with a fitted model, images and an ROI.
class Resuming : public testing::Test, protected Workspace {
 protected:
  void SetUp() override {
    for (const std::string subject : {"1", "2", "3"}) {
      write_events(subject, 1);
      write_bold("in/bold" + subject + ".nii.gz", 40);
    }
  }
  void write_events(const std::string& subject, int last_reward) {
    write_table("in/events" + subject + ".tsv",
                "onset duration choice reward\n2 0 1 1\n14 0 1 0\n27 0 2 1\n39 0 2 1\n5" + subject + " 0 2 " +
                    std::to_string(last_reward) + "\n");
  }
  static std::string make_config(const std::string& contrasts = "", const std::string& rois = "") {
    return "dataset: {events: 'in/events{subject}.tsv', bold: 'in/bold{subject}.nii.gz', start_time: "
           "1}\nmodels: {q: {type: q_learning}}\n"
           "designs: {d: {events: {e: {modulators: {pe: q.pe_q}}}, contrasts: {" +
           contrasts +
           "}}}\n"
           "rois: {a: {sphere: [3, 3, 3], radius: 4}, " +
           rois + "}\n";
  }
  fs::file_time_type get_write_time(const std::string& file) const {
    return fs::last_write_time(*this / "out" / file);
  }
  static std::string get_map_path(const std::string& subject, const std::string& contrast = "pe") {
    return "designs/d/sub-" + subject + "/sub-" + subject + "_contrast-" + contrast +
           "_stat-effect_statmap.nii.gz";
  }
  /// The same study, made in one go in another folder.
  void expect_equal_to_fresh_run(const std::string& threads = "2") const {
    fs::remove_all(*this / "fresh");
    run_expecting_success({"group", *this / "study.yaml", "--output", *this / "fresh", "--threads", threads});
    EXPECT_THAT(list_differing_files(read_contents(*this / "out"), read_contents(*this / "fresh")),
                testing::IsEmpty());
  }
  const std::string parameters = "models/q/parameters.tsv";
};

TEST_F(Resuming, ResultsAreThreadIndependentAndInputsAreUnmodified) {
  const Contents inputs = read_contents(*this / "in");
  run_command(make_config(), "group");
  expect_equal_to_fresh_run("1");
  expect_equal_to_fresh_run("5");
  EXPECT_THAT(list_differing_files(inputs, read_contents(*this / "in")), testing::IsEmpty());
}

TEST_F(Resuming, NewContrastRefitsNoModelAndNewRoiNoImage) {
  run_command(make_config(), "group");
  const auto fitted = get_write_time(parameters);
  run_command(make_config("minus: -pe"), "group");
  EXPECT_EQ(get_write_time(parameters), fitted);
  const auto mapped = get_write_time(get_map_path("1"));
  run_command(make_config("minus: -pe", "b: {sphere: [6, 6, 6], radius: 4}"), "group");
  EXPECT_EQ(get_write_time(get_map_path("1")), mapped);
  expect_equal_to_fresh_run();
}

TEST_F(Resuming, FileAtDirectoryPathIsReportedAndKept) {
  run_command(make_config(), "fit");
  write_file("out/rois", "notes");
  EXPECT_THAT(run_expecting_error({"group", *this / "study.yaml"}),
              contains_substrings({"out/rois:", "move it away"}));
  EXPECT_EQ(read_file(*this / "out/rois"), "notes");
  fs::remove(*this / "out/rois");
  run_command(make_config(), "group");
  expect_equal_to_fresh_run();
}

TEST_F(Resuming, ChangedInputRerunsDependentSteps) {
  run_command(make_config(), "group");
  const auto first = get_write_time(get_map_path("1")), second = get_write_time(get_map_path("2"));
  write_events("2", 0);
  run_command(make_config(), "group");
  EXPECT_EQ(get_write_time(get_map_path("1")), first);
  EXPECT_NE(get_write_time(get_map_path("2")), second);
  expect_equal_to_fresh_run();
  fs::copy_file(*this / "in/bold1.nii.gz", *this / "in/bold3.nii.gz", fs::copy_options::overwrite_existing);
  run_command(make_config(), "group");
  expect_equal_to_fresh_run();
}

TEST_F(Resuming, StaleResultsAreArchived) {
  run_command(make_config("minus: -pe"), "group");
  run_command(make_config(), "group");
  expect_equal_to_fresh_run();
  write_events("2", 0);
  run_command(make_config(), "regressors");
  EXPECT_FALSE(fs::exists(*this / "out" / get_map_path("2")));
  EXPECT_FALSE(fs::exists(*this / "out/rois/values.tsv"));
}

TEST_F(Resuming, DeletedOrEditedResultIsRegeneratedAndEditIsKept) {
  run_command(make_config(), "group");
  fs::remove(*this / "out" / get_map_path("1"));
  write_file("out/" + parameters, "my notes");
  EXPECT_THAT(run_command(make_config(), "group"), contains_substrings({"parameters.tsv was changed"}));
  EXPECT_THAT(read_contents(*this / "out/.deltabold/edited"),
              testing::ElementsAre(testing::Pair(testing::EndsWith(parameters), "my notes")));
  expect_equal_to_fresh_run();
}

TEST_F(Resuming, EditWithTheSameSizeAndTimeIsKept) {
  run_command(make_config(), "fit");
  const std::string original = read_file(*this / "out" / parameters);
  const auto modification_time = get_write_time(parameters);
  const std::string edited = "P" + original.substr(1);
  fs::last_write_time(write_file("out/" + parameters, edited), modification_time);
  run_command(make_config(), "fit");
  EXPECT_EQ(read_file(*this / "out" / parameters), original);
  EXPECT_THAT(read_contents(*this / "out/.deltabold/edited"),
              testing::ElementsAre(testing::Pair(testing::_, edited)));
}

TEST_F(Resuming, AnyChangedVoxelOfUncompressedImageIsDetected) {
  // Large enough that a sample of the file misses most of it.
  write_bold("long.nii", 2000);
  const std::string settings =
      "dataset: {events: in/events1.tsv, bold: long.nii, start_time: 1}\ndesigns: {d: {events: {e: {}}}}\n"
      "first_level: {high_pass: 0}\n";
  run_command(settings, "first-level");
  const std::string original_map = read_file(*this / "out" / get_map_path("01", "e"));
  const auto modification_time = fs::last_write_time(*this / "long.nii");
  std::string image = read_file(*this / "long.nii");
  image[6002] = static_cast<char>(image[6002] ^ 0x40);
  fs::last_write_time(write_file("long.nii", image), modification_time);
  run_command(settings, "first-level");
  EXPECT_NE(read_file(*this / "out" / get_map_path("01", "e")), original_map);
}

TEST_F(Resuming, ResultInOutputDirectoryIsRejectedAsInput) {
  run_command(make_config(), "group");
  const Contents original = read_contents(*this / "out");
  const std::string mask = "out/rois/a_mask.nii.gz";
  fs::create_symlink(*this / mask, *this / "link.nii.gz");
  for (const std::string& path : {mask, std::string("link.nii.gz")}) {
    const fs::path file =
        write_file("study.yaml", "output: out\n" + make_config("", "b: {mask: " + path + "}"));
    for (const char* command : {"check", "group"})
      EXPECT_THAT(run_expecting_error({command, file}),
                  contains_substrings({"rois/a_mask.nii.gz", "another --output"}));
    EXPECT_THAT(list_differing_files(original, read_contents(*this / "out")), testing::IsEmpty());
  }
  run_expecting_success({"group", *this / "study.yaml", "--output", *this / "other"});
  // A user's own file may be there.
  fs::copy_file(*this / mask, *this / "out/copy.nii.gz");
  run_command(make_config("", "b: {mask: out/copy.nii.gz}"), "group");
  EXPECT_EQ(read_file(*this / "out/copy.nii.gz"), original.at("rois/a_mask.nii.gz"));
}

TEST_F(Resuming, TerminatesUnderAnyAddressSpaceLimit) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer needs terabytes of address space";
#endif
  write_file("study.yaml", "output: out\n" + make_config());
  const auto run_with_limit = [&](int megabytes) {
    const std::string command = "ulimit -v " + std::to_string(megabytes * 1024) + "; exec timeout 60 " +
                                quote_shell_word(get_program_path()) + " group --force --threads 4 " +
                                quote_shell_word(*this / "study.yaml") + " 2>" +
                                quote_shell_word(*this / "log");
    const int status = std::system(command.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  };
  EXPECT_EQ(run_with_limit(200), 1);
  EXPECT_THAT(read_file(*this / "log"), contains_substrings({"out of memory", "200 MB", "ulimit -v"}));
  for (const int megabytes : {400, 800}) EXPECT_EQ(run_with_limit(megabytes), 0) << read_file(*this / "log");
  expect_equal_to_fresh_run();
}

TEST_F(Resuming, UsersFileIsNeverReplacedOrRemoved) {
  write_file("out/" + parameters, "mine");
  write_file("out/designs/d/notes.txt", "mine too");
  EXPECT_THAT(run_expecting_error({"group", write_file("study.yaml", "output: out\n" + make_config())}),
              contains_substrings({"parameters.tsv", "not written by deltabold"}));
  EXPECT_EQ(read_file(*this / "out" / parameters), "mine");
  fs::remove(*this / "out" / parameters);
  run_command(make_config(), "group");
  run_command("dataset: {events: 'in/events{subject}.tsv'}\nmodels: {q: {type: q_learning}}", "regressors");
  EXPECT_EQ(read_file(*this / "out/designs/d/notes.txt"), "mine too");
}

TEST_F(Resuming, PerParticipantRunsMatchFullRun) {
  write_file("study.yaml", "output: out\n" + make_config());
  for (const char* label : {"3", "1", "2"})
    run_expecting_success({"first-level", *this / "study.yaml", "--participant-label", label});
  const auto mapped = get_write_time(get_map_path("3"));
  run_command(make_config(), "group");
  EXPECT_EQ(get_write_time(get_map_path("3")), mapped);
  expect_equal_to_fresh_run();
}

TEST_F(Resuming, CorruptImageBlocksGroupStageButNotOtherSubjects) {
  fs::resize_file(*this / "in/bold2.nii.gz", 3000);
  EXPECT_THAT(run_expecting_error({"group", write_file("study.yaml", "output: out\n" + make_config())}),
              contains_substrings({"bold2.nii.gz"}));
  EXPECT_TRUE(fs::exists(*this / "out" / get_map_path("1")) && fs::exists(*this / "out" / get_map_path("3")));
  EXPECT_FALSE(fs::exists(*this / "out" / get_map_path("2")) || fs::exists(*this / "out/designs/d/group"));
}

TEST_F(Resuming, ResolvedConfigIsByteIdentical) {
  run_command(make_config("minus: -pe"), "group");
  run_expecting_success({"group", *this / "out/config.resolved.yaml", "--output", *this / "again"});
  EXPECT_THAT(list_differing_files(read_contents(*this / "out"), read_contents(*this / "again")),
              testing::IsEmpty());
  EXPECT_THAT(read_result("inputs/sub-2_inputs.tsv").get_cells("file"),
              testing::Contains("../in/bold2.nii.gz"));
}

}  // namespace
}  // namespace deltabold::test
