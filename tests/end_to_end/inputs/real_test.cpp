#include "tests/support/real_config.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> find_files_with_suffix(const fs::path& directory, std::string_view ending) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::recursive_directory_iterator(directory)) {
    if (file.string().ends_with(ending)) files.push_back(file);
  }
  return files;
}

TEST(Ds002543, StoredParametersGiveAuthorsPredictionErrors) {
  SKIP_WITHOUT(get_real_data_path("bids/ds002543"));
  const TemporaryDirectory workspace;
  run_expecting_success(
      {"regressors", copy_real_config("ds002543", workspace), "--output", workspace / "out"});
  const std::vector<fs::path> latents = find_files_with_suffix(workspace / "out/latents", "_events.tsv");
  ASSERT_EQ(latents.size(), 2 * 45);
  double worst = 0;
  std::size_t omissions = 0;
  for (const fs::path& file : latents) {
    const io::Table table = io::read_table(file);
    const std::vector<double> actual = table.get_numbers("q.pe_q"), expected = table.get_numbers("RPE");
    for (std::size_t row = 0; row < table.get_row_count(); ++row) {
      ASSERT_EQ(std::isnan(actual[row]), table.get_cells("Response")[row] == "omission")
          << table.get_location(row).to_string();
      omissions += std::isnan(actual[row]) ? 1 : 0;
      worst = std::fmax(worst, std::abs(actual[row] - expected[row]));
    }
  }
  EXPECT_EQ(omissions, 98);
  // The authors stored their rates to four decimals.
  EXPECT_LT(worst, 0.0015);
  RecordProperty("largest_difference", std::to_string(worst));
  EXPECT_EQ(find_files_with_suffix(workspace / "out/designs/error", "_design.tsv").size(), latents.size());
}

class RealBids : public testing::TestWithParam<std::pair<const char*, std::size_t>> {};

TEST_P(RealBids, InitConfigGivesDesignForEveryRun) {
  const fs::path bids = get_real_data_path("bids") / GetParam().first;
  SKIP_WITHOUT(bids);
  const TemporaryDirectory workspace;
  run_expecting_success(
      {"regressors", workspace.write_file("study.yaml", run_expecting_success({"init", bids}).out)});
  const std::vector<fs::path> designs = find_files_with_suffix(workspace / "results/designs", "_design.tsv");
  ASSERT_EQ(designs.size(), GetParam().second);
  for (const fs::path& file : designs) {
    const io::Table design = io::read_table(file);
    EXPECT_GT(std::ranges::max(design.get_numbers(design.get_names()[0])), 0.9) << file;
  }
}

INSTANTIATE_TEST_SUITE_P(OpenNeuro, RealBids,
                         testing::Values(std::pair{"ds000005", 48}, std::pair{"ds000052", 6},
                                         std::pair{"ds001607", 32}, std::pair{"ds001734", 24},
                                         std::pair{"ds002543", 90}, std::pair{"ds002738", 12},
                                         std::pair{"ds004455", 6}, std::pair{"ds004647", 10}),
                         [](const auto& test) { return test.param.first; });

TEST(RealFmriprep, ConfoundsOfVersionOneJoinTheirEvents) {
  SKIP_WITHOUT(get_real_data_path("fmriprep/v1.1.4_ds001734"));
  const Workspace workspace;
  workspace.write_file("study.yaml",
                       "dataset: {bids: " + get_real_data_path("bids/ds001734").string() +
                           ", preprocessed: " + get_real_data_path("fmriprep/v1.1.4_ds001734").string() +
                           "}\ntrials: {missed: RT == 0}\ndesigns: {d: {events: {e: {modulators: {gain: "
                           "gain}}}}}\nfirst_level: {confounds: [motion, acompcor, wm_csf]}");
  run_expecting_success(
      {"regressors", workspace / "study.yaml", "--output", workspace / "out", "--participant-label", "001"});
  const io::Table design = workspace.read_design("sub-001_task-MGT_run-02");
  const io::Table source = io::read_table(
      find_files_with_suffix(get_real_data_path("fmriprep/v1.1.4_ds001734"), "run-02_bold_confounds.tsv")
          .at(0));
  ASSERT_EQ(design.get_row_count(), 453);
  for (const auto& [actual, expected] :
       {std::pair{"rot_y", "RotY"}, {"a_comp_cor_05", "aCompCor05"}, {"csf", "CSF"}})
    EXPECT_NEAR(design.get_numbers(actual)[9] - design.get_numbers(actual)[0],
                source.get_numbers(expected)[9] - source.get_numbers(expected)[0], 1e-9);
}

}  // namespace
}  // namespace deltabold::test
