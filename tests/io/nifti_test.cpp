#include "deltabold/io/nifti.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "deltabold/core/error.hpp"
#include "deltabold/core/random.hpp"
#include "tests/support/files.hpp"

namespace deltabold::io {
namespace {

namespace fs = std::filesystem;
using test::capture_input_error;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

// Byte offsets in the NIfTI-1 header, from the standard.
constexpr int dim_at = 40, datatype_at = 70, tr_at = 92, slope_at = 112, units_at = 123, qform_code_at = 252,
              sform_code_at = 254, srow_at = 280, data_at = 352;

const Grid oblique{{7, 6, 5}, {{{-2, 0, 0, 30}, {0, 2.4, -2.4, -20}, {0, 1.8, 3.2, 5}}}, 4};

std::string read_bytes(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

template <class Value>
std::string patch_bytes(std::string bytes, int offset, Value value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
  return bytes;
}

class Nifti : public testing::Test {
 protected:
  Nifti() : values(oblique.size() * 4) {
    Random(1, "nifti").fill_normal(values);
    write_image(temporary_directory / "plain.nii", oblique, values);
    plain = read_bytes(temporary_directory / "plain.nii");
  }

  std::string compress_bytes(std::string_view bytes) const {
    ByteWriter writer(temporary_directory / "member.gz", true);
    writer.write_bytes(std::as_bytes(std::span(bytes)));
    writer.close();
    return read_bytes(temporary_directory / "member.gz");
  }
  Image read_edited_image(const std::string& bytes) const {
    return read_image(temporary_directory.write_file("edited.nii", bytes));
  }
  Header read_edited_header(const std::string& bytes) const {
    return read_header(temporary_directory.write_file("edited.nii", bytes));
  }
  std::string capture_read_error(const std::string& bytes) const {
    return capture_input_error([&] { read_edited_image(bytes); });
  }
  template <class Stored>
  float read_first_value(std::int16_t datatype, Stored value) const {
    const std::string typed = patch_bytes(plain, datatype_at, datatype) + std::string(plain.size(), '\0');
    return read_edited_image(
               patch_bytes(patch_bytes(typed, data_at, value), slope_at, std::array{2.0F, 1.0F}))
        .values[0];
  }

  test::TemporaryDirectory temporary_directory;
  std::vector<float> values;
  std::string plain;
};

void expect_as_nibabel(const Image& image, const nlohmann::json& expected) {
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_EQ(image.grid.shape[axis], expected["shape"][axis]);
    // Headers hold single precision.
    EXPECT_THAT(image.grid.affine[axis],
                Pointwise(testing::DoubleNear(1e-5), expected["affine"][axis].get<std::vector<double>>()));
  }
  EXPECT_EQ(image.grid.is_oriented(), expected["qform_code"] != 0 || expected["sform_code"] != 0);
  double sum = 0;
  for (const float value : image.values) sum += std::isnan(value) ? 0 : value;
  EXPECT_NEAR(sum, expected["sum"], 1e-6 * std::abs(sum));
  EXPECT_EQ(std::ranges::count_if(image.values, [](float value) { return std::isnan(value); }),
            expected["n_nan"]);
  for (const auto& sample : expected["samples"]) {
    const std::vector<int> at = sample["index"];
    const float value =
        image.get_volume(at.size() > 3 ? at[3] : 0)[image.grid.get_index({at[0], at[1], at[2]})];
    EXPECT_THAT(value,
                testing::NanSensitiveFloatEq(sample["value"].is_null() ? NAN : sample["value"].get<float>()));
  }
}

TEST(RealNifti, MatchesNibabelForEveryFile) {
  SKIP_WITHOUT(test::get_real_data_path("nifti"));
  const auto files = nlohmann::json::parse(read_bytes(test::get_real_data_path("nifti/expected.json")));
  for (const auto& file : files.items()) {
    SCOPED_TRACE(file.key());
    const fs::path path = test::get_real_data_path("nifti/" + file.key());
    if (file.key().ends_with("dconn.nii")) {
      EXPECT_THAT(capture_input_error([&] { read_image(path); }), HasSubstr("CIFTI"));
    } else {
      expect_as_nibabel(read_image(path), file.value());
    }
  }
  EXPECT_EQ(read_image(test::get_real_data_path("nifti/nifti1/minimal.img.gz")).values,
            read_image(test::get_real_data_path("nifti/nifti1/minimal.nii")).values);
}

TEST_F(Nifti, RoundTripsWithEqualSformAndQform) {
  values[3] = NAN;
  write_image(temporary_directory / "é b.nii.gz", oblique, values);
  EXPECT_THAT(read_image(temporary_directory / "é b.nii.gz").values,
              Pointwise(testing::NanSensitiveFloatEq(), values));
  EXPECT_TRUE(read_edited_header(plain).grid.is_same_grid(oblique));
  EXPECT_EQ(read_edited_header(plain).grid.space_code, 4);
  EXPECT_FALSE(read_edited_header(plain).forms_disagree);
  EXPECT_TRUE(
      read_edited_header(patch_bytes<std::int16_t>(plain, sform_code_at, 0)).grid.is_same_grid(oblique));
}

TEST_F(Nifti, ScaledInt16IsWithinHalfStepAndKeepsItsTr) {
  ImageWriter writer(temporary_directory / "a.nii.gz", oblique,
                     {.volume_count = 4, .tr = 0.8, .int16_step = 0.01});
  writer.write_volumes(values);
  writer.close();
  EXPECT_THAT(read_image(temporary_directory / "a.nii.gz").values,
              Pointwise(testing::FloatNear(0.00501F), values));
  EXPECT_EQ(read_header(temporary_directory / "a.nii.gz").tr, 0.8);
}

TEST_F(Nifti, AxisTooLongForVersionOneIsWrittenAsVersionTwo) {
  const std::vector<float> series(40'000, 3);
  write_image(temporary_directory / "long.nii.gz", {{1, 1, 1}}, series);
  EXPECT_EQ(read_image(temporary_directory / "long.nii.gz").values, series);
}

TEST_F(Nifti, EveryRealTypeIsScaled) {
  EXPECT_THAT(
      (std::array{read_first_value<std::uint8_t>(2, 200), read_first_value<std::int8_t>(256, -100),
                  read_first_value<std::uint16_t>(512, 60000), read_first_value<std::int16_t>(4, -30000),
                  read_first_value<std::uint32_t>(768, 70000), read_first_value<std::int32_t>(8, -70000),
                  read_first_value<std::uint64_t>(1280, 5), read_first_value<std::int64_t>(1024, -5),
                  read_first_value<float>(16, 0.25F), read_first_value<double>(64, -0.25)}),
      ElementsAre(401, -199, 120001, -59999, 140001, -139999, 11, -9, 1.5, 0.5));
}

TEST_F(Nifti, SlopeOfZeroOrNanMeansUnscaled) {
  for (const float slope : {0.0F, NAN}) {
    EXPECT_EQ(read_edited_image(patch_bytes(plain, slope_at, std::array{slope, 7.0F})).values, values);
  }
}

TEST_F(Nifti, MissingTrStaysMissingAndMillisecondsBecomeSeconds) {
  EXPECT_EQ(read_edited_header(plain).tr, std::nullopt);
  EXPECT_EQ(read_edited_header(patch_bytes(patch_bytes<char>(plain, units_at, 10), tr_at, 0.0F)).tr,
            std::nullopt);
  EXPECT_EQ(read_edited_header(patch_bytes(patch_bytes<char>(plain, units_at, 18), tr_at, 720.0F)).tr, 0.72);
}

TEST_F(Nifti, SformTakesPrecedenceAndConflictIsDetected) {
  const Header shifted = read_edited_header(patch_bytes(plain, srow_at + 12, 40.0F));
  EXPECT_EQ(shifted.grid.affine[0][3], 40);
  EXPECT_TRUE(shifted.forms_disagree);
  EXPECT_FALSE(read_edited_header(patch_bytes<std::int32_t>(plain, qform_code_at, 0)).grid.is_oriented());
}

TEST_F(Nifti, GzipMembersMaySplitFileAnywhere) {
  Random random(2, "members");
  for (int trial = 0; trial < 20; ++trial) {
    std::string members = compress_bytes("");
    for (std::size_t done = 0, length = 0; done < plain.size(); done += length) {
      length = 1 + random.draw_index(1500);
      members += compress_bytes(plain.substr(done, length));
    }
    EXPECT_EQ(read_edited_image(members + std::string(trial, '\0')).values, values);
  }
}

TEST_F(Nifti, SeriesOfFilesStreamsAsOneRun) {
  std::vector<fs::path> paths;
  for (std::size_t scan = 0; scan < 4; ++scan) {
    paths.push_back(temporary_directory / (std::to_string(scan) + (scan % 2 == 0 ? ".nii" : ".nii.gz")));
    write_image(paths.back(), oblique, std::span(values).subspan(scan * oblique.size(), oblique.size()));
  }
  EXPECT_EQ(read_series_header(paths).volume_count, 4);
  std::vector<float> streamed(values.size());
  VolumeReader reader(paths);
  for (StoredVolume volume; reader.read_next_volume(volume);) {
    volume.decode_values(0, std::span(streamed).subspan(volume.scan * oblique.size(), oblique.size()));
  }
  EXPECT_EQ(streamed, values);

  write_image(paths[2], {oblique.shape}, std::span(values).first(oblique.size()));
  EXPECT_THAT(capture_input_error([&] { read_series_header(paths); }),
              AllOf(HasSubstr("2.nii"), HasSubstr("grid")));
}

TEST_F(Nifti, TruncatedFileIsRejectedWithPath) {
  for (const std::string& whole : {plain, compress_bytes(plain)}) {
    for (std::size_t lost = 1; lost <= whole.size(); lost += lost < 12 ? 1 : 97) {
      EXPECT_THAT(capture_read_error(whole.substr(0, whole.size() - lost)), HasSubstr("edited.nii")) << lost;
    }
  }
}

TEST_F(Nifti, FlippedBitInGzippedFileNeverChangesValues) {
  const std::string packed = compress_bytes(plain);
  Random random(3, "flips");
  for (int trial = 0; trial < 200; ++trial) {
    std::string flipped = packed;
    flipped[random.draw_index(packed.size())] ^= static_cast<char>(1 << random.draw_index(8));
    ErrorCollector errors;
    errors.try_action([&] { EXPECT_EQ(read_edited_image(flipped).values, values); });
  }
}

TEST_F(Nifti, ImpossibleHeadersAreRejectedBeforeAnyVoxelIsRead) {
  EXPECT_THAT(capture_read_error(patch_bytes<std::int16_t>(plain, dim_at + 2, -7)),
              HasSubstr("impossible dimensions"));
  EXPECT_THAT(
      capture_read_error(patch_bytes(plain, dim_at + 2, std::array<std::int16_t, 3>{9000, 9000, 9000})),
      HasSubstr("limit"));
  EXPECT_THAT(capture_read_error(compress_bytes(patch_bytes<std::int16_t>(plain, dim_at + 8, 30000))),
              HasSubstr("cut short"));
  EXPECT_THAT(capture_read_error(patch_bytes<std::int16_t>(plain, datatype_at, 32)), HasSubstr("COMPLEX64"));
  EXPECT_THAT(capture_read_error(patch_bytes(plain, srow_at, 0.0F)), HasSubstr("singular"));
  EXPECT_THAT(capture_read_error("onset\tduration\n"), HasSubstr("not a NIfTI image"));
  EXPECT_THAT(capture_input_error([&] { read_volume(temporary_directory / "plain.nii"); }),
              HasSubstr("4 volumes"));
}

TEST_F(Nifti, ReportsUndownloadedPlaceholder) {
  EXPECT_THAT(capture_read_error("/annex/objects/MD5E-s1--0.nii.gz\n"), HasSubstr("not downloaded"));
  fs::create_symlink(temporary_directory / "absent", temporary_directory / "link.nii.gz");
  EXPECT_THAT(capture_input_error([&] { read_header(temporary_directory / "link.nii.gz"); }),
              HasSubstr("not downloaded"));
}

TEST(Grid, WorldAndVoxelCoordinatesAreInverses) {
  EXPECT_THAT(oblique.get_centre(oblique.get_index({1, 2, 3})),
              Pointwise(testing::DoubleNear(1e-12), Point{28, -22.4, 18.2}));
  EXPECT_THAT(oblique.to_voxel({28, -22.4, 18.2}), Pointwise(testing::DoubleNear(1e-12), Point{1, 2, 3}));
}

TEST(Grid, MatchesWithinRoundingButNotAfterShift) {
  Grid other = oblique;
  other.affine[1][3] += 1e-4;
  EXPECT_TRUE(oblique.is_same_grid(other));
  other.affine[1][3] += 0.1;
  EXPECT_FALSE(oblique.is_same_grid(other));
}

}  // namespace
}  // namespace deltabold::io
