#include <fmt/core.h>

#include "deltabold/core/random.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

/// Whether the log names `column`, a response time that falls with `value` and is unrelated to `noise`.
bool is_response_time_reported(const std::string& column, const std::string& event) {
  const Workspace workspace;
  Random random(1, "response times");
  std::string events = "onset duration value noise " + column + "\n";
  for (int trial = 0; trial < 80; ++trial) {
    const double value = random.draw_uniform(), noise = random.draw_normal();
    const double time = 2 - value + random.draw_uniform();
    events += fmt::format("{} {} {} {} {}\n", 8 * trial, time, value, noise, time);
  }
  workspace.write_table("events.tsv", events);
  const std::string log = workspace.run_command(
      "dataset: {events: events.tsv, tr: 2, scans: 330, start_time: 1}\ndesigns: {d: {events: {e: " + event +
      "}}}");
  return log.find('"' + column + '"') != std::string::npos;
}

TEST(ResponseTime, CorrelatedModulatorIsReportedUnderEachUsualName) {
  for (const char* column : {"response_time", "RT", "key_resp.rt", "choiceRT", "ReactionTime", "rt2"})
    EXPECT_TRUE(is_response_time_reported(column, "{duration: 0, modulators: {v: value}}")) << column;
  for (const char* column : {"effort", "start", "Stim.RTTime"})
    EXPECT_FALSE(is_response_time_reported(column, "{duration: 0, modulators: {v: value}}")) << column;
}

TEST(ResponseTime, UnrelatedModulatorIsNotReported) {
  EXPECT_FALSE(is_response_time_reported("rt", "{duration: 0, modulators: {v: noise}}"));
}

TEST(ResponseTime, DesignThatModelsItIsNotReported) {
  EXPECT_FALSE(is_response_time_reported("rt", "{duration: 0, modulators: {v: value, time: log(rt)}}"));
  EXPECT_FALSE(is_response_time_reported("rt", "{modulators: {v: value}}"));
}

}  // namespace
}  // namespace deltabold::test
