#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "deltabold/io/grid.hpp"
#include "deltabold/io/gzip.hpp"

// NIfTI-1, NIfTI-2 and Analyze images, as one file or a .hdr/.img pair, gzipped or not.
// Whatever cannot be read throws an InputError that names the file.
namespace deltabold::io {

inline constexpr std::size_t max_voxel_count = std::size_t{1} << 27;  // 512 x 512 x 512
inline constexpr std::size_t max_volume_count = 100'000;

/// How a file stores its values.
struct Encoding {
  int datatype = 0;  ///< NIfTI's code
  int bytes = 0;     ///< per voxel
  bool swapped = false;
  double slope = 1;
  double intercept = 0;
};

struct Header {
  Grid grid;
  std::size_t volume_count = 1;
  /// In seconds, if the header states one.
  std::optional<double> tr;
  /// The qform and the sform place the voxels differently. The grid is the sform's.
  bool forms_disagree = false;

  /// The same, except for a .hdr/.img pair.
  std::filesystem::path header_file, data_file;
  std::uint64_t data_offset = 0;
  Encoding encoding;
};

Header read_header(const std::filesystem::path& path);
/// The header of a run that is split over several files, such as one per scan. Their grids must match.
Header read_series_header(const std::vector<std::filesystem::path>& paths);

void require_one_volume(const Header& header);

struct Image {
  Grid grid;
  std::size_t volume_count = 1;
  /// Scaled values, volume after volume. NaN stays NaN.
  std::vector<float> values;

  std::span<const float> get_volume(std::size_t index) const {
    return std::span(values).subspan(index * grid.size(), grid.size());
  }
};

Image read_image(const std::filesystem::path& path);
/// An image that must hold just one volume, such as a mask or a contrast map.
Image read_volume(const std::filesystem::path& path);

/// One volume as it is stored, so that only the voxels that are needed get converted.
struct StoredVolume {
  std::size_t scan = 0;
  Encoding encoding;
  std::vector<std::byte> bytes;

  /// The scaled values of the voxels from index `first` on.
  void decode_values(std::size_t first, std::span<float> values) const;
};

/// Streams the volumes of one or more files. Several threads may call `read_next_volume` at once.
class VolumeReader {
 public:
  explicit VolumeReader(std::vector<std::filesystem::path> paths);

  /// Promises that only voxels `first` to `last` - 1 will be decoded, which spares reading in plain files.
  void set_voxel_range(std::size_t first, std::size_t last);
  /// False after the last volume, by when the files' checksums have been verified.
  bool read_next_volume(StoredVolume& volume);

 private:
  std::mutex mutex_;
  std::vector<std::filesystem::path> paths_;
  std::size_t next_path_ = 0, next_scan_ = 0, remaining_volume_count_ = 0;
  std::size_t first_voxel_ = 0, last_voxel_ = max_voxel_count;
  Header header_;
  std::shared_ptr<ByteReader> file_;
};

/// What the values are, by which viewers turn a threshold into a p value.
struct Intent {
  /// NIfTI's codes.
  enum class Code { none = 0, t = 3, f = 4, z = 5, p = 22, estimate = 1001, label = 1002 };

  Code code = Code::none;
  /// The degrees of freedom of t; the numerator's and the denominator's of F.
  double first_df = 0, second_df = 0;
};

struct WriteOptions {
  std::size_t volume_count = 1;
  std::optional<double> tr;
  /// Stores round(value / step) as int16 in place of float32.
  std::optional<double> int16_step;
  Intent intent;
};

/// Writes NIfTI-1 volume by volume, or NIfTI-2 where an axis is too long for that.
/// The file is gzipped unless its name ends in ".nii".
class ImageWriter {
 public:
  ImageWriter(const std::filesystem::path& path, const Grid& grid, const WriteOptions& options = {});

  /// Appends one or more whole volumes.
  void write_volumes(std::span<const float> values);
  /// The file is complete only after this.
  void close();

 private:
  ByteWriter file_;
  std::optional<double> int16_step_;
  std::size_t remaining_value_count_;
};

/// Writes as many float32 volumes as `values` holds.
void write_image(const std::filesystem::path& path, const Grid& grid, std::span<const float> values,
                 const Intent& intent = {});

}  // namespace deltabold::io
