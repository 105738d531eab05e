#include <boost/math/distributions/fisher_f.hpp>
#include <regex>

#include "deltabold/stats/classical.hpp"
#include "tests/end_to_end/learning/tables.hpp"
#include "tests/support/real_config.hpp"

namespace deltabold::test {
namespace {

using testing::Each;

struct Example {
  std::string task;
  std::string summary;
  std::string model;
};

/// Checks each p against the tail of the F distribution. The square of t has 1 numerator degree of freedom.
void expect_p_values_match_statistics(const io::Table& tests) {
  ASSERT_GT(tests.get_row_count(), 0);
  for (std::size_t row = 0; row < tests.get_row_count(); ++row) {
    const auto get_number = [&](const char* column) { return tests.get_numbers(column)[row]; };
    const bool is_omnibus = !std::isnan(get_number("f"));
    const double f = is_omnibus ? get_number("f") : std::pow(get_number("estimate") / get_number("se"), 2);
    const boost::math::fisher_f distribution(is_omnibus ? get_number("df1") : 1, get_number("df"));
    const double expected = cdf(complement(distribution, f));
    EXPECT_NEAR(get_number("p"), expected, 1e-8 * expected) << tests.get_cells("measure")[row];
  }
}

class ShippedTask : public testing::TestWithParam<Example> {};

TEST_P(ShippedTask, SimulatesFitsAndMakesRegressors) {
  const Example& example = GetParam();
  const Workspace workspace;
  std::filesystem::copy(get_shipped_config(""), workspace / "configs",
                        std::filesystem::copy_options::recursive);
  const std::string simulation = "configs/simulations/" + example.task + ".yaml";
  // Fewer participants than shipped, to save time.
  workspace.write_file(simulation, std::regex_replace(read_file(workspace / simulation),
                                                      std::regex("count: \\d+"), "count: 3"));
  run_expecting_success({"simulate", workspace / simulation});
  run_expecting_success(
      {"regressors", workspace / ("configs/tasks/" + example.task + ".yaml"), "--output", workspace / "out"});
  // The generating model's simulations correlate with the observed cell means, each of few trials.
  const io::Table cells = workspace.read_result("behaviour/" + example.summary + ".tsv");
  EXPECT_GT(stats::compute_pearson(cells.get_numbers("observed"), cells.get_numbers(example.model)).r, 0.5);
  expect_p_values_match_statistics(workspace.read_result("statistics/tests.tsv"));
  EXPECT_FALSE(std::filesystem::is_empty(workspace / "out/designs"));
}

INSTANTIATE_TEST_SUITE_P(
    Tasks, ShippedTask,
    testing::Values(Example{"bandit", "stay", "pg"}, Example{"selection", "transfer", "opal"},
                    Example{"gain_loss", "transfer", "hybrid"}, Example{"clock", "responsetime", "frank"},
                    Example{"gonogo", "pressing", "m4"}, Example{"rlwm", "learning", "rlwm"}),
    [](const auto& test) { return test.param.task; });

TEST(RealConfigs, LoadTheirDataUnchanged) {
  SKIP_WITHOUT(get_real_data_path("behaviour"));
  const Workspace workspace;
  for (const auto& [name, participants] : std::map<std::string, std::string>{{"cavanagh2019", "122"},
                                                                             {"collins2014", "85"},
                                                                             {"guitartmasip2012", "30"},
                                                                             {"hallquist", "36"},
                                                                             {"palminteri2017", "20"},
                                                                             {"sugawara2021", "143"}}) {
    EXPECT_THAT(run_expecting_success({"check", copy_real_config(name, workspace)}).log,
                contains_substrings({participants + " participants", "no problems"}));
  }
}

void expect_recovery(const Workspace& workspace) {
  const io::Table confusion = workspace.read_result("recovery/confusion.tsv");
  EXPECT_GE(find_cell(confusion, {{"group", "values"}, {"model", "counterfactual_q"}}, "best_bic"), 0.7);
  EXPECT_GE(find_cell(confusion, {{"group", "policy"}, {"model", "policy_gradient"}}, "best_bic"), 0.7);
  const io::Table recovery = workspace.read_result("recovery/parameter_recovery.tsv");
  for (const char* parameter : {"alpha_unchosen", "kappa"}) {
    EXPECT_GT(find_cell(recovery, {{"parameter", parameter}}, "r"), 0.7) << parameter;
    EXPECT_GE(find_cell(recovery, {{"parameter", parameter}}, "coverage"), 0.8) << parameter;
  }
}

TEST(Recover, RecoversLiAndDawModelsOnSimulatedAndReplayedTrials) {
  const Workspace workspace;
  const std::string shipped_config = read_file(get_shipped_config("simulations/bandit.yaml"));
  const std::string agents = shipped_config.substr(shipped_config.find("\nagents:"));
  for (const std::string& source : {std::string("task: {name: bandit}"), format_cohort_dataset()}) {
    SCOPED_TRACE(source);
    workspace.run_command(source + agents, "recover");
    expect_recovery(workspace);
  }
}

TEST(Recover, GivesNoCoverageWithoutIntervals) {
  const Workspace workspace;
  workspace.run_command(
      "task: {name: bandit, runs: 1}\nagents: {a: {type: q_learning, count: 3}}\n"
      "models: {q: {type: q_learning, intervals: false}}",
      "recover");
  EXPECT_THAT(workspace.read_result("recovery/parameter_recovery.tsv").get_cells("coverage"),
              testing::ElementsAre("n/a", "n/a"));
}

TEST(Simulate, RejectsModelIncompatibleWithTask) {
  EXPECT_THAT(Workspace().expect_input_error("task: {name: clock}\nagents: {a: {type: rlwm}}", "simulate"),
              contains_substrings({"study.yaml:3", "cannot play"}));
}

}  // namespace
}  // namespace deltabold::test
