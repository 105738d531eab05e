#include <fmt/core.h>

#include "deltabold/core/random.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class StudyProfile : public testing::Test, protected Workspace {
 protected:
  StudyProfile() {
    for (int subject = 1; subject <= 4; ++subject) {
      write_events(subject, format_rows(subject));
      write_bold(fmt::format("sub-{}.nii", subject), 90);
    }
  }
  /// Each row starts with `prefix`.
  static std::string format_rows(int seed, int trial_count = 24, int reward = 1, int unused = 1,
                                 const std::string& prefix = "") {
    Random random(seed, "events");
    std::string rows;
    for (int trial = 0; trial < trial_count; ++trial) {
      rows += fmt::format("{}{:.2f} 1 {} {} {}\n", prefix, 7 * trial + random.draw_uniform(),
                          1 + random.draw_index(2), reward * random.draw_index(2), unused * (1 + trial % 2));
    }
    return rows;
  }
  void write_events(int subject, const std::string& rows) const {
    write_table(fmt::format("sub-{}.tsv", subject), header + rows);
  }
  std::string run_study(const std::string& command = "check", const std::string& exclusions = "") const {
    return run_command(
        "dataset: {events: 'sub-{subject}.tsv', bold: 'sub-{subject}.nii', start_time: 1, exclude: {" +
            exclusions +
            "}}\ndesigns: {d: {events: {e: {modulators: {r: reward}, standardise: true}}}}\nreport: "
            "{viewer: false}",
        command);
  }

  const std::string header = "onset duration choice reward unused\n";
};

TEST_F(StudyProfile, UnusedColumnsAreNotCompared) {
  write_events(2, format_rows(2, 24, 1, 100));
  EXPECT_THAT(run_study(), Not(HasSubstr("warning")));
}

TEST_F(StudyProfile, OtherCodesAreReportedInLogAndReport) {
  write_events(2, format_rows(2, 24, 100));
  EXPECT_THAT(run_study("run"), contains_substrings({"\"reward\" typically holds 0, 1", "sub-2 (100)"}));
  EXPECT_THAT(read_file(*this / "out/report.html"),
              contains_substrings({"Atypical or duplicated data", "sub-2 (100)"}));
  EXPECT_THAT(run_study("check", "sub-2: other codes"), Not(HasSubstr("warning")));
}

TEST_F(StudyProfile, TruncatedEventsAreReported) {
  write_events(3, format_rows(3, 11));
  EXPECT_THAT(run_study(), contains_substrings({"sub-3 (11)", "cover less of the scan"}));
}

TEST_F(StudyProfile, CopiesAreReported) {
  write_events(2, format_rows(1));
  fs::copy_file(*this / "sub-3.nii", *this / "sub-4.nii", fs::copy_options::overwrite_existing);
  EXPECT_THAT(run_study(), contains_substrings(
                               {"identical events: sub-1 = sub-2", "identical BOLD images: sub-3 = sub-4"}));
}

TEST_F(StudyProfile, FixedScheduleIsNotReportedAsDuplicate) {
  for (int subject = 2; subject <= 4; ++subject) write_events(subject, format_rows(1));
  EXPECT_THAT(run_study(), Not(HasSubstr("warning")));
}

TEST_F(StudyProfile, RepeatedRowIsReported) {
  write_events(2, format_rows(2, 1) + format_rows(2));
  EXPECT_THAT(run_study(), contains_substrings({"repeat other rows", "sub-2 (1)"}));
}

TEST_F(StudyProfile, CopiedParticipantInOneTableIsReported) {
  write_table("all.tsv", "subject " + header + format_rows(1, 24, 1, 1, "a ") +
                             format_rows(2, 24, 1, 1, "b ") + format_rows(1, 24, 1, 1, "c "));
  EXPECT_THAT(run_command("dataset: {events: all.tsv}\nmodels: {q: {type: q_learning}}", "check"),
              HasSubstr("identical events: sub-a = sub-c"));
}

TEST_F(StudyProfile, CopiedMapIsReported) {
  for (int subject = 1; subject <= 4; ++subject) write_bold(fmt::format("map-{}.nii.gz", subject), 1);
  fs::copy_file(*this / "map-1.nii.gz", *this / "map-3.nii.gz", fs::copy_options::overwrite_existing);
  EXPECT_THAT(run_command("designs: {d: {maps: {pe: 'map-{subject}.nii.gz'}}}", "check"),
              HasSubstr("identical maps: sub-1 d.pe = sub-3 d.pe"));
}

}  // namespace
}  // namespace deltabold::test
