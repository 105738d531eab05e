#include <cstring>

#include "deltabold/io/gzip.hpp"
#include "tests/end_to_end/first_level/small_study.hpp"

// The offsets and codes are those of the NIfTI-1 standard.
namespace deltabold::test {
namespace {

struct RawHeader {
  float first_parameter = 0, second_parameter = 0;
  std::int16_t intent_code = 0, qform_code = 0, sform_code = 0;
};

RawHeader read_raw_header(const std::filesystem::path& path) {
  std::array<std::byte, 348> bytes{};
  io::ByteReader(path).read_at_offset(0, bytes);
  RawHeader header;
  std::memcpy(&header.first_parameter, &bytes[56], 4);
  std::memcpy(&header.second_parameter, &bytes[60], 4);
  std::memcpy(&header.intent_code, &bytes[68], 2);
  std::memcpy(&header.qform_code, &bytes[252], 2);
  std::memcpy(&header.sform_code, &bytes[254], 2);
  return header;
}

TEST_F(FirstLevel, StatisticMapsStoreIntentAndDegreesOfFreedom) {
  run_expecting_success(make_command({.design = "contrasts: {any: [a, a + a, b]}"}));
  // Each run has 100 scans, a constant, three cosines and two regressors.
  EXPECT_THAT(read_raw_header(get_map_file("a", "t")), testing::FieldsAre(188, 0, 3, 2, 2));
  EXPECT_THAT(read_raw_header(get_map_file("any", "F")), testing::FieldsAre(2, 188, 4, 2, 2));
  EXPECT_EQ(read_raw_header(get_map_file("a", "z")).intent_code, 5);
}

TEST_F(FirstLevel, ShearedTransformIsWrittenAsSformOnly) {
  io::Grid sheared = grid;
  sheared.affine[0][1] = 0.6;
  for (const int run : {1, 2}) write_bold("01", run, simulate_run(run), sheared);
  EXPECT_THAT(run_expecting_success(make_command()).log, testing::Not(testing::HasSubstr("qform")));
  EXPECT_EQ(read_raw_header(get_map_file("a", "t")).qform_code, 0);
  EXPECT_TRUE(io::read_header(get_map_file("a", "t")).grid.is_same_grid(sheared));
}

TEST_F(FirstLevel, EveryImageHasSpatialReference) {
  run_expecting_success(make_command(
      {.first_level = "save: [betas]", .dataset = "space: MNI152NLin6Asym", .top = "export: [fsl]"}));
  int count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(temporary_directory / "out/designs")) {
    if (entry.path().extension() != ".gz") continue;
    const std::filesystem::path path =
        std::filesystem::path(entry.path()).replace_extension().replace_extension(".json");
    EXPECT_THAT(nlohmann::json::parse(read_file(path))["SpatialReference"].get<std::string>(),
                testing::EndsWith("tpl-MNI152NLin6Asym"))
        << path;
    ++count;
  }
  EXPECT_EQ(count, 14);
}

TEST_F(FirstLevel, EveryExportUsesMaskOfFirstLevel) {
  std::vector<float> given(grid.size());
  given[active_voxel] = given[inactive_voxel] = 1;
  io::write_image(temporary_directory / "given.nii", grid, given);
  for (const std::string settings : {"", "mask: given.nii"}) {
    run_expecting_success(
        make_command({.first_level = settings, .top = "export: [spm, fsl, afni, nilearn]"}));
    const std::filesystem::path exports = temporary_directory / "out/designs/main/export";
    for (const char* package : {"spm", "fsl", "afni", "nilearn"})
      EXPECT_EQ(read_image_values(exports / package / "sub-01/sub-01_mask.nii.gz"),
                read_image_values(get_subject_path("sub-01_mask.nii.gz")));
    EXPECT_THAT(read_file(exports / "spm/sub-01/sub_01_batch.m"),
                testing::AllOf(testing::HasSubstr("spec.mthresh = -Inf"),
                               testing::HasSubstr("'sub-01_mask.nii.gz'")));
    EXPECT_THAT(read_file(exports / "fsl/sub-01/sub-01_run-1_design.fsf"),
                testing::ContainsRegex("alternative_mask[^\n]*fsl/sub-01/sub-01_mask"));
  }
  EXPECT_EQ(read_image_values(get_subject_path("sub-01_mask.nii.gz")), given);
}

}  // namespace
}  // namespace deltabold::test
