#include <gmock/gmock.h>

#include "tests/analysis/cohort_inputs.hpp"

namespace deltabold::test::cohorts {
namespace {

using testing::ElementsAre;

TEST(CohortSelection, OrdersGroupsAsListedAndOmitsMissingValues) {
  const CohortSpec spec{.where = expr::Expression("age > 20"), .between = FactorSpec{"group", {"b", "a"}}};
  const Cohort cohort =
      make_cohort(spec, make_subjects(5),
                  {{"age", {"30", "18", "40", "50", "60"}}, {"group", {"a", "a", "n/a", "b", "a"}}});
  EXPECT_THAT(cohort.get_ids(), ElementsAre("sub-1", "sub-4", "sub-5"));
  EXPECT_THAT(cohort.terms.groups, ElementsAre(1, 0, 1));
  ASSERT_EQ(cohort.warnings.size(), 1);
  EXPECT_EQ(cohort.warnings[0].kind, "participant_omitted");
  EXPECT_THAT(cohort.warnings[0].scope, ElementsAre("sub-3"));
}

TEST(CohortSelection, AveragesSessionsWithinALevelAndSubtractsLevels) {
  const SourceLocation location{"study.yaml", 7};
  CohortSpec spec{.within = FactorSpec{"drug", {"on", "off"}, location}, .has_separate_sessions = true};
  const std::vector<SubjectId> subjects{
      {"sub-1", "sub-1_ses-a"}, {"sub-1", "sub-1_ses-b"}, {"sub-1", "sub-1_ses-c"}, {"sub-2", "sub-2_ses-a"}};
  const Columns columns{{"drug", {"on", "off", "on", "on"}}};
  const Cohort cohort = make_cohort(spec, subjects, columns);
  EXPECT_THAT(cohort.get_ids(), ElementsAre("sub-1"));
  const std::vector<double> values{4, 1, 8, 100};
  EXPECT_THAT(cohort.combine_values([&](std::size_t subject) { return values[subject]; }).components,
              ElementsAre(ElementsAre(5)));

  spec.has_separate_sessions = false;
  expect_error("invalid_config", location, [&] { make_cohort(spec, subjects, columns); });
}

}  // namespace
}  // namespace deltabold::test::cohorts
