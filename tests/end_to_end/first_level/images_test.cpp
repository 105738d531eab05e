#include <sys/resource.h>

#include <cstring>

#include "tests/end_to_end/first_level/small_study.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

/// Where the NIfTI-1 standard puts some fields of the header, in bytes.
enum Field : std::size_t {
  dim = 40,
  datatype = 70,
  vox_offset = 108,
  scl_slope = 112,
  scl_inter = 116,
  qform_code = 252,
  sform_code = 254,
  qoffset_x = 268,
  srow_x = 280,
  magic = 344,
  first_voxel = 352,
};

template <class T>
std::string patch_bytes(std::string bytes, std::size_t at, T value) {
  std::memcpy(&bytes[at], &value, sizeof value);
  return bytes;
}

template <class T>
T read_field(const fs::path& image, std::size_t at) {
  T value{};
  io::ByteReader(image).read_at_offset(at, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

class Images : public FirstLevel {
 protected:
  /// The bytes of a plain NIfTI file.
  std::string encode_nifti(const std::vector<float>& values, std::optional<double> int16_step = {}) const {
    io::ImageWriter image(temporary_directory / "made.nii", grid,
                          {values.size() / grid.size(), {}, int16_step});
    image.write_volumes(values);
    image.close();
    return read_file(temporary_directory / "made.nii");
  }

  std::string compress_bytes(const std::string& bytes) const {
    io::ByteWriter file(temporary_directory / "made.gz", true);
    file.write_bytes(std::as_bytes(std::span(bytes)));
    file.close();
    return read_file(temporary_directory / "made.gz");
  }

  void write_runs(const std::function<std::string(int)>& bytes_of) const {
    for (const int run : {1, 2})
      temporary_directory.write_file(fmt::format("sub-01_run-{}.nii.gz", run), compress_bytes(bytes_of(run)));
  }
};

TEST_F(Images, SlopeOfZeroOrNanMeansUnscaledInRunsAndMasks) {
  temporary_directory.write_file(
      "mask.nii", patch_bytes(encode_nifti(std::vector<float>(grid.size(), 1)), scl_slope, NAN));
  write_runs(
      [&](int run) { return patch_bytes(encode_nifti(simulate_run(run)), scl_slope, run == 1 ? 0 : NAN); });
  run_expecting_success(make_command({.first_level = "mask: mask.nii, scaling: none, combine: mean"}));
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], (10 + 20) / 2.0, 0.6);  // three standard errors
}

TEST_F(Images, ScaleSlopeAndInterceptAreAppliedAndNotCopiedToMaps) {
  write_runs([&](int run) {
    std::vector<float> values = simulate_run(run);
    for (float& value : values) value -= 300;
    return patch_bytes(encode_nifti(values, 0.125), scl_inter, 300.0F);
  });
  run_expecting_success(make_command());
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
  EXPECT_EQ(read_field<std::int16_t>(get_map_file("a", "t"), datatype), 16);  // float32
  EXPECT_EQ(read_field<float>(get_map_file("a", "t"), scl_slope), 1);
  EXPECT_EQ(read_field<float>(get_map_file("a", "t"), scl_inter), 0);
}

TEST_F(Images, SformTakesPrecedenceOverQformAndMapsStoreBoth) {
  for (const std::int16_t code : {2, 0}) {
    write_runs([&](int run) {
      return patch_bytes(patch_bytes(encode_nifti(simulate_run(run)), qoffset_x, 40.0F), sform_code, code);
    });
    EXPECT_EQ(run_expecting_success(make_command()).log.find("disagree") != std::string::npos, code != 0);
    EXPECT_EQ(read_field<float>(get_map_file("a", "t"), qoffset_x), code != 0 ? -15 : 40);
    EXPECT_EQ(read_field<float>(get_map_file("a", "t"), srow_x + 12), code != 0 ? -15 : 40);
  }
}

TEST_F(Images, UnorientedImagesGiveUnorientedMapsWithoutMaskResampling) {
  write_runs([&](int run) {
    return patch_bytes(encode_nifti(simulate_run(run)), qform_code, std::int32_t{0});
  });  // both codes
  run_expecting_success(make_command());
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
  EXPECT_EQ(read_field<std::int32_t>(get_map_file("a", "t"), qform_code), 0);
  io::write_image(temporary_directory / "roi.nii", {{2, 2, 2}}, std::vector<float>(8, 1));
  EXPECT_THAT(run_expecting_error(make_command({.first_level = "mask: roi.nii"})),
              AllOf(HasSubstr("roi.nii"), HasSubstr("grid")));
}

TEST_F(Images, LowIntensityVoxelIsFittedUnlessImplicitMaskIsSet) {
  for (const int run : {1, 2}) {
    std::vector<float> values = simulate_run(run);
    for (std::size_t scan = 0; scan < scans; ++scan) values[scan * grid.size() + active_voxel] /= 2;
    write_bold("01", run, values);
  }
  run_expecting_success(make_command());
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
  run_expecting_success(make_command({.first_level = "implicit_mask: true"}));
  EXPECT_TRUE(std::isnan(read_map("a", "effect")[active_voxel]));
}

