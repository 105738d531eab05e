#include <nifti1.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "deltabold/io/nifti.hpp"

namespace deltabold::io {

namespace {

template <class Stored, bool swapped>
Stored load_value(const std::byte* from) {
  std::array<std::byte, sizeof(Stored)> bytes;
  std::memcpy(bytes.data(), from, sizeof bytes);
  if constexpr (swapped) std::ranges::reverse(bytes);
  return std::bit_cast<Stored>(bytes);
}

template <class Stored, bool swapped>
void convert_values(const std::byte* from, const Encoding& encoding, std::span<float> values) {
  // Single precision holds short integers exactly, and converts twice as many at a time.
  using Exact = std::conditional_t<sizeof(Stored) <= 2 || std::is_same_v<Stored, float>, float, double>;
  const auto slope = static_cast<Exact>(encoding.slope), intercept = static_cast<Exact>(encoding.intercept);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto stored = static_cast<Exact>(load_value<Stored, swapped>(from + i * sizeof(Stored)));
    values[i] = static_cast<float>(stored * slope + intercept);
  }
}

template <class Stored>
void convert_values(const std::byte* from, const Encoding& encoding, std::span<float> values) {
  (encoding.swapped ? convert_values<Stored, true> : convert_values<Stored, false>)(from, encoding, values);
}

}  // namespace

void StoredVolume::decode_values(std::size_t first, std::span<float> values) const {
  const std::byte* from = bytes.data() + first * encoding.bytes;
  switch (encoding.datatype) {
    case DT_UINT8:
      return convert_values<std::uint8_t>(from, encoding, values);
    case DT_INT8:
      return convert_values<std::int8_t>(from, encoding, values);
    case DT_UINT16:
      return convert_values<std::uint16_t>(from, encoding, values);
    case DT_INT16:
      return convert_values<std::int16_t>(from, encoding, values);
    case DT_UINT32:
      return convert_values<std::uint32_t>(from, encoding, values);
    case DT_INT32:
      return convert_values<std::int32_t>(from, encoding, values);
    case DT_UINT64:
      return convert_values<std::uint64_t>(from, encoding, values);
    case DT_INT64:
      return convert_values<std::int64_t>(from, encoding, values);
    case DT_FLOAT32:
      return convert_values<float>(from, encoding, values);
    default:
      return convert_values<double>(from, encoding, values);
  }
}

VolumeReader::VolumeReader(std::vector<std::filesystem::path> paths) : paths_(std::move(paths)) {}

void VolumeReader::set_voxel_range(std::size_t first, std::size_t last) {
  first_voxel_ = first;
  last_voxel_ = last;
}

bool VolumeReader::read_next_volume(StoredVolume& volume) {
  std::unique_lock lock(mutex_);
  if (remaining_volume_count_ == 0) {
    if (next_path_ == paths_.size()) return false;
    header_ = read_header(paths_[next_path_]);
    file_ = std::make_shared<ByteReader>(header_.data_file);
    remaining_volume_count_ = header_.volume_count;
    ++next_path_;
  }
  const std::size_t voxels = header_.grid.size(), width = header_.encoding.bytes;
  const std::uint64_t offset =
      header_.data_offset + (header_.volume_count - remaining_volume_count_--) * voxels * width;
  volume.scan = next_scan_++;
  volume.encoding = header_.encoding;
  volume.bytes.resize(voxels * width);
  if (file_->is_gzipped()) {
    file_->read_at_offset(offset, volume.bytes);
    if (remaining_volume_count_ == 0) file_->verify_checksum();
    return true;
  }
  const std::shared_ptr<ByteReader> file = file_;
  lock.unlock();
  const std::size_t first = first_voxel_ * width, last = std::min(last_voxel_, voxels) * width;
  file->read_at_offset(offset + first, std::span(volume.bytes).subspan(first, last - first));
  return true;
}

Image read_image(const std::filesystem::path& path) {
  const Header header = read_header(path);
  Image image{header.grid, header.volume_count};
  VolumeReader reader({path});
  for (StoredVolume volume; reader.read_next_volume(volume);) {
    image.values.resize(image.values.size() + image.grid.size());
    volume.decode_values(0, std::span(image.values).last(image.grid.size()));
  }
  return image;
}

Image read_volume(const std::filesystem::path& path) {
  require_one_volume(read_header(path));
  return read_image(path);
}

}  // namespace deltabold::io
