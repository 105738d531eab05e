#include "deltabold/io/gzip.hpp"

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "deltabold/core/error.hpp"
#include "deltabold/io/file.hpp"

namespace deltabold::io {

namespace {

constexpr std::size_t buffer_bytes = 1 << 17;        // stays in the second-level cache
constexpr std::size_t max_bytes_per_call = 1 << 30;  // ISA-L counts in 32 bits
constexpr std::uint64_t max_deflate_ratio = 1032;

bool has_gzip_magic(const void* bytes) { return std::memcmp(bytes, "\x1f\x8b", 2) == 0; }

std::uint8_t* to_isal_pointer(const std::byte* bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes));
}

InputError make_corrupt_file_error(const std::filesystem::path& path, const char* reason) {
  return {"malformed_file", {path}, fmt::format("the file is {}", reason), "copy or download it again"};
}

InputError make_unreadable_file_error(const std::filesystem::path& path) {
  return {"missing_file",
          {path},
          fmt::format("cannot read it: {}", std::strerror(errno)),
          "check its permissions and its disk"};
}

}  // namespace

ByteReader::ByteReader(std::filesystem::path path) : path_(std::move(path)), file_(nullptr, std::fclose) {
  require_file(path_);
  file_.reset(std::fopen(path_.c_str(), "rb"));
  if (!file_) throw make_unreadable_file_error(path_);
  stored_size_ = std::filesystem::file_size(path_);
  std::array<std::byte, 2> magic{};
  read_stored_bytes(0, magic);
  if (!has_gzip_magic(magic.data())) return;
  input_.resize(buffer_bytes);
  state_ = std::make_unique<inflate_state>();
  isal_inflate_init(state_.get());
  start_member();
}

ByteReader::~ByteReader() = default;

std::uint64_t ByteReader::capacity() const { return stored_size_ * (is_gzipped() ? max_deflate_ratio : 1); }

std::size_t ByteReader::read_stored_bytes(std::uint64_t offset, std::span<std::byte> bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count =
        pread(fileno(file_.get()), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) done += count;
    if (count < 0 && errno != EINTR) throw make_unreadable_file_error(path_);
  }
  return done;
}

void ByteReader::refill_buffer() {
  const std::size_t kept = state_->avail_in;
  if (kept > 0) std::memmove(input_.data(), state_->next_in, kept);
  const std::size_t added = read_stored_bytes(stored_position_, std::span(input_).subspan(kept));
  stored_position_ += added;
  state_->next_in = to_isal_pointer(input_.data());
  state_->avail_in = kept + added;
}

bool ByteReader::start_member() {
  // ISA-L mistakes a header that is split between two buffers for a bad checksum.
  if (state_->avail_in < buffer_bytes * 3 / 4) refill_buffer();
  if (state_->avail_in < 2 || !has_gzip_magic(state_->next_in)) return false;  // padding, as gzip allows
  isal_inflate_reset(state_.get());
  state_->crc_flag = ISAL_GZIP;
  return true;
}

std::size_t ByteReader::inflate_bytes(std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    if (state_->block_state == ISAL_BLOCK_FINISH && !start_member()) break;
    if (state_->avail_in == 0) refill_buffer();
    const bool is_input_exhausted = state_->avail_in == 0;
    const std::size_t chunk_size = std::min(bytes.size() - done, max_bytes_per_call);
    state_->next_out = to_isal_pointer(&bytes[done]);
    state_->avail_out = chunk_size;
    if (isal_inflate(state_.get()) != ISAL_DECOMP_OK)
      throw make_corrupt_file_error(path_, "corrupt: it does not unpack");
    const std::size_t result = chunk_size - state_->avail_out;
    if (is_input_exhausted && result == 0 && state_->block_state != ISAL_BLOCK_FINISH)
      throw make_corrupt_file_error(path_, "cut short");
    done += result;
  }
  return done;
}

std::size_t ByteReader::read_bytes(std::span<std::byte> bytes) {
  const std::size_t count = is_gzipped() ? inflate_bytes(bytes) : read_stored_bytes(position_, bytes);
  position_ += count;
  return count;
}

void ByteReader::read_at_offset(std::uint64_t offset, std::span<std::byte> bytes) {
  if (!is_gzipped()) {
    if (read_stored_bytes(offset, bytes) < bytes.size()) throw make_corrupt_file_error(path_, "cut short");
    return;
  }
  while (position_ < offset) {
    std::vector<std::byte> skipped(std::min<std::uint64_t>(offset - position_, buffer_bytes));
    if (read_bytes(skipped) == 0) throw make_corrupt_file_error(path_, "cut short");
  }
  if (read_bytes(bytes) < bytes.size()) throw make_corrupt_file_error(path_, "cut short");
}

void ByteReader::verify_checksum() {
  if (!is_gzipped()) return;
  std::vector<std::byte> rest(buffer_bytes);
  while (read_bytes(rest) > 0) continue;
}

ByteWriter::ByteWriter(std::filesystem::path path, bool gzipped)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wb"), std::fclose) {
  if (!file_) throw_write_error();
  if (!gzipped) return;
  workspace_.resize(ISAL_DEF_LVL1_DEFAULT);
  output_.resize(buffer_bytes);
  stream_ = std::make_unique<isal_zstream>();
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = IGZIP_GZIP;
  stream_->level = 1;
  stream_->level_buf = workspace_.data();
  stream_->level_buf_size = workspace_.size();
}

ByteWriter::~ByteWriter() = default;

void ByteWriter::throw_write_error() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
}

void ByteWriter::store_bytes(std::span<const std::byte> bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) < bytes.size()) throw_write_error();
}

void ByteWriter::deflate_bytes(std::span<const std::byte> bytes, bool last) {
  stream_->next_in = to_isal_pointer(bytes.data());
  stream_->avail_in = bytes.size();
  stream_->end_of_stream = last ? 1 : 0;
  while (last ? stream_->internal_state.state != ZSTATE_END : stream_->avail_in > 0) {
    stream_->next_out = output_.data();
    stream_->avail_out = output_.size();
    if (isal_deflate(stream_.get()) != COMP_OK) throw std::runtime_error("cannot compress " + path_.string());
    store_bytes(std::as_bytes(std::span(output_).first(output_.size() - stream_->avail_out)));
  }
}

void ByteWriter::write_bytes(std::span<const std::byte> bytes) {
  if (!stream_) return store_bytes(bytes);
  for (std::size_t done = 0; done < bytes.size(); done += max_bytes_per_call) {
    deflate_bytes(bytes.subspan(done, std::min(bytes.size() - done, max_bytes_per_call)), false);
  }
}

void ByteWriter::close() {
  if (stream_) deflate_bytes({}, true);
  if (std::fclose(file_.release()) != 0) throw_write_error();
}

}  // namespace deltabold::io
