#include <regex>
#include <set>
#include <sstream>

#include "deltabold/core/shell.hpp"
#include "deltabold/core/text.hpp"
#include "tests/end_to_end/manual/small_bids.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> list_pages() {
  std::vector<fs::path> actual{get_source_directory() / "README.md", get_source_directory() / "CHANGELOG.md",
                               get_source_directory() / "CONTRIBUTING.md"};
  for (const fs::directory_entry& entry : fs::directory_iterator(get_source_directory() / "docs")) {
    if (entry.path().extension() == ".md") actual.push_back(entry.path());
  }
  return actual;
}

/// The lines outside fenced code.
std::vector<std::string> read_prose(const fs::path& page) {
  std::vector<std::string> lines;
  std::istringstream text(read_file(page));
  bool fenced = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) fenced = !fenced;
    if (!fenced) lines.push_back(line);
  }
  return lines;
}

/// By GitHub's rule.
std::set<std::string> list_anchors(const fs::path& page) {
  static const std::regex dropped("^#+ |[^a-z0-9_ -]"), space(" ");
  std::set<std::string> anchors;
  for (const std::string& line : read_prose(page)) {
    if (line.starts_with('#'))
      anchors.insert(std::regex_replace(std::regex_replace(to_lower(line), dropped, ""), space, "-"));
  }
  return anchors;
}

std::vector<std::string> find_matches(const fs::path& page, const std::regex& pattern) {
  std::vector<std::string> actual;
  for (const std::string& line : read_prose(page))
    actual.insert(actual.end(), std::sregex_token_iterator(line.begin(), line.end(), pattern, 1), {});
  return actual;
}

TEST(Manual, RelativeLinksAndAnchorsResolve) {
  std::set<fs::path> linked;
  for (const fs::path& page : list_pages()) {
    for (const std::string& link : find_matches(page, std::regex(R"(\]\((?!https?:)([^)]+)\))"))) {
      const std::size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      ASSERT_TRUE(fs::exists(target)) << page << " links to " << link;
      if (page.filename() == "README.md") linked.insert(target);
      if (hash == std::string::npos) continue;
      EXPECT_THAT(list_anchors(target), testing::Contains(link.substr(hash + 1))) << page << ": " << link;
    }
  }
  for (const fs::path& page : list_pages())
    EXPECT_TRUE(page.parent_path() == get_source_directory() || linked.contains(page))
        << "the README omits " << page;
}

TEST(Manual, ReferencedRepositoryFilesExist) {
  const std::regex path(R"([` ]((configs|tests|pipeline|src|examples|cmake)/[\w./-]*[\w/])(?=[` ]))");
  std::size_t count = 0;
  for (const fs::path& page : list_pages()) {
    for (const std::string& name : find_matches(page, path)) {
      EXPECT_TRUE(fs::exists(get_source_directory() / name)) << page << " names " << name;
      ++count;
    }
  }
  EXPECT_GT(count, 30);
}

// The tutorial's commands are run by the demo's test.
TEST(Manual, ReadmeCommandsProduceReportFromBidsDirectory) {
  const TemporaryDirectory workspace;
  simulate_small_bids(workspace);
  fs::create_directory_symlink(get_program_path().parent_path(), workspace / "build");
  std::string script = "set -e\ncd " + quote_shell_word(workspace.get_path()) + "\n";
  std::istringstream page(read_file(get_source_directory() / "README.md"));
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("build/deltabold "))
      script += std::regex_replace(line, std::regex("/data/my_bids"), "bids") + "\n";
  }
  const std::string command = "bash " + quote_shell_word(workspace.write_file("readme.sh", script)) + " > " +
                              quote_shell_word(workspace / "log") + " 2>&1";
  ASSERT_EQ(std::system(command.c_str()), 0) << read_file(workspace / "log");
  EXPECT_THAT(read_file(workspace / "log"),
              contains_substrings({"no problems found", "The report is results/report.html"}));
}

}  // namespace
}  // namespace deltabold::test
