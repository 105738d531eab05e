#include <gmock/gmock.h>

#include "tests/end_to_end/group/map_study.hpp"

namespace deltabold::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Four maps, and an atlas whose labels 4 and 9 each take 7 x 11 x 11 of their voxels.
class Atlas : public testing::Test, protected MapStudy {
 protected:
  void SetUp() override {
    write_maps("a", 4, [](int, const io::Point&) { return 0; });
    io::write_image(*this / "atlas.nii", {{2, 1, 1}, {{{-20, 0, 0, 11}, {0, 40, 0, 0}, {0, 0, 40, 0}}}},
                    std::vector<float>{4, 9});
  }
};

TEST_F(Atlas, RejectsAmbiguousLabelName) {
  write_file("atlas.tsv", "index\tname\n4\taccumbens\n9\taccumbens\n");
  EXPECT_THAT(run_expecting_error(make_command("rois: {r: {labels: atlas.nii, label: [accumbens]}}")),
              HasSubstr("label: [4, 9]"));
  run_expecting_success(
      make_command("rois: {r: {labels: atlas.nii, label: [4, 9]}, each: {labels: atlas.nii}}"));
  EXPECT_THAT(read_result_table("rois/regions.tsv").get_cells("roi"),
              ElementsAre("r", "each.accumbens_4", "each.accumbens_9"));
  EXPECT_THAT(read_result_table("rois/regions.tsv").get_numbers("n_voxels"),
              ElementsAre(14 * 121, 7 * 121, 7 * 121));
}

TEST_F(Atlas, LabelWithTwoNamesIsRejected) {
  write_file("atlas.tsv", "index\tname\n4\tcaudate\n4\tputamen\n");
  EXPECT_THAT(run_expecting_error(make_command("rois: {r: {labels: atlas.nii}}")), HasSubstr("atlas.tsv:3"));
}

TEST_F(Atlas, NamesTableThatIsNotDownloadedIsRejected) {
  std::filesystem::create_symlink(".git/annex/objects/x", *this / "atlas.tsv");
  EXPECT_THAT(run_expecting_error(make_command("rois: {r: {labels: atlas.nii}}")),
              HasSubstr("not downloaded"));
}

}  // namespace
}  // namespace deltabold::test
