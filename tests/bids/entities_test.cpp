#include "deltabold/bids/layout.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using bids::Entities;

TEST(Entities, ParsesLegacyFmriprepNames) {
  const bids::File current_name = bids::parse_name("sub-01_task-a_run-1_desc-confounds_timeseries.tsv");
  for (const char* name :
       {"sub-01_task-a_run-1_desc-confounds_regressors.tsv", "sub-01_task-a_run-1_bold_confounds.tsv"}) {
    EXPECT_EQ(bids::parse_name(name).entities, current_name.entities) << name;
    EXPECT_EQ(bids::parse_name(name).suffix, "timeseries") << name;
  }
  const bids::File old = bids::parse_name("sub-01_task-a_bold_space-T1w_preproc.nii.gz");
  EXPECT_EQ(old.entities, (Entities{{"sub", "01"}, {"task", "a"}, {"space", "T1w"}, {"desc", "preproc"}}));
  EXPECT_EQ(old.suffix + old.extension, "bold.nii.gz");
}

TEST(Entities, RunsAreIntegersAndSubjectsAreText) {
  EXPECT_TRUE(bids::are_compatible({{"run", "01"}}, {{"run", "1"}}));
  EXPECT_FALSE(bids::are_compatible({{"run", "10"}}, {{"run", "1"}}));
  EXPECT_FALSE(bids::are_compatible({{"sub", "01"}}, {{"sub", "1"}}));
  EXPECT_TRUE(bids::has_all_entities({{"sub", "01"}, {"task", "a"}}, {{"task", "a"}}));
  EXPECT_FALSE(bids::has_all_entities({{"task", "a"}}, {{"sub", "01"}, {"task", "a"}}));
}

TEST(LabelIndex, MatchesUnambiguousIdVariants) {
  const bids::LabelIndex index({"01", "P2", "03", "003"}, "sub");
  for (const char* id : {"sub-01", "01", "1", "001"}) EXPECT_EQ(index.find_label(id), "01") << id;
  EXPECT_EQ(index.find_label("p2"), "P2");
  EXPECT_EQ(index.find_label("003"), "003");
  EXPECT_FALSE(index.find_label("3"));
  EXPECT_FALSE(index.find_label("10"));
}

TEST(Pattern, ParsesPathEntitiesAndSortsNaturally) {
  const TemporaryDirectory directory;
  for (const char* name :
       {"p7/p7 block10.csv", "p7/p7 block2.csv", "p7/p8 block1.csv", "p7/p7 block2.csv.bak"})
    directory.write_file(name, "");
  const std::vector<bids::File> files =
      bids::match_pattern(directory / "p{subject}/p{subject} block{run}.csv", {});
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].entities, (Entities{{"sub", "7"}, {"run", "2"}}));
  EXPECT_EQ(files[1].entities, (Entities{{"sub", "7"}, {"run", "10"}}));
}

}  // namespace
}  // namespace deltabold::test
