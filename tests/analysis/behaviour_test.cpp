#include "deltabold/analysis/fit/behaviour_simulation.hpp"
#include "deltabold/analysis/fit/stored_latents.hpp"
#include "tests/analysis/bias_model.hpp"

namespace deltabold::analysis {
namespace {

using expr::Expression;
using testing::ElementsAre;
using testing::Pair;

/// Subject i chooses option 1 on the first i + 1 of 4 trials. The trials form two blocks.
expr::Scope make_choice_scope(std::size_t subject) {
  std::vector<double> choices(4, 2);
  std::fill_n(choices.begin(), subject + 1, 1);
  return make_column_scope({{"choice", choices}, {"block", {1, 1, 2, 2}}, {"age", {20, 20, 20, 20}}});
}

BehaviourSpec make_behaviour_spec(const std::string& mean) {
  return {.name = "b", .location = {"study.yaml", 9}, .mean = Expression(mean), .by = {Expression("block")}};
}

class BehaviourSimulation : public testing::Test {
 protected:
  /// The model always chooses option 2.
  BehaviourResult simulate_mean(const std::string& mean) {
    ModelSpec spec = make_bias_spec({1, 2, 3}, 4);
    spec.simulation_count = 2;
    const FittedModel model{&spec, {{-50}, {-50}, {-50}}};
    const std::vector<SubjectId> subjects = make_subject_ids("aab");
    return simulate_behaviour(summarise_behaviour(make_behaviour_spec(mean), 3, make_choice_scope),
                              {subjects,
                               {&model, 1},
                               make_choice_scope,
                               [](const std::string&) { return std::vector<std::string>(); }},
                              diagnostics_);
  }

  Diagnostics diagnostics_;
};

TEST(ObservedBehaviour, HasMeasureOverallAndPerLevel) {
  NamedValues measures;
  summarise_behaviour(make_behaviour_spec("choice == 1"), 3, make_choice_scope).append_measures(measures);
  EXPECT_THAT(measures,
              ElementsAre(Pair("b", ElementsAre(0.25, 0.5, 0.75)), Pair("b.1", ElementsAre(0.5, 1, 1)),
                          Pair("b.2", ElementsAre(0, 0, 0.5))));
}

TEST(ObservedBehaviour, CountsTrialsWithEqualValues) {
  BehaviourSpec spec = make_behaviour_spec("count");
  spec.count = {Expression("choice")};
  NamedValues measures;
  summarise_behaviour(spec, 1, make_choice_scope).append_measures(measures);
  // The counts are 1, 1, 2 and 3.
  EXPECT_THAT(measures.at(2), Pair("b.2", ElementsAre(2.5)));
}

TEST_F(BehaviourSimulation, ReplacesResponsesAndAveragesSessions) {
  const BehaviourResult result = simulate_mean("choice == 1");
  EXPECT_THAT(result.sources, ElementsAre("observed", "m"));
  EXPECT_THAT(result.subjects.at(0).means, ElementsAre(0.5, 0));
  // In block 1, the participants' means are 0.75 and 1.
  EXPECT_EQ(result.means.at(0).n, 2);
  EXPECT_DOUBLE_EQ(result.means.at(0).mean, 0.875);
  EXPECT_DOUBLE_EQ(result.means.at(0).sem, 0.125);
  EXPECT_TRUE(diagnostics_.get_warnings().empty());
}

TEST_F(BehaviourSimulation, WarnsIfNoColumnIsSimulated) {
  EXPECT_THAT(simulate_mean("age").subjects.at(0).means, ElementsAre(20, testing::IsNan()));
  ASSERT_EQ(diagnostics_.get_warnings().size(), 1);
  EXPECT_EQ(diagnostics_.get_warnings()[0].kind, "behaviour_not_simulated");
  EXPECT_EQ(diagnostics_.get_warnings()[0].location.line, 9);
}

TEST(SummariseLevels, KeepsOrderOfAppearanceAndOmitsMissingValues) {
  const std::vector<std::string> labels{"z", "a", "z", "a"};
  const std::vector<BehaviourMeanRow> rows =
      summarise_levels("m", labels, std::vector{1.0, 5.0, 3.0, not_available});
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].labels, ElementsAre("z"));
  EXPECT_DOUBLE_EQ(rows[0].mean, 2);
  EXPECT_DOUBLE_EQ(rows[0].sem, 1);
  EXPECT_EQ(rows[1].n, 1);
}

TEST(StoredLatents, MatchSignalWithLargestAbsoluteCorrelation) {
  const NamedValues signals{{"m.q", {1, 3, 2, 4}}, {"m.pe", {-1, -2, -3, -4}}, {"other.pe", {1, -1, -1, 1}}};
  const std::vector<std::vector<double>> stored{{1, 2, 3, 4}, {}};
  const StoredLatentMatch match =
      find_matching_signal("rpe", stored, {signals, signals}, "m").value_or(StoredLatentMatch());
  EXPECT_EQ(match.signal, "m.pe");
  EXPECT_NEAR(match.median_r, -1, 1e-12);
  EXPECT_EQ(match.max_difference, 8);
  EXPECT_EQ(match.rows.at(0).n_trials, 4);
  EXPECT_EQ(match.rows.at(1).n_trials, 0);
  EXPECT_FALSE(find_matching_signal("rpe", stored, {signals, signals}, "other"));
  EXPECT_TRUE(has_latent_name("RPE_chosen"));
  EXPECT_FALSE(has_latent_name("speed"));
}

}  // namespace
}  // namespace deltabold::analysis
