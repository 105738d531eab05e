#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

class Release020 : public testing::Test, protected Workspace {
 protected:
  Release020() { fs::copy(original_directory, get_path(), fs::copy_options::recursive); }

  const fs::path original_directory = get_source_directory() / "tests/released/0.2.0";
};

TEST_F(Release020, ReusesOutputDirectoryWithoutLosingUserFiles) {
  const std::string edit = read_file(*this / "results/models/q/summary.tsv");
  for (const char* config : {"study.yaml", "results/config.resolved.yaml"}) {
    SCOPED_TRACE(config);
    fs::remove_all(*this / "results");
    fs::copy(original_directory / "results", *this / "results", fs::copy_options::recursive);
    run_expecting_success({"run", *this / config});
    EXPECT_TRUE(fs::exists(*this / "results/report.html"));
    EXPECT_EQ(read_file(*this / "results/notes.txt"), read_file(original_directory / "results/notes.txt"));
    std::vector<std::string> edits;
    for (const fs::path& file : fs::recursive_directory_iterator(*this / "results/.deltabold/edited")) {
      if (fs::is_regular_file(file)) edits.push_back(read_file(file));
    }
    EXPECT_THAT(edits, testing::ElementsAre(edit));
  }
}

TEST_F(Release020, ParametersCanBeImportedByAnotherStudy) {
  run_command(
      "dataset: {events: 'data/sub-{subject}_events.tsv'}\n"
      "models: {q: {type: q_learning, parameters: results/models/q/parameters.tsv}}",
      "fit");
  const io::Table stored = io::read_table(*this / "results/models/q/parameters.tsv");
  for (const char* column : {"alpha", "beta", "nll"})
    EXPECT_THAT(read_result("models/q/parameters.tsv").get_numbers(column),
                is_close_to(stored.get_numbers(column), 1e-9));
}

}  // namespace
}  // namespace deltabold::test
