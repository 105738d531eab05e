// Each kind of table, as people save it.

#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

/// Replacements to make in every table.
using FileDialect = std::vector<std::pair<std::string, std::string>>;

TEST(Tables, ResultIsIndependentOfFileDialect) {
  // ^ marks the start of the file, | the gap between cells, and ~ the ends of a header.
  const std::map<std::string, std::string> tables{
      {"sub-01.txt", "^~onset~|duration|choice|~reward~\n0.5|0|1|1\n2.5|0|1|0\n3.25|0|n/a|n/a\n4.5|0|1|1\n"},
      {"parameters.txt", "^participant_id|~alpha~|beta\nsub-01|0.25|1\n"},
      {"participants.txt", "^participant_id|age|~gain~\nsub-02|30|7\nsub-01|n/a|1.5\n"},
      {"confounds.txt", "^~dvars~|csf\nn/a|1\n0.5|2\n1.5|1\n2.5|3\n1.5|1\n"}};
  const std::vector<FileDialect> savings{
      {},
      {{"^", "\xEF\xBB\xBF"}, {"\n", "\r\n"}},
      {{"|", ","}, {"~", "\""}, {"n/a", "NA"}, {"sub-0", ""}},
      {{"|", ";"}, {".", ","}, {"n/a", ""}, {"sub-", ""}},
      {{"~", " "}, {"onset", "Onset"}, {"alpha", "ALPHA"}, {"dvars", "DVARS"}},
      {{"^", "Our study\n"}, {"\n", "\n\n"}, {"n/a", "NaN"}}};
  for (FileDialect saving : savings) {
    const Workspace workspace;
    saving.insert(saving.end(), {{"^", ""}, {"|", "\t"}, {"~", ""}});
    for (auto [name, text] : tables) {
      for (const auto& [from, to] : saving) boost::replace_all(text, from, to);
      workspace.write_file(name, text);
    }
    workspace.run_command(
        "dataset: {events: 'sub-{subject}.txt', participants: participants.txt, confounds: confounds.txt, "
        "tr: 2, start_time: 1}\n"
        "models: {q: {type: q_learning, parameters: parameters.txt}}\n"
        "designs: {d: {events: {e: {modulators: {pe: gain * q.pe_q}, centre: false}}}}\n"
        "first_level: {confounds: [dvars]}");
    SCOPED_TRACE(read_file(workspace / "sub-01.txt"));
    EXPECT_THAT(workspace.read_design().get_numbers("pe"),
                is_close_to(make_impulse_regressor({0.5, 2.5, 4.5}, {1.5, 1.5 * -0.25, 1.5 * 0.8125}, 5)));
    EXPECT_THAT(workspace.read_design().get_numbers("missed"),
                is_close_to(make_impulse_regressor({3.25}, {}, 5)));
    EXPECT_THAT(workspace.read_design().get_numbers("dvars"), is_close_to({0, -1, 0, 1, 0}));
  }
}

TEST(Tables, RejectsAmbiguousOrOversizedInputWithCause) {
  const Workspace workspace;
  const auto error_message = [&](const std::string& table, const std::string& onset = "onset") {
    workspace.write_file("events.csv", table);
    return workspace.expect_input_error(
        "dataset: {events: events.csv, tr: 2, scans: 30}\ndesigns: {d: {events: {e: {onset: " + onset +
        "}}}}");
  };
  EXPECT_THAT(error_message("onset;duration\n1,234;0\n"),
              contains_substrings({"events.csv:2", "thousands separator"}));
  std::string wide = "onset";
  for (int column = 0; column < 10'000; ++column) wide += ",x" + std::to_string(column);
  EXPECT_THAT(error_message(wide), contains_substrings({"over the limit of 10000 columns"}));
  EXPECT_THAT(error_message("onset,duration\n1,0\n", std::string(51, '(') + "onset" + std::string(51, ')')),
              contains_substrings({"study.yaml:3", "50 nested brackets"}));
}

}  // namespace
}  // namespace deltabold::test
