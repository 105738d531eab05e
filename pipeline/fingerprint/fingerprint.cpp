#include "pipeline/fingerprint/fingerprint.hpp"

#include <fmt/compile.h>
#include <xxhash.h>

#include <fstream>

#include "deltabold/io/file.hpp"
#include "deltabold/io/nifti.hpp"

namespace deltabold::pipeline {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t block_size = 1 << 20;

/// A gzip member ends with the CRC-32 and the size of its content (RFC 1952). If that size is below the
/// file's, there may be other members, whose checksums are elsewhere.
bool ends_with_checksum(const fs::path& file, std::uintmax_t size) {
  if (file.extension() != ".gz" || size < 18) return false;
  const std::string ends = io::read_blocks(file, 2, 4);
  std::uint32_t content_size = 0;
  for (std::size_t i = 0; i < 4; ++i)
    content_size |= std::uint32_t{static_cast<unsigned char>(ends[4 + i])} << (8 * i);
  constexpr std::uintmax_t max_overhead = 1024;
  return content_size + max_overhead >= size - size / 50;
}

/// Both files of a .hdr/.img pair, or else the file itself.
std::vector<fs::path> list_image_files(const fs::path& image) {
  const fs::path extension = (image.extension() == ".gz" ? image.stem() : image).extension();
  if (extension != ".hdr" && extension != ".img") return {image};
  const io::Header header = io::read_header(image);
  return {header.header_file, header.data_file};
}

}  // namespace

Fingerprint& Fingerprint::add_text(std::string_view text) {
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(text.data(), text.size(), XXH3_64bits(digest_.data(), digest_.size()));
  digest_ = fmt::format(FMT_COMPILE("{:016x}{:016x}"), hash.high64, hash.low64);
  return *this;
}

Fingerprint& Fingerprint::add_numbers(std::span<const double> numbers) {
  return add_text(std::string_view(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()));
}

Fingerprint& Fingerprint::add_settings(const Node& settings) {
  add_text(settings.key)
      .add_text(settings.kind == Node::Kind::path ? fs::path(settings.text).filename().string()
                                                  : settings.text);
  add_number(static_cast<double>(settings.items.size()));
  for (const Node& item : settings.items) add_settings(item);
  return *this;
}

Fingerprint& Fingerprint::add_file(const fs::path& path) {
  for (const fs::path& file : list_image_files(path)) {
    io::require_file(file);
    std::ifstream in(file, std::ios::binary);
    std::string block(std::min<std::size_t>(fs::file_size(file) + 1, block_size), '\0');
    do {
      in.read(block.data(), static_cast<std::streamsize>(block.size()));
      add_text(std::string_view(block).substr(0, in.gcount()));
    } while (in);
  }
  return *this;
}

Fingerprint& Fingerprint::add_content(std::string_view bytes) {
  for (std::size_t start = 0; start <= bytes.size(); start += block_size)
    add_text(bytes.substr(start, block_size));
  return *this;
}

Fingerprint& Fingerprint::add_sample(const fs::path& file) {
  return add_text(io::read_blocks(file, file.extension() == ".gz" ? 2 : 32, 4096));
}

Fingerprint& Fingerprint::add_image_content(const fs::path& image, bool is_exact) {
  const fs::path file = list_image_files(image).back();
  const std::uintmax_t size = io::get_file_status(file).value_or(io::FileStatus()).size;
  if (ends_with_checksum(file, size)) return add_text(io::read_blocks(file, 2, 8).substr(8));
  return is_exact ? add_file(file)
                  : add_text(io::read_blocks(file, 5, 4096)).add_number(static_cast<double>(size));
}

Fingerprint& Fingerprint::add_image(const fs::path& image) {
  for (const fs::path& file : list_image_files(image)) {
    add_sample(file);
    const io::FileStatus status = io::get_file_status(file).value_or(io::FileStatus());
    // A copy can keep the size and the modification time, but not the change time. That is left out where
    // a checksum makes it needless, as a move or a chmod also updates it.
    add_text(fmt::format("{} {} {}", status.size, status.modification_time,
                         ends_with_checksum(file, status.size) ? 0 : status.change_time));
  }
  return *this;
}

}  // namespace deltabold::pipeline
