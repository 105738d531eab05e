#include <nlohmann/json.hpp>

#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

class Config : public testing::Test, protected Workspace {
 protected:
  void SetUp() override { write_table("events.tsv", "onset duration x\n2 0 1\n20 0 3\n"); }
  /// Two lines, after the line that names the output.
  const std::string study =
      "dataset: {events: events.tsv, tr: 2, scans: 30}\ndesigns: {d: {events: {e: {modulators: {m: x}}}}}\n";
};

TEST_F(Config, UnknownKeyReportsLineAndSuggestion) {
  EXPECT_THAT(expect_input_error(study + "first_level:\n  smoothng: 6\n  hrf: gamma\n"),
              contains_substrings({"study.yaml:5:3", "\"smoothing\"", "study.yaml:6", "glover"}));
}

TEST_F(Config, DuplicateKeyReportsBothLines) {
  EXPECT_THAT(expect_input_error(study + "seed: 1\nseed: 2\n"),
              contains_substrings({"study.yaml:5", "line 4"}));
}

TEST_F(Config, ValueOfWrongKindOrSizeIsRejected) {
  for (const char* setting : {"smoothing: -1", "smoothing: 6mm", "smoothing: [6]", "high_pass: 0.008",
                              "dummy_volumes: 1.5", "centre: perhaps", "preset: fsl"})
    EXPECT_THAT(expect_input_error(study + "first_level: {" + setting + "}"),
                contains_substrings({"study.yaml:4", "fix:"}))
        << setting;
}

TEST_F(Config, NamesThatCollideInFileNamesAreRejected) {
  EXPECT_THAT(
      expect_input_error(
          "dataset: {events: events.tsv, tr: 2, scans: 30}\ndesigns: {d: {events: {R_c: {}, Rc: {}}}}"),
      contains_substrings({"R_c", "\"Rc\" in file names"}));
}

TEST_F(Config, ContrastOfUnknownRegressorIsRejected) {
  EXPECT_THAT(
      expect_input_error("dataset: {events: events.tsv, tr: 2, scans: 30}\ndesigns: {d: {events: {gain: {}}, "
                         "contrasts: {c: -gian}}}"),
      contains_substrings({"study.yaml:3", "gian", "gain"}));
}

TEST_F(Config, AliasExpansionIsLimited) {
  std::string text = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
  for (int i = 1; i < 12; ++i) {
    const std::string name = "a" + std::to_string(i), before = "*a" + std::to_string(i - 1) + ", ";
    text.append(name).append(": &").append(name).append(" [");
    for (int copy = 0; copy < 8; ++copy) text += before;
    text += "]\n";
  }
  EXPECT_THAT(expect_input_error(text), contains_substrings({"over the limit"}));
}

TEST_F(Config, StrayCommaIsRejected) {
  EXPECT_THAT(run_expecting_error({"check", write_file("comma.yaml", ",\n" + study)}),
              contains_substrings({"comma.yaml", "comma that stands outside"}));
}

TEST_F(Config, InvalidPathIsRejectedWithLine) {
  EXPECT_THAT(expect_input_error(study + "cache: " + std::string(300, 'x')),
              contains_substrings({"study.yaml:4", "cannot be followed"}));
}

TEST_F(Config, AcceptsWindowsTextFormat) {
  write_file("windows.yaml",
             "\xEF\xBB\xBFoutput: out\r\ndataset:\r\n  events: events.tsv\r\n  tr: 2\r\n  scans: "
             "30\r\ndesigns:\r\n  d:\r\n    events:\r\n      e:\r\n");
  run_expecting_success({"regressors", *this / "windows.yaml"});
  EXPECT_THAT(read_design().get_numbers("e"), is_close_to(make_impulse_regressor({2, 20}, {}, 30)));
}

TEST_F(Config, UsageErrorExitsWithStatusTwo) {
  EXPECT_THAT(run_expecting_error({"run", *this / "absent.yaml"}),
              contains_substrings({"absent.yaml", "no such file"}));
  EXPECT_THAT(run_expecting_error({"run"}), contains_substrings({"CONFIG"}));
  EXPECT_THAT(run_expecting_error({}), contains_substrings({"first-level"}));
}

TEST(Schema, DescribesKeysAndAllowsNoOthers) {
  const auto schema = nlohmann::json::parse(run_expecting_success({"schema"}).out);
  EXPECT_EQ(schema["additionalProperties"], false);
  EXPECT_EQ(schema["properties"]["first_level"]["properties"]["hrf"]["default"], "canonical");
}

TEST(Schema, ReferencePageIsCurrent) {
  EXPECT_TRUE(read_file(get_source_directory() / "docs/keys.md") ==
              run_expecting_success({"schema", "--markdown"}).out)
      << "run: build/deltabold schema --markdown > docs/keys.md";
}

}  // namespace
}  // namespace deltabold::test
