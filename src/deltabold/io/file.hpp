#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace deltabold::io {

/// Throws an InputError unless `path` is a file with content behind it.
void require_file(const std::filesystem::path& path);

/// Throws an InputError if these first bytes of a file are what git-annex or Git LFS leaves in its place.
void reject_placeholder(const std::filesystem::path& path, std::string_view start);

/// A text file as UTF-8, without its byte-order mark. Refuses files over `limit_mb` megabytes, and
/// invalid bytes with their line.
std::string read_text(const std::filesystem::path& path, std::size_t limit_mb);

/// At most `max_size` bytes from the start of a text file, not validated.
std::string read_text_prefix(const std::filesystem::path& path, std::size_t max_size);

/// With the folders above it. Throws an InputError if a file stands in the way.
void make_directory(const std::filesystem::path& path);

/// Throws std::system_error if the bytes cannot all be written.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// `block_count` (at least 2) evenly spaced blocks, from the first bytes to the last; or the whole of a file
/// that is no larger than they are.
std::string read_blocks(const std::filesystem::path& path, std::size_t block_count, std::size_t block_size);

/// Times are in nanoseconds since 1970.
struct FileStatus {
  std::uintmax_t size = 0;
  std::int64_t modification_time = 0;
  /// POSIX's ctime. Every write and rename updates it, and no program can set it.
  std::int64_t change_time = 0;
};

/// Unset unless `path` is a regular file or a link to one.
std::optional<FileStatus> get_file_status(const std::filesystem::path& path);

}  // namespace deltabold::io
