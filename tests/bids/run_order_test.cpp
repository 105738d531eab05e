#include "deltabold/bids/run_order.hpp"

#include <fmt/core.h>

#include <array>
#include <regex>

#include "deltabold/core/random.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using bids::RunRecord;
using testing::ElementsAre;

RunRecord make_run(const std::string& name, const std::string& scan_time = "",
                   const std::string& session_time = "") {
  const auto parse_time = [](const std::string& text) {
    return bids::parse_acquisition_time(text).value_or(bids::AcquisitionTime());
  };
  return {bids::parse_name("sub-01_" + name).entities, name, parse_time(scan_time), parse_time(session_time)};
}

std::vector<std::size_t> sort_runs(const std::vector<RunRecord>& runs,
                                   const std::vector<std::string>& order = {}) {
  bids::OrderSpec spec{.requires_run_order = true, .requires_session_order = true};
  for (const std::string& entry : order) spec.entries.push_back(bids::parse_name(entry).entities);
  return bids::sort_runs(runs, spec);
}

std::string get_error(const std::vector<RunRecord>& runs, const std::vector<std::string>& order = {}) {
  return capture_input_error([&] { sort_runs(runs, order); });
}

/// The entries of the first list in an error's remedy.
std::vector<std::string> parse_remedy(const std::string& error) {
  std::smatch list;
  std::regex_search(error, list, std::regex(R"(order: \[(.*?)\])"));
  const std::string text = list[1];
  const std::regex entry("[^, ]+");
  return {std::sregex_token_iterator(text.begin(), text.end(), entry), {}};
}

TEST(AcquisitionTime, ParsesDatesTimesAndZoneOffsets) {
  const auto time =
      bids::parse_acquisition_time("1970-01-03T00:30:01.5+01:00").value_or(bids::AcquisitionTime());
  EXPECT_EQ(time.day, 1);
  EXPECT_EQ(time.second, 23.5 * 3600 + 1.5);
  EXPECT_FALSE(make_run("run-1", "1868-11-07").scan_time.second);
  EXPECT_FALSE(make_run("run-1", "14:05:00").scan_time.day);
  for (const char* text : {"", "yesterday", "2020-02-30T10:00:00", "01/02/2020"})
    EXPECT_FALSE(bids::parse_acquisition_time(text)) << text;
}

TEST(RunOrder, NumbersCompareByValue) {
  EXPECT_THAT(sort_runs({make_run("run-10"), make_run("run-02"), make_run("run-1")}), ElementsAre(2, 1, 0));
}

TEST(RunOrder, EntryWithoutRunNumberOnlyBreaksTies) {
  std::vector runs{make_run("dir-AP_run-1"), make_run("dir-PA_run-1")};
  EXPECT_THAT(get_error(runs), contains_substrings({"came first"}));
  EXPECT_THAT(sort_runs(runs, {"dir-PA", "dir-AP"}), ElementsAre(1, 0));
  runs.insert(runs.end(), {make_run("dir-AP_run-2"), make_run("dir-PA_run-2")});
  const std::string error = get_error(runs, {"dir-PA", "dir-AP"});
  EXPECT_THAT(error, contains_substrings({"dataset.order", "the run numbers"}));
  EXPECT_THAT(sort_runs(runs, parse_remedy(error)), ElementsAre(1, 0, 3, 2));
}

TEST(RunOrder, RejectsTimesThatContradictRunNumbers) {
  const std::vector runs{make_run("run-1", "2020-01-01T10:20:00"), make_run("run-2", "2020-01-01T10:00:00")};
  const std::string error = get_error(runs);
  EXPECT_THAT(error, contains_substrings({"acq_time", "the run numbers"}));
  EXPECT_THAT(sort_runs(runs, parse_remedy(error)), ElementsAre(1, 0));
  EXPECT_THAT(get_error(runs, {"run-1", "run-2"}), contains_substrings({"acq_time", "by dataset.order"}));
}

TEST(RunOrder, SessionsFollowTheirDatesUnlessAnotherSourceDisagrees) {
  EXPECT_THAT(sort_runs({make_run("ses-drug", "", "2020-02-01"), make_run("ses-placebo", "", "2020-01-01")}),
              ElementsAre(1, 0));
  EXPECT_THAT(get_error({make_run("ses-1", "2020-02-01"), make_run("ses-2", "2020-01-01")}),
              contains_substrings({"session labels"}));
  EXPECT_THAT(get_error({make_run("ses-pre", "2020-02-01", "2020-01-01"),
                         make_run("ses-post", "2020-01-01", "2020-02-01")}),
              contains_substrings({"scans tables", "sessions table"}));
  EXPECT_THAT(get_error({make_run("ses-pre", "10:00:00"), make_run("ses-post", "11:00:00")}),
              contains_substrings({"came first"}));
}

TEST(RunOrder, AnyInterleavingIsRecoveredFromAcquisitionTimesInAnyInputOrder) {
  Random random(1, "run order");
  for (int repetition = 0; repetition < 50; ++repetition) {
    std::vector<RunRecord> runs;
    std::array<int, 2> run_counts{};
    for (int minute = 10; minute < 18; ++minute) {
      const std::size_t direction = random.draw_index(2);
      runs.push_back(
          make_run(fmt::format("dir-{}_run-{}", direction == 0 ? "AP" : "PA", ++run_counts.at(direction)),
                   fmt::format("2020-01-01T10:{}:00", minute)));
    }
    std::vector<RunRecord> shuffled = runs;
    random.shuffle_values(shuffled);
    const std::vector<std::size_t> indices = sort_runs(shuffled);
    ASSERT_EQ(indices.size(), runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) EXPECT_EQ(shuffled[indices[i]].entities, runs[i].entities);
  }
}

}  // namespace
}  // namespace deltabold::test
