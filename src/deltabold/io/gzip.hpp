#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

struct inflate_state;
struct isal_zstream;

namespace deltabold::io {

using FileHandle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// The bytes of a file, unpacked as they are read if it is gzipped, in one member or many.
/// A damaged file throws an InputError.
class ByteReader {
 public:
  explicit ByteReader(std::filesystem::path path);
  ~ByteReader();

  bool is_gzipped() const { return state_ != nullptr; }
  /// The most bytes that the file can hold once unpacked.
  std::uint64_t capacity() const;

  /// Fills as much of `bytes` as the file has left, and returns that count.
  std::size_t read_bytes(std::span<std::byte> bytes);
  /// Fills `bytes` from `offset`. In a gzipped file offsets must not go back; in a plain one they
  /// may, and several threads can read at once.
  void read_at_offset(std::uint64_t offset, std::span<std::byte> bytes);
  /// Reads on to the end, where gzip keeps the checksum of everything before.
  void verify_checksum();

 private:
  std::size_t read_stored_bytes(std::uint64_t offset, std::span<std::byte> bytes) const;
  std::size_t inflate_bytes(std::span<std::byte> bytes);
  void refill_buffer();
  bool start_member();

  std::filesystem::path path_;
  FileHandle file_;
  std::uint64_t stored_size_ = 0;
  std::uint64_t stored_position_ = 0;
  std::uint64_t position_ = 0;
  std::unique_ptr<inflate_state> state_;
  std::vector<std::byte> input_;
};

/// Writes a file, gzipped or not. Throws std::system_error if it cannot.
class ByteWriter {
 public:
  ByteWriter(std::filesystem::path path, bool gzipped);
  ~ByteWriter();

  void write_bytes(std::span<const std::byte> bytes);
  /// The file is complete only after this.
  void close();

 private:
  void deflate_bytes(std::span<const std::byte> bytes, bool last);
  void store_bytes(std::span<const std::byte> bytes);
  [[noreturn]] void throw_write_error() const;

  std::filesystem::path path_;
  FileHandle file_;
  std::unique_ptr<isal_zstream> stream_;
  std::vector<std::uint8_t> workspace_, output_;
};

}  // namespace deltabold::io
