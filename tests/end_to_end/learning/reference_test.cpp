#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/learning/tables.hpp"

namespace deltabold::test {
namespace {

/// Runs a worked case under the built-in model or a rules file, and compares every number.
void expect_case(const std::string& name, const std::string& rules = "") {
  const std::filesystem::path directory = get_reference_path("models/" + name);
  const auto about = nlohmann::json::parse(std::ifstream(directory / "parameters.json"));
  io::Table trials = io::read_table(directory / "trials.tsv");
  const Workspace workspace;
  trials.set_column("run", std::vector<std::string>(trials.get_row_count(), "1"));
  workspace.write_file("sub-01.tsv", io::to_tsv(trials));
  const std::string model = rules.empty() ? "type: " + about["model"].dump() : "rules: '" + rules + "'";
  workspace.run_command(
      fmt::format("dataset: {{events: 'sub-{{subject}}.tsv'}}\nmodels: {{m: {{{}, parameters: {}}}}}", model,
                  about["parameters"].dump()));

  const io::Table actual = workspace.read_result("latents/sub-01/sub-01_run-1_desc-latents_events.tsv");
  const io::Table expected = io::read_table(directory / "latents.tsv");
  for (const std::string& signal : expected.get_names()) {
    if (signal != "trial")
      expect_near_values(actual.get_numbers("m." + signal), expected.get_numbers(signal), signal);
  }
  const io::Table fit = workspace.read_result("models/m/parameters.tsv");
  expect_near_values(fit.get_numbers("nll"), {-about["log_likelihood"].get<double>()}, "nll");
  EXPECT_EQ(fit.get_numbers("n_trials").front(), about["n_scored"]);
}

std::vector<std::string> list_case_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(get_reference_path("models"))) {
    if (std::filesystem::exists(entry.path() / "latents.tsv")) names.push_back(entry.path().filename());
  }
  return names;
}

TEST(Reference, AllWorkedCasesMatchThroughCommandLine) {
  ASSERT_EQ(list_case_names().size(), 18);
  for (const std::string& name : list_case_names()) {
    SCOPED_TRACE(name);
    expect_case(name);
  }
}

TEST(Reference, RulesFileGivesSignalsOfCounterfactualQ) {
  expect_case("counterfactual_q", get_shipped_config("models/counterfactual_q.yaml"));
  expect_case("counterfactual_q_pairs", get_shipped_config("models/counterfactual_q.yaml"));
}

TEST(Reference, SearchReachesEveryBestKnownFitOfCohort) {
  const Workspace workspace;
  workspace.run_command(
      format_cohort_dataset() +
          "models:\n  q: {type: counterfactual_q, method: ml}\n  pg: {type: policy_gradient, method: ml}\n" +
          "  custom: {method: ml, rules: '" + get_shipped_config("models/counterfactual_q.yaml") + "'}",
      "fit");
  const io::Table known = io::read_table(get_reference_path("models/cohort_policy_gradient/best_fits.tsv"));
  for (const auto& [name, type] : std::map<std::string, std::string>{
           {"q", "counterfactual_q"}, {"custom", "counterfactual_q"}, {"pg", "policy_gradient"}}) {
    const std::vector<double> nll =
        workspace.read_result("models/" + name + "/parameters.tsv").get_numbers("nll");
    ASSERT_EQ(nll.size(), 20);
    for (std::size_t subject = 1; subject <= nll.size(); ++subject) {
      const double best = find_cell(known, {{"subject", std::to_string(subject)}, {"model", type}}, "nll");
      EXPECT_LT(nll[subject - 1], best + 0.01) << name << " of subject " << subject;
    }
  }
  const io::Table comparison = workspace.read_result("models/comparison.tsv");
  EXPECT_GT(find_cell(comparison, {{"model", "pg"}}, "protected_exceedance"), 0.99);
  EXPECT_NEAR(find_cell(comparison, {{"model", "custom"}}, "bic"),
              find_cell(comparison, {{"model", "q"}}, "bic"), 1e-4);
}

TEST(Reference, ModelsPageIsCurrent) {
  EXPECT_EQ(read_file(get_source_directory() / "docs/models.md"),
            run_expecting_success({"models", "all"}).out)
      << "run: build/deltabold models all > docs/models.md";
}

}  // namespace
}  // namespace deltabold::test
