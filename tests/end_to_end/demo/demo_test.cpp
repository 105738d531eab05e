#include <cmath>
#include <numeric>
#include <sstream>

#include "deltabold/core/shell.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

/// Runs the tutorial's commands in `workspace`, and adds its YAML to study.yaml, in the order of the page.
void run_tutorial(const TemporaryDirectory& workspace) {
  std::istringstream page(read_file(get_source_directory() / "docs/tutorial.md"));
  std::string script = "set -e\ncd " + quote_shell_word(workspace.get_path()) +
                       "\nPATH=" + quote_shell_word(get_program_path().parent_path()) + ":$PATH\n";
  std::string fence;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      fence = line;
    } else if (fence == "```sh" || fence == "```yaml") {
      script += (fence == "```sh" ? line : "echo " + quote_shell_word(line) + " >> study.yaml") + "\n";
    }
  }
  const std::string command = "bash " + quote_shell_word(workspace.write_file("tutorial.sh", script)) +
                              " > " + quote_shell_word(workspace / "log") + " 2>&1";
  ASSERT_EQ(std::system(command.c_str()), 0) << read_file(workspace / "log");
  for (const char* file : {"demo/results/report.html", "results/report.html",
                           "results/designs/error/export/spm", "results/rois/correlations.tsv"})
    EXPECT_TRUE(fs::exists(workspace / file)) << file;
}

TEST(Demo, DetectsSimulatedConjunctionAndKappaCorrelation) {
  const TemporaryDirectory workspace;
  const fs::path results = workspace / "demo/results";
  // The tutorial starts with the demo, which is too slow to run twice.
  ASSERT_NO_FATAL_FAILURE(run_tutorial(workspace));

  const io::Table clusters = io::read_table(results / "conjunctions/error_clusters.tsv");
  std::vector<double> sides;
  for (std::size_t row = 0; row < clusters.get_row_count(); ++row) {
    if (!(clusters.get_numbers("cluster_p_perm")[row] < 0.05)) continue;
    const double x = clusters.get_numbers("x_mm")[row];
    EXPECT_LT(std::hypot(std::abs(x) - 12, clusters.get_numbers("y_mm")[row] - 10,
                         clusters.get_numbers("z_mm")[row] + 6),
              8);
    sides.push_back(std::copysign(1, x));
  }
  EXPECT_THAT(sides, testing::UnorderedElementsAre(-1, 1));

  const io::Table correlations = io::read_table(results / "rois/correlations.tsv");
  EXPECT_THAT(correlations.get_cells("roi"), testing::ElementsAre("left_striatum", "right_striatum"));
  EXPECT_THAT(correlations.get_numbers("r"), testing::Each(testing::Gt(0.6)));
  EXPECT_THAT(correlations.get_numbers("p_corrected"), testing::Each(testing::Lt(0.01)));

  // Li and Daw's people had a mean NLL of 108.
  const std::vector<double> nll = io::read_table(results / "models/pg/parameters.tsv").get_numbers("nll");
  ASSERT_EQ(nll.size(), 20);
  EXPECT_NEAR(std::accumulate(nll.begin(), nll.end(), 0.0) / 20, 108, 5);

  // The committed tables are this very study.
  for (const char* table :
       {"participants.tsv", "sub-20/func/sub-20_task-bandit_run-4_events.tsv",
        "derivatives/fmriprep/sub-07/func/sub-07_task-bandit_run-2_desc-confounds_timeseries.tsv"})
    EXPECT_EQ(read_file(workspace / "demo/bids" / table),
              read_file(get_source_directory() / "sample_bids" / table))
        << table;
}

TEST(Demo, DetectsNoEffectUnderNull) {
  const TemporaryDirectory workspace;
  std::string simulation = read_file(get_source_directory() / "configs/simulations/li_daw.yaml");
  simulation = simulation.substr(0, simulation.find("\nbold:")) + "\nbold: {voxel_mm: 6}\n";
  run_expecting_success({"simulate", workspace.write_file("simulation.yaml", simulation), "--output",
                         workspace / "sample_bids"});
  const std::string log =
      run_expecting_success(
          {"group", workspace.write_file("configs/study.yaml",
                                         read_file(get_source_directory() / "configs/li_daw.yaml"))})
          .log;

  EXPECT_THAT(
      io::read_table(workspace / "results/conjunctions/error_clusters.tsv").get_numbers("cluster_p_perm"),
      testing::Each(testing::Not(testing::Lt(0.05))));
  EXPECT_THAT(io::read_table(workspace / "results/rois/correlations.tsv").get_cells("r"),
              testing::ElementsAre("n/a", "n/a"));
  EXPECT_THAT(log, contains_substrings({"warning", "left_striatum"}));
}

}  // namespace
}  // namespace deltabold::test
