#include <map>

#include "tests/end_to_end/manual/small_bids.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

/// Each result's bytes, by its path in `directory`.
std::map<std::string, std::string> read_results(const fs::path& directory) {
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory)) {
    const std::string name = entry.path().lexically_relative(directory);
    if (entry.is_regular_file() && !name.starts_with(".deltabold")) files[name] = read_file(entry.path());
  }
  return files;
}

TEST(BidsApp, ParticipantAndGroupLevelsMatchRunOutput) {
  const TemporaryDirectory workspace;
  simulate_small_bids(workspace);
  const std::string config = workspace.write_file("study.yaml", R"(
dataset: {bids: bids, preprocessed: bids/derivatives/fmriprep}
models: {q: {type: q_learning}}
designs:
  error: {events: {outcome: {onset: outcome_onset, modulators: {pe: q.pe_q}, standardise: true}}}
rois: {striatum: {sphere: [12, 10, -6], radius: 14}}
report: {viewer: false}
)");
  const std::string bids = workspace / "bids", app = workspace / "app";
  run_expecting_success({bids, app, "participant", "--participant_label", "01", "02", "--config", config});
  EXPECT_TRUE(fs::exists(workspace / "app/designs/error/sub-02"));
  EXPECT_FALSE(fs::exists(workspace / "app/designs/error/sub-03"));
  run_expecting_success(
      {"--config", config, bids, app, "participant", "--participant-label", "sub-03", "04", "--n_cpus", "1"});
  EXPECT_FALSE(fs::exists(workspace / "app/designs/error/group"));
  EXPECT_THAT(run_expecting_success({bids, app, "group", "--config", config}).log,
              contains_substrings({"first level: up to date"}));

  run_expecting_success({"run", config, "--output", workspace / "ran"});
  const auto ran = read_results(workspace / "ran");
  auto actual = read_results(app);
  EXPECT_TRUE(ran.contains("report.html"));
  EXPECT_EQ(actual.size(), ran.size());
  for (const auto& [name, bytes] : ran) EXPECT_TRUE(actual[name] == bytes) << name;
}

TEST(BidsApp, UnknownLevelErrorListsValidLevels) {
  EXPECT_THAT(run_expecting_error({"bids", "out", "subject", "--config", "study.yaml"}),
              contains_substrings({"subject", "participant,group"}));
}

}  // namespace
}  // namespace deltabold::test
