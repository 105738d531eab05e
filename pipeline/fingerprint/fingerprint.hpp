#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "pipeline/config/node.hpp"

namespace deltabold::pipeline {

/// A hash of everything that a result depends on. The order of the parts matters.
class Fingerprint {
 public:
  Fingerprint& add_text(std::string_view text);
  Fingerprint& add_numbers(std::span<const double> numbers);
  Fingerprint& add_number(double number) { return add_numbers(std::span(&number, 1)); }
  /// Settings, as from Section::get_resolved_node(). Of a path only the file name counts: add the file too.
  Fingerprint& add_settings(const Node& settings);
  /// A file's whole content.
  Fingerprint& add_file(const std::filesystem::path& file);
  /// The same as add_file() on a file of these bytes.
  Fingerprint& add_content(std::string_view bytes);
  /// A sample of a large file's content, which for a gzipped one includes the checksum of the rest.
  Fingerprint& add_sample(const std::filesystem::path& file);
  /// For an image, which is too large to read: changes whenever its content does. Covers both files of a
  /// .hdr/.img pair.
  Fingerprint& add_image(const std::filesystem::path& file);
  /// Equal for copies of a file or a .hdr/.img pair, also if they were gzipped at another time or level.
  /// Unless `is_exact`, only a sample is read, so files that differ may get equal hashes.
  Fingerprint& add_image_content(const std::filesystem::path& file, bool is_exact);

  const std::string& get_digest() const { return digest_; }

 private:
  std::string digest_;
};

}  // namespace deltabold::pipeline
