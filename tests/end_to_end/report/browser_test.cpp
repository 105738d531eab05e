#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "deltabold/core/shell.hpp"
#include "tests/end_to_end/report/studies.hpp"

namespace deltabold::test {
namespace {

using testing::Contains;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

TEST(ReportInChromium, WorksOfflineAndViewerNavigatesToClickedCluster) {
  SKIP_WITHOUT("/usr/bin/chromedriver");
  const Workspace study;
  study.run_command(write_map_study(study), "run");
  // Alone in its folder, as when it is sent by mail.
  const std::string page = read_file(study / "out/report.html");
  const std::string command =
      fmt::format("/usr/bin/python3 {} {} > {}",
                  quote_shell_word((get_source_directory() / "tests/end_to_end/report/browser.py").string()),
                  quote_shell_word(study.write_file("mail/report.html", page).string()),
                  quote_shell_word((study / "found.json").string()));
  ASSERT_EQ(std::system(command.c_str()), 0);
  const nlohmann::json actual = nlohmann::json::parse(read_file(study / "found.json"));

  for (const char* errors : {"errors", "requests", "dead_links", "cut_labels"})
    EXPECT_THAT(Texts(actual[errors]), IsEmpty()) << errors;
  EXPECT_GE(actual["images"], 9);
  EXPECT_EQ(actual["broken_images"], 0);
  EXPECT_EQ(actual["empty_panels"], 0);
  EXPECT_EQ(actual["overflow"], 0) << "the page is wider than a phone";
  EXPECT_THAT(Texts(actual["cells"]), testing::IsSupersetOf({"<b>x</b>", "=1+y", "NA"}));
  EXPECT_THAT(Texts(actual["labels"]), testing::IsSupersetOf({"<b>x</b>", "<i>a"}));
  EXPECT_THAT(Texts(actual["bold"]), testing::Not(Contains("x")));

  if (page.find("built without NiiVue") != std::string::npos) GTEST_SKIP() << "this build has no viewer";
  const io::Table peaks = study.read_result("designs/d/group/contrast-a_test-mean_clusters.tsv");
  ASSERT_EQ(actual["visits"].size(), 2);
  for (std::size_t row = 0; row < 2; ++row) {
    const nlohmann::json& visit = actual["visits"][row];
    const std::vector<double> peak{peaks.get_numbers("x_mm")[row], peaks.get_numbers("y_mm")[row],
                                   peaks.get_numbers("z_mm")[row]};
    EXPECT_THAT(visit["crosshair"].get<std::vector<double>>(), is_close_to(peak, 0.01));
    // The viewer reads the peak's own z there, so its map is not mirrored. It holds z in hundredths.
    const std::string readout = visit["readout"];
    EXPECT_NEAR(std::stod(readout.substr(readout.find('=') + 1)), peaks.get_numbers("peak_z")[row], 0.011)
        << readout;
  }
}

}  // namespace
}  // namespace deltabold::test
