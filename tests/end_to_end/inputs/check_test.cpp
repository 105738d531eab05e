// A fault must not hide the others.

#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using testing::Not;

/// Four participants with two runs of 20 scans, and no fault.
class Check : public testing::Test, protected Workspace {
 protected:
  void SetUp() override {
    write_file("task-a_bold.json", R"({"RepetitionTime": 2, "StartTime": 1})");
    for (int subject = 1; subject <= 4; ++subject) {
      for (const int run : {1, 2}) {
        write_events(subject, run, "2 0 1 1 1\n20 0 2 0 3\n");
        write_confounds(subject, run, 20);
        write_bold(get_image_path(subject, run), 20);
      }
    }
  }
  static std::string get_stem(int subject, int run) {
    const std::string id = "sub-" + std::to_string(subject);
    return id + "/func/" + id + "_task-a_run-" + std::to_string(run);
  }
  static std::string get_image_path(int subject, int run) {
    return get_stem(subject, run) + "_desc-preproc_bold.nii";
  }
  void write_events(int subject, int run, const std::string& rows) {
    write_table(get_stem(subject, run) + "_events.tsv", "onset duration choice reward x\n" + rows);
  }
  void write_confounds(int subject, int run, int rows) {
    std::string text = "csf\n";
    for (int row = 0; row < rows; ++row) text += std::to_string(row % 3) + "\n";
    write_file(get_stem(subject, run) + "_desc-confounds_timeseries.tsv", text);
  }
  static std::string make_config(const std::string& first_level = "") {
    return "dataset: {bids: ., preprocessed: .}\n"
           "models: {q: {type: q_learning}}\n"
           "designs: {d: {events: {e: {modulators: {x: x, pe: q.pe_q}}}}}\n"
           "first_level: {confounds: [csf], " +
           first_level + "}\n";
  }
  static std::size_t count_errors(const std::string& log) {
    std::size_t count = 0;
    for (std::size_t at = log.find("fix:"); at != std::string::npos; at = log.find("fix:", at + 1)) ++count;
    return count;
  }
};

TEST_F(Check, ListsErrorsOfAllInputTypesTogether) {
  EXPECT_THAT(run_command(make_config(), "check"), contains_substrings({"no problems"}));
  write_bold(get_image_path(1, 1), 20, 1.5);
  write_confounds(1, 1, 18);
  std::filesystem::remove(*this / get_image_path(1, 2));
  write_events(2, 1, "2 0 1 1 n/a\n20 0 2 0 3\n");
  write_events(2, 2, "2000 0 1 1 1\n20000 0 2 0 3\n");
  write_events(3, 2, "2 0 1\n");
  write_file(get_image_path(4, 2), "not an image");
  for (const char* command : {"check", "run"}) {
    const std::string log =
        expect_input_error(make_config("smoothng: 6") + "rois: {r: {mask: absent.nii}}", command);
    EXPECT_THAT(log, contains_substrings(
                         {"smoothng", "TR of 1.5 s", "18 rows", "sub-1_task-a_run-2 has no preprocessed",
                          "sub-2_task-a_run-1_events.tsv:2", "onset / 1000",
                          "sub-3_task-a_run-2_events.tsv:2", get_image_path(4, 2), "absent.nii"}));
    EXPECT_EQ(count_errors(log), 9) << log;
  }
}

TEST_F(Check, ModelErrorDoesNotSuppressDesignErrors) {
  write_events(1, 1, "2 0 1 won 1\n20 0 2 0 3\n");
  write_events(2, 1, "2 n/a 1 1 1\n20 0 2 0 3\n");
  write_events(2, 2, "2 0 1 1 1\n20 n/a 2 0 3\n");
  write_confounds(3, 1, 18);
  const std::string log = expect_input_error(make_config(), "check");
  EXPECT_THAT(log, contains_substrings({"won", "sub-2_task-a_run-1_events.tsv:2",
                                        "sub-2_task-a_run-2_events.tsv:3", "18 rows"}));
  EXPECT_EQ(count_errors(log), 4) << log;
}

TEST_F(Check, ValidatesEventsWithoutImages) {
  for (int subject = 1; subject <= 4; ++subject) {
    for (const int run : {1, 2}) std::filesystem::remove(*this / get_image_path(subject, run));
  }
  write_events(2, 1, "2 0 1 1 n/a\n20 0 2 0 3\n");
  const std::string log =
      expect_input_error(make_config() + "group: {}\nrois: {r: {sphere: [0, 0, 0], radius: 3}}", "check");
  EXPECT_THAT(log, contains_substrings(
                       {"sub-4_task-a_run-2 has no preprocessed", "sub-2_task-a_run-1_events.tsv:2"}));
  EXPECT_EQ(count_errors(log), 8 + 1) << log;
}

TEST_F(Check, MisspeltSectionCausesNoDataErrors) {
  std::string study = make_config();
  study.replace(study.find("models"), 6, "modles");
  EXPECT_THAT(expect_input_error(study, "check"),
              testing::AllOf(contains_substrings({"modles"}), Not(contains_substrings({"q.pe_q"}))));
}

}  // namespace
}  // namespace deltabold::test
