#include "deltabold/io/file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "deltabold/core/error.hpp"
#include "deltabold/core/text.hpp"

namespace deltabold::io {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string read_bytes(const fs::path& path, std::size_t size) {
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw InputError("unreadable_file", {path}, fmt::format("cannot read the file: {}", std::strerror(errno)),
                     "check its permissions");
  }
  return bytes;
}

/// Removes the byte-order mark, and converts the line endings of a text that has only CR.
std::string normalise_text(std::string text) {
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

void require_utf8(const fs::path& path, std::string_view text) {
  const std::size_t offset = std::min(text.find('\0'), find_invalid_utf8(text).value_or(text.npos));
  if (offset == text.npos) return;
  const auto line = static_cast<int>(1 + std::ranges::count(text.substr(0, offset), '\n'));
  throw InputError(
      "invalid_encoding", {path, line},
      fmt::format("byte 0x{:02X} is not UTF-8 text; the file may be in Windows-1252, UTF-16 or a "
                  "spreadsheet's binary format",
                  static_cast<unsigned char>(text[offset])),
      "save it as UTF-8 text (in Excel: \"CSV UTF-8\"; in E-DataAid: export without \"Unicode\"), "
      "or convert it with iconv");
}

}  // namespace

void require_file(const fs::path& path) {
  if (fs::is_regular_file(path)) return;
  if (fs::is_directory(path)) throw InputError("missing_file", {path}, "this is a directory", "name a file");
  if (fs::exists(path))
    throw InputError("missing_file", {path}, "this is not a regular file", "save it as a file first");
  if (fs::is_symlink(path)) {
    throw InputError("missing_file", {path}, "the link's content is not downloaded",
                     "fetch it, for example with datalad get");
  }
  throw InputError("missing_file", {path}, "no such file",
                   "check the path; in a config it is relative to the config file");
}

void reject_placeholder(const fs::path& path, std::string_view start) {
  const std::string_view first_word = start.substr(0, start.find_first_of(" \t\n,;"));
  if (first_word.find("annex/objects/") == first_word.npos && !start.starts_with("version https://git-lfs"))
    return;
  throw InputError("missing_file", {path}, "this is a placeholder: the file's content is not downloaded",
                   "fetch it, for example with datalad get or git lfs pull");
}

std::string read_text(const fs::path& path, std::size_t limit_mb) {
  require_file(path);
  const std::size_t size = fs::file_size(path);
  if (size > limit_mb * 1'000'000) {
    throw InputError("limit_exceeded", {path}, fmt::format("the file is over the limit of {} MB", limit_mb),
                     "check that it is the right file, or split it");
  }
  std::string text = normalise_text(read_bytes(path, size));
  require_utf8(path, text);
  reject_placeholder(path, text);
  return text;
}

std::string read_text_prefix(const fs::path& path, std::size_t max_size) {
  require_file(path);
  return normalise_text(read_bytes(path, std::min<std::size_t>(fs::file_size(path), max_size)));
}

std::string read_blocks(const fs::path& path, std::size_t block_count, std::size_t block_size) {
  require_file(path);
  const std::size_t size = fs::file_size(path);
  if (size <= block_count * block_size) return read_bytes(path, size);
  std::string blocks(block_count * block_size, '\0');
  std::ifstream in(path, std::ios::binary);
  for (std::size_t i = 0; i < block_count; ++i) {
    in.seekg(static_cast<std::streamoff>((size - block_size) * i / (block_count - 1)))
        .read(&blocks[i * block_size], static_cast<std::streamsize>(block_size));
  }
  return blocks;
}

std::optional<FileStatus> get_file_status(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto to_nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return FileStatus{static_cast<std::uintmax_t>(status.st_size), to_nanoseconds(status.st_mtim),
                    to_nanoseconds(status.st_ctim)};
}

void make_directory(const fs::path& path) try {
  fs::create_directories(path);
} catch (const fs::filesystem_error&) {
  for (fs::path part = path; part.has_relative_path(); part = part.parent_path()) {
    if (fs::exists(fs::symlink_status(part)) && !fs::is_directory(part))
      throw InputError("output_conflict", {part},
                       "cannot create this output directory: it exists and is not a directory",
                       "move it away, or choose another output directory");
  }
  throw;
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream out(path, std::ios::binary);
  out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  out.close();
  if (!out) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace deltabold::io