TEST_F(Images, GridsMatchWithinRoundingTolerance) {
  io::Grid rounded = grid;
  rounded.affine[0][3] += 1e-3;
  write_bold("01", 2, simulate_run(2), rounded);
  run_expecting_success(make_command());
  EXPECT_NEAR(read_map("a", "effect")[active_voxel], 2, 0.08);
}

TEST_F(Images, RejectsGridMismatchBetweenSubjectsBeforeFitting) {
  io::Grid mirrored = grid;
  mirrored.affine[0] = {-3, 0, 0, 12};
  for (const std::string subject : {"02", "03"}) {
    write_events(subject, 1, true);
    write_bold(subject, 1, simulate_run(1), subject == "02" ? grid : mirrored);
  }
  std::vector<std::string> arguments = make_command();
  arguments[0] = "run";
  EXPECT_THAT(run_expecting_error(arguments), AllOf(HasSubstr("sub-03_run-1.nii.gz"), HasSubstr("grid")));
  EXPECT_FALSE(exists(temporary_directory / "out"));
  run_expecting_success(make_command());
}

TEST_F(Images, HeaderAndImagePairsAndManyGzipMembersGiveTheSameMaps) {
  run_expecting_success(make_command());
  const std::string expected = read_file(get_map_file("a", "t"));
  for (const int run : {1, 2}) {
    const std::string bytes = encode_nifti(simulate_run(run));
    temporary_directory.write_file(
        fmt::format("s01_r{}.hdr", run),
        patch_bytes(patch_bytes(bytes.substr(0, 348), vox_offset, 0.0F), magic + 1, 'i'));
    temporary_directory.write_file(fmt::format("s01_r{}.img", run), bytes.substr(first_voxel));
    temporary_directory.write_file(fmt::format("s01_r{}.nii.gz", run),
                                   compress_bytes(bytes.substr(0, 99)) +
                                       compress_bytes(bytes.substr(99, 70'001)) +
                                       compress_bytes(bytes.substr(70'100)));
  }
  for (const std::string extension : {"hdr", "img", "nii.gz"}) {
    run_expecting_success(make_command({.bold = "s{subject}_r{run}." + extension}, {"--force"}));
    EXPECT_EQ(read_file(get_map_file("a", "t")), expected) << extension;
  }
}

TEST_F(Images, CorruptAbsentOrOversizedImageIsRejectedByName) {
  const fs::path image = temporary_directory / "sub-01_run-2.nii.gz";
  const auto expect_error = [&](const char* cause) {
    EXPECT_THAT(run_expecting_error(make_command()),
                AllOf(HasSubstr("sub-01_run-2.nii.gz"), HasSubstr(cause)));
    EXPECT_FALSE(exists(get_map_file("a", "t")));
  };
  std::string bytes = read_file(image);
  bytes[bytes.size() / 2] ^= 4;
  temporary_directory.write_file(image.string(), bytes);
  expect_error("corrupt");
  temporary_directory.write_file(image.string(),
                                 compress_bytes(patch_bytes(encode_nifti(simulate_run(2)), dim + 2,
                                                            std::array<std::int16_t, 3>{513, 512, 512})));
  expect_error("over the limit");
  fs::remove(image);
  fs::create_symlink("../.git/annex/objects/xx/MD5E-s1.nii.gz", image);
  expect_error("downloaded");
}

TEST_F(Images, SmallMaskInLargeImageNeedsLittleMemory) {
  io::Grid large = grid;
  large.shape = {128, 128, 128};
  const std::vector<float> small = simulate_run(1);
  std::vector<float> volume(large.size());
  io::ImageWriter image(temporary_directory / "large-01_1.nii.gz", large, {.volume_count = scans});
  for (std::size_t scan = 0; scan < scans; ++scan) {
    for (std::size_t i = 0; i < grid.size(); ++i)
      volume[large.get_index(grid.get_voxel(i))] = small[scan * grid.size() + i];
    image.write_volumes(volume);
  }
  image.close();
  fs::remove(temporary_directory / "sub-01_run-2.tsv");
  temporary_directory.write_file("mask.nii", encode_nifti(std::vector<float>(grid.size(), 1)));
  run_expecting_success(make_command(
      {.first_level = "mask: mask.nii", .bold = "large-{subject}_{run}.nii.gz"}, {"--threads", "2"}));
  EXPECT_NEAR(read_map("a", "effect")[large.get_index(grid.get_voxel(active_voxel))], 2,
              0.12);  // three standard errors
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  EXPECT_LT(usage.ru_maxrss * 1024,
            scans * large.size() * sizeof(float) * 2 / 3);  // leaves room for sanitizers
}

}  // namespace
}  // namespace deltabold::test
