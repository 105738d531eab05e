#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "deltabold/io/nifti.hpp"
#include "pipeline/fingerprint/fingerprint.hpp"

namespace deltabold::pipeline {

/// A mask or atlas. Throws unless it has a qform or an sform.
io::Image read_oriented_image(const std::filesystem::path& file, Diagnostics& diagnostics);

/// An image of whole numbers, where 0 is no label.
struct Atlas {
  /// `table` has the columns `index` and `name`. If it is empty, the .tsv beside the image serves, if any.
  Atlas(const std::filesystem::path& file, std::filesystem::path table, Diagnostics& diagnostics);

  /// The label that `name` gives by name or number. Throws at `location` unless there is exactly one.
  float find_label(const std::string& name, const SourceLocation& location) const;

  /// "n/a" where there is no label.
  std::string get_label_name(const io::Point& point) const;
  void update_fingerprint(Fingerprint& fingerprint) const;

  std::filesystem::path path;
  io::Image image;
  /// Each label in the image, with its name or else its number. A name that several labels have ends in
  /// "_" and the number.
  std::map<float, std::string> names;

 private:
  void read_names(const std::filesystem::path& file);

  /// As the table has them.
  std::map<float, std::string> listed_names_;
};

}  // namespace deltabold::pipeline
